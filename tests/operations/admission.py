"""Checks that resident memory stays under the limit plus 128 MiB, that slow readers and steady
clients hold up no one, and that work stops when no one wants it."""

import argparse
import gzip
import io
import os
import socket
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np
from common import MIB, NPY, Node, load, npy, repeating, scan, seconds_until, sift_like

BEYOND_LIMIT = 128 * MIB
random = np.random.default_rng(0)
parent_group = None


@contextmanager
def control_group(node, limit):
    """Has the kernel kill the node past `limit` bytes."""
    group = parent_group / f"visword-{node.process.pid}"
    group.mkdir()
    try:
        names = ("memory.max", "memory.limit_in_bytes")
        next(group / name for name in names if (group / name).exists()).write_text(str(limit))
        (group / "cgroup.procs").write_text(str(node.process.pid))
        yield
        assert node.process.poll() is None, "the kernel killed it"
    finally:
        node.kill()
        group.rmdir()


@contextmanager
def limited(mebibytes, folder=None):
    """A node whose peak memory is checked at the end of the block."""
    limit = mebibytes * MIB
    with ExitStack() as stack:
        folder = folder or stack.enter_context(tempfile.TemporaryDirectory())
        temporary = stack.enter_context(tempfile.TemporaryDirectory())
        node = Node("--data-dir", folder, "--memory-limit", limit, env={"TMPDIR": temporary})
        stack.enter_context(node).temporary = temporary
        if parent_group:
            stack.enter_context(control_group(node, limit + BEYOND_LIMIT))
        yield node
        peak = node.memory("VmHWM")
        print(f"    peak {peak // MIB} MiB under a limit of {mebibytes}")
        assert peak < limit + BEYOND_LIMIT


def send(node, method, path, body=b"", accept="*/*"):
    """Sends a request, and reads nothing."""
    connection = socket.create_connection(("127.0.0.1", int(node.url.rsplit(":", 1)[1])))
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nAccept: {accept}\r\n"
    connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
    return connection


def cpu_seconds(node):
    fields = Path(f"/proc/{node.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def await_rest(node):
    """Returns the CPU seconds that the node uses until it has none to use."""
    first = last = cpu_seconds(node)
    while True:
        time.sleep(0.5)
        last, before = cpu_seconds(node), last
        if last - before < 0.03:
            return last - first


def unread_exports():
    with limited(512) as node:
        vocab = node.import_words(sift_like(65_536, 0))
        for form in ("npy", "faiss", "json"):
            readers = [send(node, "GET", f"/vocab/{vocab}/words?format={form}") for _ in range(100)]
            seconds_until(lambda: node.metric("visword_lookups_active") == 100, 60)
            await_rest(node)
            assert node.words(vocab).shape == (65_536, 128)
            for reader in readers:
                reader.close()
            seconds_until(lambda: node.metric("visword_memory_reserved_bytes") == 0, 60)


def unread_long_lists():
    with limited(128) as node:
        path = f"/vocab/{node.import_words(random.random((500_000, 1), np.float32))}/nearest"
        for accept in ("application/json", "application/x-ndjson"):
            readers = [
                send(node, "GET", f"{path}?vector=0.5&k=500000", accept=accept) for _ in range(50)
            ]
            await_rest(node)
            node.expect(200, "POST", path, b"0.5")
            for reader in readers:
                reader.close()


def large_imports():
    with limited(64) as node:
        words = npy(random.random((3_000_000, 1), np.float32))
        assert node.expect(422, "POST", "/vocab", words).json()["code"] == "over_memory_limit"
    with Node("--in-memory") as large:
        vocab = large.import_words(sift_like(24 * MIB // 128, 0))
        export = large.get(f"/vocab/{vocab}/words?format=visword").content
    with limited(26) as node:
        assert node.expect(422, "POST", "/vocab", export).json()["code"] == "over_memory_limit"
    with limited(256) as node, ThreadPoolExecutor(6) as pool:
        replies = pool.map(lambda _: node.call("POST", "/vocab", export), range(6))
        assert {reply.status_code for reply in replies} - {503} == {201}


def wide_normalised_queries():
    with limited(256) as node:
        words = random.random((64, 2048), np.float32)
        queries = npy(random.integers(0, 256, (65_536, 2048), np.uint8))
        path = f"/vocab/{node.import_words(words, 'normalize=l2')}"
        assert (
            len(load(node.expect(200, "POST", f"{path}/nearest", queries, headers=NPY))) == 65_536
        )
        node.expect(200, "POST", f"{path}/encode?kind=vlad", queries, headers=NPY)


def widest_rows():
    rows = random.integers(0, 256, (600, 65_536), np.uint8)
    for options in ("", "exact=false"):
        with limited(640) as node:
            job = node.submit(options, npy(rows))
            seconds_until(lambda: node.metric("visword_jobs_running") == 1, 60)
            estimate = node.metric("visword_memory_reserved_bytes")
            assert node.ended(job)["state"] == "succeeded"
            print(f"    estimated at {estimate // MIB:.0f} MiB")
            assert node.memory("VmHWM") < estimate + 64 * MIB, node.memory("VmHWM") // MIB
    with limited(512) as node:
        node.get(f"/vocab/{node.import_words(rows)}/overview")


def long_json_answer():
    with limited(256) as node:
        vocab = node.import_words(sift_like(2000, 0))
        path = f"/vocab/{vocab}/nearest?k=1000"
        reply = node.expect(200, "POST", path, npy(sift_like(3000, 1)), stream=True)
        spilled = set()
        for _ in reply.iter_content(MIB):
            for descriptor in Path(f"/proc/{node.process.pid}/fd").iterdir():
                spilled.add(str(descriptor.resolve().parent))
        assert node.temporary not in spilled and any(name.endswith("spool") for name in spilled)


def more_vocabularies_than_fit():
    words, queries = (
        [sift_like(40_000, seed) + np.float32(0.5) for seed in range(8)],
        sift_like(9, 9),
    )
    with tempfile.TemporaryDirectory() as folder:
        with limited(128, folder) as node:
            ids = [node.import_words(each) for each in words]

        def look_up(at):
            reply = node.expect(
                200, "POST", f"/vocab/{ids[at % 8]}/nearest", npy(queries), headers=NPY
            )
            assert (load(reply)["word"][:, 0] == expected[at % 8]).all()

        expected = [scan(each, queries) for each in words]
        with limited(128, folder) as node, ThreadPoolExecutor(8) as pool:
            list(pool.map(look_up, range(48)))


def mixed_work_of_many_sizes():
    """What one kind of work frees must serve the next, whichever thread that runs on."""
    bodies = [npy(sift_like(rows, rows)) for rows in (3000, 30_000, 150_000)]
    with limited(192) as node:
        vocab = node.import_words(sift_like(5000, 0))

        def work(at):
            body, kind = bodies[at % 3], at // 3 % 4
            path = ("/jobs?wait=60", "/vocab", f"/vocab/{vocab}/nearest?k=3", "/jobs?exact=false")
            reply = node.call("POST", path[kind], gzip.compress(body, 1) if at % 5 == 0 else body)
            assert reply.ok or reply.status_code == 503, reply.text

        with ThreadPoolExecutor(12) as pool:
            list(pool.map(work, range(72)))


def large_photos_at_once():
    noise = cv2.resize(random.integers(0, 256, (400, 500, 3), np.uint8), (5000, 4000))
    photos = [
        cv2.imencode(".png", noise)[1],
        cv2.imencode(".jpg", noise, [cv2.IMWRITE_JPEG_PROGRESSIVE, 1])[1],
    ]
    with limited(384) as node, ThreadPoolExecutor(12) as pool:
        path = node.expect(201, "POST", "/collections").headers["Location"]

        def add(at):
            return node.call("PUT", f"{path}/images/{at}", photos[at % 2].tobytes()).status_code

        answers = list(pool.map(add, range(12)))
        assert answers.count(201) >= 4 and set(answers) <= {201, 503}, answers


def collection_of_several_times_the_limit():
    """Its descriptors stay on disk, while its index is loaded."""
    with limited(128) as node:
        dataset = node.expect(201, "POST", "/datasets").json()["id"]
        for part in range(50):
            images = {f"{part}-{at}": sift_like(1000, 40 * part + at) for at in range(40)}
            np.savez(body := io.BytesIO(), **images)
            node.expect(201, "PUT", f"/datasets/{dataset}/parts/{part}", body.getvalue())
        path = node.expect(201, "POST", "/collections?normalize=rootsift").headers["Location"]
        job = node.ended(node.expect(202, "POST", f"{path}/images?dataset={dataset}").json())
        assert job["state"] == "succeeded", job
        answer = node.expect(200, "POST", f"{path}/search", npy(sift_like(1000, 47))).json()
        assert answer["queries"][0]["matches"][0]["image"] == "1-7"
        node.build(f"collection={path.split('/')[-1]}", None)
        assert node.get(f"{path}/search?image=1-7").json()["queries"][0]["matches"]


def steady_clients_beside_a_job():
    with limited(128) as node:
        vocab, batch = node.import_words(sift_like(10_000, 0)), npy(sift_like(50_000, 1))
        rows = npy(sift_like(200_000, 2))
        dataset = node.expect(201, "POST", "/datasets").json()["id"]
        node.expect(201, "PUT", f"/datasets/{dataset}/parts/all", rows)

        def look_up():
            node.expect(200, "POST", f"/vocab/{vocab}/nearest", batch, headers=NPY)

        with repeating(*[look_up] * 4):
            seconds_until(lambda: node.metric("visword_lookups_active") >= 3, 60)
            job = node.submit(f"dataset={dataset}", None)
            assert node.get(f"/jobs/{job['id']}?wait=60").json()["state"] == "succeeded"


def work_stops():
    """CPU seconds are counted, since those do not depend on what else the machine does."""

    def check(node, what, stop):
        begun = cpu_seconds(node)
        seconds_until(lambda: cpu_seconds(node) > begun + 0.5, 60)
        stop()
        after = await_rest(node)
        print(f"    {what}: {after:.2f} CPU s after it was stopped")
        assert after < 2

    with limited(4096) as node:
        # No bound prunes among Gaussian rows, so these lookups are the slowest.
        vocab = node.import_words(random.standard_normal((200_000, 128), np.float32))
        queries = npy(random.standard_normal((100_000, 128), np.float32))
        for route, accept in (
            ("nearest", "*/*"),
            ("evaluate", "*/*"),
            ("encode", "application/x-npz"),
        ):
            caller = send(node, "POST", f"/vocab/{vocab}/{route}", queries, accept)
            check(node, route, caller.close)
        wide, many = random.integers(0, 256, (1500, 65_536), np.uint8), sift_like(1_500_000, 0)
        for rows, options in ((wide, ""), (wide, "exact=false"), (many, "exact=true")):
            cancel = f"/jobs/{node.submit(options, npy(rows))['id']}/cancel"
            check(node, f"{rows.shape} {options}", lambda cancel=cancel: node.call("POST", cancel))


CASES = [
    unread_exports,
    unread_long_lists,
    large_imports,
    wide_normalised_queries,
    widest_rows,
    long_json_answer,
    more_vocabularies_than_fit,
    mixed_work_of_many_sizes,
    large_photos_at_once,
    collection_of_several_times_the_limit,
    steady_clients_beside_a_job,
    work_stops,
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="run only these")
    parser.add_argument("--cgroup", type=Path, help="run each node in a new group under this one")
    arguments = parser.parse_args()
    parent_group = arguments.cgroup
    for case in CASES:
        if not arguments.cases or case.__name__ in arguments.cases:
            print(case.__name__.replace("_", " "), flush=True)
            case()
