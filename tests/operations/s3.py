"""S3 when it is slow, breaks off or refuses, and a pod's credentials. Run it under servers.sh."""

import json
import os
import re
import tempfile
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from common import Launched, Node, npy, run_checks, seconds_until, sift_like
from nodes import Cluster
from proxy import Proxy

FORBIDDEN = b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


def behind_proxy(cluster, role):
    proxy = Proxy(urlsplit(os.environ["AWS_ENDPOINT"]).port)
    env = {"AWS_ENDPOINT": f"http://127.0.0.1:{proxy.port}"}
    return proxy, cluster.enter_context(Node(*cluster.flags, "--role", role, env=env))


def slow_upload():
    with Cluster() as cluster:
        proxy, api = behind_proxy(cluster, "api")

        def throttle(_link, piece):
            time.sleep(len(piece) / 200_000)
            return piece

        proxy.on_request, started = throttle, time.monotonic()
        api.submit("", npy(sift_like(55_000, 0)))
        seconds = time.monotonic() - started
        assert seconds > 30
        print(f"an upload at 200 kB/s went through in {seconds:.0f} s")


def broken_download():
    """The connection breaks after each megabyte, and the first takes over 5 s."""
    with Cluster() as cluster:
        words = sift_like(40_000, 1)
        vocabulary = cluster.node("api").import_words(words)
        proxy, api = behind_proxy(cluster, "api")
        received, offsets = {}, []

        def on_request(_link, piece):
            if piece.startswith(b"GET ") and b".words " in piece:
                offset = re.search(rb"\r\nrange: bytes=(\d+)-", piece)
                offsets.append(int(offset[1]) if offset else 0)
            return piece

        def on_answer(link, piece):
            time.sleep(len(piece) / 150_000 if len(offsets) == 1 else 0)
            received[link] = received.get(link, 0) + len(piece)
            if received[link] > 1_000_000:
                link.cut()
            return piece

        proxy.on_request, proxy.on_answer = on_request, on_answer
        assert (api.words(vocabulary) == words).all()
        assert len(offsets) > 4 and offsets == sorted(set(offsets)), offsets
        print(f"a download went on from bytes {offsets[1:]}")


def refuse(proxy, start):
    """Answers 403 to the requests that start so, and returns the list of them."""
    refused = []

    def on_request(link, piece):
        if piece.startswith(start):
            refused.append(piece)
            link.client.sendall(FORBIDDEN)
            link.is_silent = True
        return piece

    proxy.on_request = on_request
    return refused


def forbidden():
    with Cluster() as cluster:
        api, rows = cluster.node("api"), npy(sift_like(500, 2))
        proxy, worker = behind_proxy(cluster, "worker")
        refuse(proxy, b"PUT ")
        worker.expect(503, "GET", "/readyz")

        for method in (b"PUT ", b"GET "):
            refuse(proxy, ())
            worker.get("/readyz")
            refused = refuse(proxy, method)
            job = api.submit("", rows)
            seconds_until(refused.__len__, 20)
            assert api.get(f"/jobs/{job['id']}?wait=2").json()["state"] == "running"
            worker.expect(503, "GET", "/readyz")
            refuse(proxy, ())
            assert api.ended(job)["state"] == "succeeded"
        worker.get("/readyz")
        print("jobs outlasted 403s on writes and on reads, and /readyz was 503 meanwhile")


def pod_identity():
    """The agent is a mock on loopback, and the node has no other credentials."""
    tokens = []

    class Agent(BaseHTTPRequestHandler):
        def do_GET(self):
            tokens.append(self.headers["Authorization"])
            expiry = datetime.now(UTC) + timedelta(seconds=2)
            credentials = {
                "AccessKeyId": os.environ["AWS_ACCESS_KEY_ID"],
                "SecretAccessKey": os.environ["AWS_SECRET_ACCESS_KEY"],
                "Token": "",
                "Expiration": expiry.isoformat(),
            }
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(credentials).encode())

        def log_message(self, *_):
            pass

    with Cluster() as cluster:
        agent = cluster.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Agent))
        threading.Thread(target=agent.serve_forever, daemon=True).start()
        cluster.callback(agent.shutdown)
        token = Path(cluster.enter_context(tempfile.TemporaryDirectory()), "token")
        token.write_text("first-token")
        mock = f"http://127.0.0.1:{agent.server_port}"
        env = {
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{mock}/v1/credentials",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": str(token),
            # Even a node that wrongly looked for instance credentials would reach only the mock.
            "AWS_METADATA_ENDPOINT": mock,
        }
        unset = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]
        launcher = ["env", *(f"--unset={name}" for name in unset)]
        node = cluster.enter_context(Launched(launcher, *cluster.flags, env=env))
        rows = npy(sift_like(500, 3))
        node.build("", rows)
        token.write_text("second-token")
        time.sleep(2)
        node.build("", rows)
        assert (tokens[0], tokens[-1]) == ("first-token", "second-token"), tokens
        assert "-token" not in Path(node.log.name).read_text()
        print("a node took its credentials from a Pod Identity agent, and renewed them")


if __name__ == "__main__":
    run_checks([], together=[slow_upload, broken_download, forbidden, pod_identity])
