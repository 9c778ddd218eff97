"""A real visword process on loopback, for the benchmarks and the test scripts."""

import io
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import requests

Rows = npt.NDArray[Any]
Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
BINARY = os.environ.get("VISWORD_BINARY", ROOT / "target/release/visword")
NPY = {"Accept": "application/x-npy"}
MIB = 1 << 20


class Node:
    """A visword process, killed when its `with` block ends."""

    def __init__(
        self, *flags: object, env: dict[str, str] | None = None, binary: Path | str = BINARY
    ) -> None:
        self.command = [binary, "serve", "--listen", "127.0.0.1:0", *map(str, flags)]
        self.env = os.environ | (env or {})
        self.sessions = threading.local()
        self.log = tempfile.NamedTemporaryFile("r")  # noqa: SIM115 - lives as long as the node
        self.start()

    def start(self) -> None:
        with open(self.log.name, "a") as log:
            self.process = subprocess.Popen(self.command, stderr=log, env=self.env)
        said = ""
        while not (found := re.search(r'(http://127\.0\.0\.1:\d+)[\s"]', said)):
            assert self.process.poll() is None, said + self.log.read()
            time.sleep(0.005)
            said += self.log.read()
        self.url = found[1]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.kill()
        if failure:
            print(Path(self.log.name).read_text()[-3000:])

    def call(self, method: str, path: str, data: Any = None, **options: Any) -> requests.Response:
        if not hasattr(self.sessions, "own"):
            self.sessions.own = requests.Session()
            self.sessions.own.trust_env = False
        session: requests.Session = self.sessions.own
        return session.request(method, self.url + path, data=data, timeout=120, **options)

    def expect(
        self, status: int, method: str, path: str, data: Any = None, **options: Any
    ) -> requests.Response:
        reply = self.call(method, path, data, **options)
        assert reply.status_code == status, (method, path, reply.status_code, reply.text[:500])
        return reply

    def get(self, path: str) -> requests.Response:
        return self.expect(200, "GET", path)

    def submit(self, options: str, body: Any) -> Json:
        return dict(self.expect(202, "POST", f"/jobs?{options}", body).json())

    def ended(self, job: Json) -> Json:
        while job["state"] in ("queued", "running"):
            job = self.get(f"/jobs/{job['id']}?wait=60").json()
        return job

    def build(self, options: str, body: Any) -> str:
        job = self.ended(self.submit(options, body))
        assert job["state"] == "succeeded", job
        return str(job["vocab_id"])

    def import_words(self, words: Rows, options: str = "") -> str:
        return str(self.expect(201, "POST", f"/vocab?{options}", npy(words)).json()["id"])

    def words(self, vocabulary: str) -> Rows:
        return load(self.get(f"/vocab/{vocabulary}/words"))

    def items(self, path: str) -> Iterator[Json]:
        page = self.get(f"{path}?limit=1000").json()
        yield from page["items"]
        while page["next"]:
            page = self.get(f"{path}?limit=1000&after={page['next']}").json()
            yield from page["items"]

    def metric(self, series: str) -> float:
        found = re.search(rf"^{re.escape(series)} (\S+)$", self.get("/metrics").text, re.MULTILINE)
        return float(found[1]) if found else 0.0

    def memory(self, field: str) -> int:
        """`VmRSS` or its peak, `VmHWM`, in bytes."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+) kB", status)[0]) * 1024


def npy(array: Rows) -> bytes:
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def load(reply: requests.Response) -> Rows:
    return np.asarray(np.load(io.BytesIO(reply.content)))


def rootsift(rows: Rows) -> Rows:
    return np.asarray(np.sqrt(rows / rows.sum(axis=1, keepdims=True)), np.float32)


def scan(words: Rows, queries: Rows) -> Rows:
    """The nearest word to each query, in float64."""
    words = words.astype(np.float64)
    return np.array([((words - query) ** 2).sum(axis=1).argmin() for query in queries])
