"""Kills the service with SIGKILL, again and again, under uploads, builds, deletes and lookups."""

import argparse
import random
import tempfile
import time
import uuid
from collections import Counter
from pathlib import Path

import requests
from common import Node, npy, repeating, sift_like

UPLOADS = [npy(sift_like(rows, rows)) for rows in (50, 500, 3000, 12000)]
QUERIES = npy(sift_like(20, 0))
FILES_PER_VOCABULARY = 4


class Gone(Exception):
    """The vocabulary was deleted while it was being read."""


def contents(call, vocab):
    """Every byte that a vocabulary can be asked for."""
    replies = [
        call("GET", f"/vocab/{vocab}/{end}") for end in ("words?format=visword", "labels", "tree")
    ]
    replies.append(call("POST", f"/vocab/{vocab}/nearest?k=3", QUERIES))
    assert all(reply.status_code in (200, 404) for reply in replies), [
        r.text[:300] for r in replies
    ]
    if not all(reply.ok for reply in replies):
        raise Gone
    return [reply.content for reply in replies]


class Trial:
    def __init__(self, node):
        self.node = node
        with Node("--in-memory") as calm:
            self.expected = [contents(calm.call, calm.build("", upload)) for upload in UPLOADS]
        self.accepted = set()
        self.deleted = set()
        self.outcomes = Counter()

    def call(self, *request, **options):
        """Repeats a request until some process lives to answer it."""
        for _ in range(6000):
            try:
                return self.node.call(*request, **options)
            except requests.RequestException:
                time.sleep(0.01)
        raise AssertionError("the service did not come back")

    def lifecycle(self):
        """One job, from its upload to the deletion of most such vocabularies."""
        which, key = (
            random.randrange(len(UPLOADS)),
            {"Idempotency-Key": str(uuid.uuid4())},
        )
        reply = self.call("POST", f"/jobs?name={which}", UPLOADS[which], headers=key)
        assert reply.status_code == 202, reply.text
        job = reply.json()
        self.accepted.add(job["id"])
        while job["state"] in ("queued", "running"):
            job = self.call("GET", f"/jobs/{job['id']}?wait=60").json()
        self.outcomes[job["state"]] += 1
        if job["state"] != "succeeded":
            assert job["error"]["code"] == "worker_died", job
            return
        assert contents(self.call, job["vocab_id"]) == self.expected[which], job
        if random.random() < 0.9:
            self.deleted.add(job["vocab_id"])
            assert self.call("DELETE", f"/vocab/{job['vocab_id']}").status_code in (
                204,
                404,
            )

    def inspect_newest(self):
        """Whatever is listed must be whole."""
        for vocab in self.call("GET", "/vocab?limit=2").json()["items"]:
            try:
                assert contents(self.call, vocab["id"]) == self.expected[int(vocab["name"])], vocab
            except Gone:
                assert vocab["id"] in self.deleted, vocab

    def check_the_end(self, folder):
        jobs, vocabs = list(self.node.items("/jobs")), list(self.node.items("/vocab"))
        assert {job["id"] for job in jobs} == self.accepted, "a job was lost or doubled"
        built = {job["vocab_id"] for job in jobs if job["state"] == "succeeded"}
        assert {vocab["id"] for vocab in vocabs} == built - self.deleted
        for vocab in vocabs:
            assert contents(self.call, vocab["id"]) == self.expected[int(vocab["name"])], vocab
        files = [*folder.glob("files/*.*"), *folder.glob("spool/*")]
        assert len(files) == FILES_PER_VOCABULARY * len(vocabs), "stray files"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as folder, Node("--data-dir", folder) as node:
        trial = Trial(node)
        with repeating(*[trial.lifecycle] * 3, trial.inspect_newest):
            for _ in range(kills):
                time.sleep(random.uniform(0, 0.6))
                node.kill()
                node.start()
        trial.check_the_end(Path(folder))
        interrupted = Path(node.log.name).read_text().count("worker has died")
    assert interrupted and trial.outcomes["succeeded"], "the kills tested nothing"
    print(f"{kills} kills interrupted {interrupted} builds; jobs ended as {dict(trial.outcomes)}")


if __name__ == "__main__":
    main()
