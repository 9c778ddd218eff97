"""Measures the service's peak memory under a large upload, and under bodies made to exhaust it."""

import gzip
import io
import struct
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from common import MIB, Node

CAP = 1024 * MIB


def npy_header(descr, *shape):
    out = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        out, {"descr": descr, "fortran_order": False, "shape": shape}
    )
    return out.getvalue()


def gzip_bomb(head, block):
    """Expands to 8 GiB."""
    return gzip.compress(head) + gzip.compress(block * (8 * MIB // len(block))) * 1024


def zip_bomb():
    out = io.BytesIO()
    with (
        zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a.npy", "w") as entry,
    ):
        entry.write(npy_header("|u1", 1200 * 1024, 1024))
        for _ in range(1200):
            entry.write(bytes(MIB))
    return out.getvalue()


def hostile_bodies():
    return {
        ".npy that declares 2^40 rows": npy_header("<f4", 1 << 40, 128) + bytes(4096),
        ".npy that declares 100 GB": npy_header("<f4", 200_000_000, 128) + bytes(4096),
        ".npy of 65,537 columns": npy_header("|u1", 1, 65_537) + bytes(65_537),
        ".npy of 10,000,001 images": npy_header("|u1", 10_000_001, 0, 1),
        "fvecs that declares 2^30 columns": struct.pack("<i", 1 << 30) + bytes(4096),
        "gzipped .npy of 8 GiB": gzip_bomb(npy_header("|u1", 8 << 20, 1024), b"\0"),
        "gzipped CSV of 8 GiB": gzip_bomb(b"", b"0.5,1.5\n"),
        "gzipped line of 8 GiB": gzip_bomb(b"", b"0,"),
        "gzipped JSON string of 8 GiB": gzip_bomb(b'{"', b"a"),
        ".npz of 1.2 GiB": zip_bomb(),
    }


def check_hostile_bodies(folder):
    bodies = hostile_bodies()
    with Node("--data-dir", folder, "--memory-limit", CAP) as node:
        for name, body in bodies.items():
            started = time.monotonic()
            status = node.call("POST", "/jobs", body).status_code
            print(f"{name}: {status} after {time.monotonic() - started:.2f} s")
            assert status in (413, 415, 422), name
        with ThreadPoolExecutor(8) as pool:
            replies = pool.map(
                lambda body: node.call("POST", "/jobs", body),
                [bodies["gzipped .npy of 8 GiB"]] * 8,
            )
            assert {reply.status_code for reply in replies} <= {413, 503}
        print(f"peak under a limit of {CAP // MIB} MiB: {node.memory('VmHWM') // MIB} MiB")
        assert node.memory("VmHWM") < CAP


def check_large_upload(folder):
    block = np.random.default_rng(0).random((2000, 125), np.float32)
    with tempfile.TemporaryFile() as file, Node("--data-dir", folder) as node:
        file.write(npy_header("<f4", 2_000_000, 125))
        for _ in range(1000):
            file.write(block.tobytes())
        file.seek(0)
        dataset = node.expect(201, "POST", "/datasets").json()["id"]
        started = time.monotonic()
        node.expect(201, "PUT", f"/datasets/{dataset}/parts/all", file)
        ratio = node.memory("VmHWM") / 1e9
        print(
            f"1 GB of float32: durable after {time.monotonic() - started:.1f} s, peak {ratio:.2f} times its size"
        )
        assert ratio < 1.3


if __name__ == "__main__":
    for check in (check_hostile_bodies, check_large_upload):
        with tempfile.TemporaryDirectory() as data:
            check(data)
