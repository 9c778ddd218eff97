"""Kills, pauses and restarts the parts of a real cluster. Run it under servers.sh."""

import argparse
import os
import signal
import subprocess
import time
import uuid
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from common import NPY, Node, load, npy, repeating, scan, seconds_until, sift_like

DATABASE = os.environ["VISWORD_TEST_DATABASE_URL"]
SUCCEEDED = 'visword_job_duration_seconds_count{outcome="succeeded"}'
INTERRUPTED = 'visword_job_duration_seconds_count{outcome="interrupted"}'
LONG_JOB = npy(sift_like(60_000, 0))


def sql(statement):
    return subprocess.check_output(["psql", DATABASE, "-Atqc", statement], text=True)


def control(action, server):
    subprocess.run([Path(__file__).with_name("servers.sh"), action, server], check=True)


class Cluster(ExitStack):
    """Nodes on a schema and a prefix of their own."""

    def __init__(self):
        super().__init__()
        name = f"test_{uuid.uuid4().hex}"
        sql(f"CREATE SCHEMA {name}")
        self.flags = ["--database-url", f"{DATABASE}?options=-csearch_path%3D{name}"]
        self.flags += ["--store-url", f"{os.environ['VISWORD_TEST_STORE_URL']}/{name}"]

    def node(self, role, *flags):
        return self.enter_context(Node(*self.flags, "--role", role, *flags))

    def worker(self):
        return self.node("worker", "--threads", 1)


def lost_worker(cluster):
    """One worker is killed and another paused, each in the middle of a job."""
    api, killed, paused = cluster.node("api"), cluster.worker(), cluster.worker()
    jobs = [api.submit("", LONG_JOB) for _ in range(2)]
    seconds_until(lambda: api.metric("visword_jobs_running") == 2, 10)
    killed.kill()
    paused.process.send_signal(signal.SIGSTOP)
    started, successor = time.monotonic(), cluster.worker()
    assert all(api.ended(job)["state"] == "succeeded" for job in jobs)
    seconds = time.monotonic() - started
    print(
        f"the jobs of a killed and of a paused worker had finished elsewhere after {seconds:.0f} s"
    )
    assert seconds < 60

    before = [api.get(f"/vocab/{job['vocab_id']}").json() for job in jobs]
    paused.process.send_signal(signal.SIGCONT)
    seconds_until(lambda: paused.metric(INTERRUPTED) == 1, 60)
    assert (paused.metric(SUCCEEDED), successor.metric(SUCCEEDED)) == (0, 2)
    assert before == [api.get(f"/vocab/{job['vocab_id']}").json() for job in jobs]
    assert len({api.get(f"/vocab/{job['vocab_id']}/words").content for job in jobs}) == 1
    print("the paused worker woke up and committed nothing")


def outages(cluster):
    api, worker = cluster.node("api"), cluster.worker()
    words, queries, rows = sift_like(500, 1), sift_like(20, 2), npy(sift_like(2000, 3))
    vocab, nearest = api.import_words(words), scan(words, queries)
    built = api.build("", rows)
    labels, jobs, answers = api.get(f"/vocab/{built}/labels").content, [], Counter()

    def answered(*request, **options):
        time.sleep(0.05)
        reply = api.call(*request, **options)
        answers[reply.status_code] += 1
        assert reply.ok or reply.status_code == 503, reply.text
        return reply

    def look_up():
        if reply := answered("POST", f"/vocab/{vocab}/nearest", npy(queries), headers=NPY):
            assert (load(reply)["word"][:, 0] == nearest).all()

    def export():
        if reply := answered("GET", f"/vocab/{built}/labels"):
            assert reply.content == labels

    def submit():
        if reply := answered("POST", "/jobs", rows):
            jobs.append(reply.json())

    for server in ("postgres", "s3"):
        with repeating(look_up, export, submit):
            time.sleep(1)
            control("stop", server)
            time.sleep(4)
            api.expect(503, "GET", "/readyz")
            control("start", server)
            seconds_until(
                lambda: api.call("GET", "/readyz").ok and worker.call("GET", "/readyz").ok,
                60,
            )
            time.sleep(1)
        for job in map(api.ended, jobs):
            assert job["state"] == "succeeded", job
            assert api.get(f"/vocab/{job['vocab_id']}/labels").content == labels
        print(
            f"while {server} restarted: answers {dict(answers)}; all {len(jobs)} accepted jobs succeeded"
        )
        jobs.clear()
        answers.clear()
    assert not any("test-secret" in Path(node.log.name).read_text() for node in (api, worker))


def long_outage(cluster):
    """PostgreSQL is away for longer than a lease."""
    api, worker = cluster.node("api"), cluster.worker()
    job = api.submit("algorithm=plain-chain", npy(sift_like(300_000, 5)))
    seconds_until(lambda: api.metric("visword_jobs_running") == 1, 10)
    control("stop", "postgres")
    time.sleep(22)
    control("start", "postgres")
    assert api.get(f"/jobs/{job['id']}?wait=8").json()["state"] == "running"
    assert worker.metric(INTERRUPTED) == 0
    api.expect(200, "POST", f"/jobs/{job['id']}/cancel")
    seconds = seconds_until(lambda: worker.metric(INTERRUPTED) == 1, 10)
    print(f"a build outlived the outage, and stopped {seconds:.2f} s after its cancel")


def propagation(cluster):
    one, other = cluster.node("api"), cluster.node("api")

    def words(name):
        return other.call("GET", f"/vocab/{name}/words")

    def replace():
        old, new = (
            one.get("/aliases/live").json()["vocab_id"],
            one.import_words(sift_like(5, 0)),
        )
        assert words("live").ok
        one.expect(200, "PUT", f"/aliases/live?vocab={new}")
        switched = seconds_until(lambda: words("live").headers["Visword-Vocab-Id"] == new, 2)
        assert words(old).ok
        one.expect(204, "DELETE", f"/vocab/{old}")
        return max(switched, seconds_until(lambda: words(old).status_code == 404, 2))

    one.expect(200, "PUT", f"/aliases/live?vocab={one.import_words(sift_like(5, 0))}")
    print(
        f"the slowest of 20 switches and deletes reached another node in {max(replace() for _ in range(10)):.2f} s"
    )


def scaling(cluster):
    """A measurement, which needs two idle cores."""
    api, rows, seconds = cluster.node("api"), npy(sift_like(40_000, 4)), []
    for count in (1, 2):
        jobs = [api.submit("", rows) for _ in range(16)]
        started = time.monotonic()
        workers = [cluster.worker() for _ in range(count)]
        assert all(api.ended(job)["state"] == "succeeded" for job in jobs)
        seconds.append(time.monotonic() - started)
        for worker in workers:
            worker.kill()
    print(
        f"16 jobs took {seconds[0]:.1f} s on one worker and {seconds[1]:.1f} s on two: {seconds[0] / seconds[1]:.2f} times as fast"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--scaling", action="store_true", help="time one worker against two instead"
    )
    for check in (
        [scaling]
        if parser.parse_args().scaling
        else [propagation, lost_worker, outages, long_outage]
    ):
        with Cluster() as nodes:
            check(nodes)
