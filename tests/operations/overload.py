"""Offers mixed load from twice as many uploaders as the service admits, and checks every answer."""

import argparse
import random
import tempfile
import time
from collections import Counter
from statistics import median

import numpy as np
from common import MIB, NPY, Node, load, npy, repeating, scan, sift_like

UPLOAD_SLOTS = 64
MEMORY_LIMIT = 1024 * MIB


def paced(body, pieces=8):
    """Sends a body as a network would, so that uploads overlap."""
    step = len(body) // pieces + 1
    for start in range(0, len(body), step):
        time.sleep(0.02)
        yield body[start : start + step]


class Load:
    def __init__(self, node):
        self.node, self.answers, self.slowest = node, Counter(), Counter()
        words, self.queries = sift_like(10_000, 0), sift_like(200, 1)
        self.vocab, self.nearest = node.import_words(words), scan(words, self.queries)
        self.batch = npy(np.tile(self.queries, (50, 1)))
        self.rows = npy(sift_like(5000, 2))
        self.built = node.get(f"/vocab/{node.build('', self.rows)}/words").content

    def admitted(self, kind, method, path, body=None, **options):
        """The reply, or None for a proper 503."""
        reply = self.node.call(method, path, body, **options)
        self.answers[kind, reply.status_code] += 1
        self.slowest[kind] = max(self.slowest[kind], reply.elapsed.total_seconds())
        if reply.status_code == 503:
            assert reply.headers["Retry-After"] and reply.json()["code"] == "busy"
            return None
        assert reply.ok, reply.text
        return reply

    def insist(self, kind, method, path):
        while (reply := self.admitted(kind, method, path)) is None:
            time.sleep(0.1)
        return reply

    def single(self):
        row = random.randrange(len(self.queries))
        vector = ",".join(map(str, self.queries[row]))
        reply = self.insist("single lookups", "GET", f"/vocab/{self.vocab}/nearest?vector={vector}")
        assert reply.json()["matches"][0]["word"] == self.nearest[row]
        time.sleep(0.005)

    def lookup(self):
        if reply := self.admitted(
            "batch lookups",
            "POST",
            f"/vocab/{self.vocab}/nearest?k=5",
            paced(self.batch),
            headers=NPY,
        ):
            assert (load(reply)["word"][:, 0].reshape(50, -1) == self.nearest).all()

    def job(self):
        if reply := self.admitted("jobs", "POST", "/jobs", paced(self.rows)):
            job = self.node.ended(reply.json())
            assert job["state"] == "succeeded", job
            assert (
                self.insist("exports", "GET", f"/vocab/{job['vocab_id']}/words").content
                == self.built
            )
            self.node.expect(204, "DELETE", f"/vocab/{job['vocab_id']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    seconds = parser.parse_args().seconds
    with (
        tempfile.TemporaryDirectory() as folder,
        Node("--data-dir", folder, "--memory-limit", MEMORY_LIMIT) as node,
    ):
        work, resident = Load(node), []
        with repeating(*[work.lookup] * 2 * UPLOAD_SLOTS, *[work.job] * 4, *[work.single] * 4):
            for second in range(1, seconds + 1):
                time.sleep(1)
                resident.append(node.memory("VmRSS") // MIB)
                if second % 300 == 0:
                    print(f"{resident[-1]} MiB resident after {second} s", flush=True)
        peak = node.memory("VmHWM")
    for (kind, status), count in sorted(work.answers.items()):
        print(f"{kind}: {count} answered {status}")
    for kind, slowest in work.slowest.items():
        print(f"{kind}: the slowest took {slowest:.1f} s")
    sixths = [median(sixth) for sixth in np.array_split(resident, 6)]
    print("MiB resident in each sixth of the run:", *map(round, sixths), f"(peak {peak // MIB})")
    assert work.answers["batch lookups", 503] and work.answers["batch lookups", 200], (
        "this was no overload"
    )
    assert peak < MEMORY_LIMIT and sixths[-1] < 1.2 * sixths[1], "memory is not flat"


if __name__ == "__main__":
    main()
