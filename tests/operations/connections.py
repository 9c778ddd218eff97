"""A node that is short of file descriptors or threads, and callers that idle or hang up."""

import os
import resource
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from common import BINARY, MIB, Launched, Node, npy, run_checks, seconds_until, sift_like

# Jobs on these take far longer than their uploads, so some still wait when a shortage begins.
ROWS = npy(sift_like(40_000, 0))


def connect(node):
    return socket.create_connection(("127.0.0.1", urlsplit(node.url).port), timeout=20)


def open_files(node):
    return len(os.listdir(f"/proc/{node.process.pid}/fd"))


def all_succeed(node, jobs):
    for job in map(node.ended, jobs):
        assert job["state"] == "succeeded", job


@contextmanager
def node_with_jobs(launcher, binary=BINARY):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        with Launched(launcher, "--data-dir", folder, "--workers", 1, binary=binary) as node:
            yield node, [node.submit("exact=true", ROWS) for _ in range(6)]


def idle_connections():
    with node_with_jobs(["prlimit", "--nofile=256:256"]) as (node, jobs), ExitStack() as idle:
        for _ in range(260):
            idle.enter_context(connect(node))
        health = [BINARY, "health", "--listen", urlsplit(node.url).netloc]
        subprocess.run(health, check=True)
        node.sessions.own.close()
        all_succeed(node, jobs)
        print(f"beside 260 idle connections six jobs succeeded, in {open_files(node)} of 256 files")


def soft_limit():
    with Launched(["prlimit", "--nofile=256:1024"], "--in-memory") as node:
        assert resource.prlimit(node.process.pid, resource.RLIMIT_NOFILE) == (1024, 1024)
        print("the soft limit on open files was raised to the hard one")


def outlast_shortage(node, jobs, set_limit):
    set_limit(0)
    seconds_until(lambda: "WARN" in Path(node.log.name).read_text(), 60)
    time.sleep(2)
    set_limit(1024)
    all_succeed(node, jobs)


def no_files():
    with node_with_jobs(["prlimit", "--nofile=1024:1024"]) as (node, jobs):

        def set_limit(soft):
            resource.prlimit(node.process.pid, resource.RLIMIT_NOFILE, (soft, 1024))

        outlast_shortage(node, jobs, set_limit)
        print("six jobs outlasted a time in which no file could be opened")


def no_threads():
    """The limit on threads does not bind root."""
    user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.getuid() == 0)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        with node_with_jobs(user, shutil.copy(BINARY, folder)) as (node, jobs):

            def set_limit(soft):
                command = ["prlimit", f"--pid={node.process.pid}", f"--nproc={soft}:"]
                subprocess.run(user + command, check=True)

            outlast_shortage(node, jobs, set_limit)
            print("six jobs outlasted a time in which no thread could be started")


def idle_after_uploads():
    body = npy(sift_like(8000, 1))
    with Node("--in-memory") as node, ExitStack() as idle:
        path = f"/vocab/{node.import_words(sift_like(10, 2))}/evaluate"
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        before = node.memory("VmRSS")
        for _ in range(400):
            client = idle.enter_context(connect(node))
            client.sendall(head.encode() + body)
            assert client.recv(4096).startswith(b"HTTP/1.1 200")
        grown = (node.memory("VmRSS") - before) / MIB
        print(f"400 callers that stayed after sending 1 MB each took {grown:.0f} MiB")
        assert grown < 64


def cpu_seconds(node):
    fields = Path(f"/proc/{node.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def hang_ups():
    """Neither answer has a byte to send until all its rows have been looked up."""
    random = np.random.default_rng(0)
    words, rows = (random.integers(0, 256, (count, 256), np.uint8) for count in (50_000, 200_000))
    body = npy(rows)
    with Node("--in-memory") as node:
        vocabulary = node.import_words(words)
        for route in ("evaluate", "encode.npz"):
            head = f"POST /vocab/{vocabulary}/{route} HTTP/1.1\r\nHost: localhost\r\n"
            request = f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body
            with connect(node) as client:
                client.sendall(request)
                until = cpu_seconds(node) + 1
                seconds_until(lambda until=until: cpu_seconds(node) > until, 60)
                assert node.metric("visword_lookups_active") == 1
            seconds = seconds_until(lambda: node.metric("visword_lookups_active") == 0, 1)
            print(f"/{route} stopped {seconds:.2f} s after its caller hung up")


def seconds_kept_open(*flags, limit):
    with Node("--in-memory", *flags) as node, connect(node) as client:
        client.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert client.recv(4096).startswith(b"HTTP/1.1 200")
        started = time.monotonic()
        client.settimeout(limit)
        assert client.recv(1) == b""
        return time.monotonic() - started


def keep_alive():
    assert seconds_kept_open("--keep-alive", 2, limit=10) > 1.5
    seconds = seconds_kept_open(limit=90)
    assert seconds > 70
    print(f"by default an idle connection stayed open for {seconds:.0f} s")


if __name__ == "__main__":
    run_checks(
        [soft_limit, idle_connections, no_files, no_threads, idle_after_uploads, hang_ups],
        together=[keep_alive],
    )
