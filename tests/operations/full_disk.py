"""Runs the service on a small tmpfs, and fills it. Mounting one needs root."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

from common import Node, npy, sift_like


def fill(path, leaving=0):
    """Takes all the free space but `leaving` bytes, as another program might."""
    with open(path, "ab", buffering=0) as file:
        with contextlib.suppress(OSError):
            while file.write(bytes(4096)):
                pass
        file.truncate(file.tell() - leaving)


def check(disk):
    data, filler, rows = disk / "data", disk / "filler", npy(sift_like(4000, 0))
    lookup = npy(sift_like(10, 1))

    def stored():
        return {*data.glob("files/*"), *data.glob("spool/*")}

    with Node("--data-dir", data) as node:
        kept, *spare = [node.build("", rows) for _ in range(4)]
        answer = node.expect(200, "POST", f"/vocab/{kept}/nearest", lookup).content
        before = stored()

        # A body that is too large for the spool, then one that is too large for the store.
        for size in (300_000, 240_000):
            node.expect(507, "POST", "/jobs", npy(sift_like(size, 2)))
        assert stored() == before

        # There is room for the rows, but not for the words.
        fill(filler, leaving=len(rows) + 1_500_000)
        job = node.ended(node.submit("words=3900", rows))
        assert job["state"] == "failed" and job["error"]["code"] == "disk_full", job

        fill(filler)
        for path in ("/jobs", "/vocab", "/datasets"):
            assert (
                node.expect(507, "POST", path, None if path == "/datasets" else rows).json()["code"]
                == "disk_full"
            )
        assert stored() == before
        node.expect(204, "DELETE", f"/vocab/{spare[0]}")

        fill(filler)
        node.kill()
        node.start()
        assert node.expect(200, "POST", f"/vocab/{kept}/nearest", lookup).content == answer
        for vocab in spare[1:]:
            node.expect(204, "DELETE", f"/vocab/{vocab}")
        assert len(stored()) == len(before) - 4 * len(spare)

        filler.unlink()
        node.build("", rows)


def main():
    with tempfile.TemporaryDirectory() as disk:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk], check=True)
        try:
            check(Path(disk))
        finally:
            subprocess.run(["umount", disk], check=True)
    print("on a full disk, uploads get 507, a job fails, and lookups and deletes go on")


if __name__ == "__main__":
    main()
