"""Reverse proxies on loopback, in front of a test's own service."""

import http.client
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

NGINX_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_max_body_size 0;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    server {{
        listen 127.0.0.1:{port};
        location / {{ proxy_pass {upstream_url}/; }}
    }}
}}
"""
STARTUP_TIMEOUT = 30


@contextmanager
def run_nginx(upstream_url, directory):
    """Yields the URL of an nginx whose `proxy_pass` has a URI, so that it normalises paths."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    (directory / "nginx.conf").write_text(NGINX_CONFIG.format(port=port, upstream_url=upstream_url))
    process = subprocess.Popen(["nginx", "-p", directory, "-c", "nginx.conf", "-e", "stderr"])
    try:
        deadline = time.monotonic() + STARTUP_TIMEOUT
        # nginx writes this file once it listens.
        while not (directory / "nginx.pid").exists():
            assert process.poll() is None, f"nginx exited with status {process.returncode}"
            assert time.monotonic() < deadline, f"nginx did not start in {STARTUP_TIMEOUT} s"
            time.sleep(0.01)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


class FaultyProxy(ThreadingHTTPServer):
    """Forwards every request, and replaces the response to the next of `failing_method` with a 503."""

    def __init__(self, upstream_url):
        super().__init__(("127.0.0.1", 0), ForwardingHandler)
        self.upstream_address = urlsplit(upstream_url).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.failing_method = None
        self.failure_headers = {"Retry-After": "0"}
        self.failure_content = b""
        self.idempotency_keys = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class ForwardingHandler(BaseHTTPRequestHandler):
    def forward_request(self):
        proxy = self.server
        if key := self.headers["Idempotency-Key"]:
            proxy.idempotency_keys.append(key)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        connection = http.client.HTTPConnection(proxy.upstream_address)
        connection.request(self.command, self.path, body, dict(self.headers))
        response = connection.getresponse()
        status = response.status
        headers = {"Content-Type": response.getheader("Content-Type", "")}
        content = response.read()
        connection.close()
        if self.command == proxy.failing_method:
            proxy.failing_method = None
            status = 503
            headers = proxy.failure_headers
            content = proxy.failure_content
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = forward_request
