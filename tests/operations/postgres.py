"""PostgreSQL at its worst: silent, failing over, behind TLS or PgBouncer. Run it under servers.sh."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from common import BINARY, Node, npy, run_checks, seconds_until, sift_like
from proxy import Proxy

SERVER = urlsplit(os.environ["VISWORD_TEST_DATABASE_URL"])
ROWS = npy(sift_like(500, 0))
ENDLESS = ("algorithm=plain-chain", npy(sift_like(200_000, 1)))
INTERRUPTED = 'visword_job_duration_seconds_count{outcome="interrupted"}'
HEALING_SECONDS = 30


class Site(ExitStack):
    """A database and a prefix of its own."""

    def __init__(self):
        super().__init__()
        self.name = f"test_{uuid.uuid4().hex}"
        sql(SERVER.geturl(), f"CREATE DATABASE {self.name}")

    def url(self, port=SERVER.port, query=""):
        return f"postgres://visword:{SERVER.password}@127.0.0.1:{port}/{self.name}?{query}"

    def flags(self, url):
        store = f"{os.environ['VISWORD_TEST_STORE_URL']}/{self.name}"
        return ["--database-url", url, "--store-url", store]

    def node(self, role, url=None):
        flags = [*self.flags(url or self.url()), "--role", role, "--threads", 1]
        return self.enter_context(Node(*flags))


def sql(url, statement):
    return subprocess.check_output(["psql", url, "-Atqc", statement], text=True).strip()


def is_ready(node):
    return node.call("GET", "/readyz").ok


def state(api, job):
    return api.get(f"/jobs/{job['id']}").json()["state"]


def go_silent_at(trigger):
    """All of a worker's connections go silent, one of them in the middle of this statement."""
    with Site() as site:
        proxy, silenced = Proxy(SERVER.port), threading.Event()
        api, worker = site.node("api"), site.node("worker", site.url(proxy.port, "sslmode=disable"))

        def on_answer(link, piece):
            if getattr(link, "is_doomed", False) and not silenced.is_set():
                silenced.set()
                for each in proxy.links:
                    each.is_silent = True
            return piece

        def on_request(link, piece):
            link.is_doomed = trigger in piece
            return piece

        proxy.on_request, proxy.on_answer = on_request, on_answer
        job = api.submit("", ROWS)
        assert silenced.wait(HEALING_SECONDS)
        seconds = seconds_until(lambda: state(api, job) == "succeeded", HEALING_SECONDS)
        assert is_ready(worker)
        print(f"silent at {trigger.decode()}: the job had succeeded after {seconds:.0f} s")


def silent_claim():
    go_silent_at(b"SET state = 'running'")


def silent_commit():
    go_silent_at(b"INSERT INTO vocabularies")


def silent_renewal():
    with Site() as site:
        proxy, renewals = Proxy(SERVER.port), []
        api, worker = site.node("api"), site.node("worker", site.url(proxy.port, "sslmode=disable"))

        def on_request(link, piece):
            if b"SET lease_until" in piece:
                renewals.append(link)
            # The first renewal has locked the job's record by now.
            link.is_silent |= b"COMMIT" in piece and link in renewals[:1]
            return piece

        proxy.on_request = on_request
        job = api.submit(*ENDLESS)
        seconds_until(lambda: renewals and renewals[0].is_silent, 20)
        assert api.get(f"/jobs/{job['id']}?wait=25").json()["state"] == "running"
        assert sql(site.url(), "SELECT attempt, deaths FROM jobs") == "1|0"
        assert worker.metric(INTERRUPTED) == 0
        print("a build kept its lease through a renewal that went silent")


def failover():
    """Connections stay with a server that has turned read-only, while new ones could write."""
    with Site() as site:

        def set_read_only(value):
            setting = f"ALTER DATABASE {site.name} SET default_transaction_read_only = {value}"
            sql(SERVER.geturl(), setting)

        node = site.node("all")
        lookup = f"/vocab/{node.import_words(sift_like(5, 0))}/words"
        set_read_only("on")
        backends = f"FROM pg_stat_activity WHERE datname = '{site.name}'"
        sql(SERVER.geturl(), f"SELECT pg_terminate_backend(pid) {backends}")
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda _: node.call("GET", "/jobs"), range(64)))
        node.expect(503, "POST", "/jobs", ROWS)
        node.expect(503, "GET", "/readyz")
        node.get(lookup)

        set_read_only("off")
        seconds = seconds_until(lambda: is_ready(node), HEALING_SECONDS)
        for _ in range(8):
            node.build("", ROWS)
        print(f"writes worked {seconds:.1f} s after a failover, and /readyz was 503 until then")


def many_waiters():
    with Site() as site:
        proxy, reads = Proxy(SERVER.port), []
        api, other = site.node("api", site.url(proxy.port, "sslmode=disable")), site.node("api")
        job = api.submit("", ROWS)

        def on_request(_link, piece):
            # A prepared statement is sent once, but its arguments every time.
            reads.extend([None] * piece.count(job["id"].encode()))
            return piece

        proxy.on_request, started = on_request, time.monotonic()
        with ThreadPoolExecutor(200) as pool:
            waits = [pool.submit(api.get, f"/jobs/{job['id']}?wait=60") for _ in range(200)]
            time.sleep(5)
            other.expect(200, "POST", f"/jobs/{job['id']}/cancel")
            assert all(wait.result(20).json()["state"] == "cancelled" for wait in waits)
        print(f"200 callers that waited for 5 s took {len(reads)} queries")
        # Two for each caller, and ten polls a second for them all, with room for as many again.
        assert len(reads) <= 2 * 200 + 20 * (time.monotonic() - started)


def leases_beside_blocked_requests():
    with Site() as site:
        node = site.node("all")
        job = node.submit(*ENDLESS)
        seconds_until(lambda: state(node, job) == "running", 20)
        lock = "BEGIN; LOCK TABLE aliases; SELECT pg_sleep(9)"
        blocked = f"""SELECT count(*) FROM pg_stat_activity
            WHERE datname = '{site.name}' AND wait_event_type = 'Lock'"""
        with ThreadPoolExecutor(21) as pool:
            pool.submit(sql, site.url(), lock)
            time.sleep(1)
            for _ in range(20):
                pool.submit(node.call, "GET", "/aliases")
            seconds_until(lambda: int(sql(site.url(), blocked)) >= 6, 5)
            time.sleep(0.5)
            before = sql(site.url(), "SELECT lease_until FROM jobs")
            seconds_until(lambda: sql(site.url(), "SELECT lease_until FROM jobs") != before, 3)
        print("a lease was renewed while requests held every connection open to them")


def root_certificates():
    """visword and libpq agree on each way to connect."""
    right = Path(os.environ["VISWORD_TEST_SERVERS"], "root.crt")
    with Site() as site, tempfile.TemporaryDirectory() as home:
        wrong = Path(home, "wrong.crt")
        make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=other -keyout /dev/null -out"
        subprocess.run([*make.split(), wrong], check=True, capture_output=True)

        def check(connects, query, **variables):
            url, env = site.url(query=query), os.environ | {"HOME": home} | variables
            libpq = subprocess.run(
                ["psql", url, "-c", ""], env=env, capture_output=True, check=False
            )
            assert (libpq.returncode == 0) == connects, libpq.stderr
            command = [BINARY, "serve", "--listen", "127.0.0.1:0", *site.flags(url)]
            with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as node:
                said = node.stderr.readline()
                node.kill()
            assert ("listening" if connects else "certificate") in said, (query, variables, said)

        check(True, "sslmode=require")
        check(True, f"sslmode=require&sslrootcert={right}")
        check(True, f"sslmode=verify-ca&sslrootcert={right}")
        check(False, f"sslmode=require&sslrootcert={wrong}")
        check(False, f"sslmode=verify-full&sslrootcert={right}")
        check(False, "", PGSSLMODE="require", PGSSLROOTCERT=str(wrong))
        Path(home, ".postgresql").mkdir()
        shutil.copy(wrong, Path(home, ".postgresql/root.crt"))
        check(False, "sslmode=require")
        print("a wrong root certificate was refused wherever libpq refuses it")


@contextmanager
def running_pgbouncer():
    """In transaction mode, and with two server connections that it hands out in turn."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        Path(folder, "users").write_text(f'"visword" "{SERVER.password}"\n')
        Path(folder, "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={SERVER.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
        )
        user = ["--user", "nobody"] if os.getuid() == 0 else []
        with subprocess.Popen(["pgbouncer", "--quiet", *user, "ini"], cwd=folder) as process:
            try:
                ready = ["pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port), "-U", "visword"]
                seconds_until(lambda: subprocess.call(ready) == 0, 20)
                yield port
            finally:
                process.kill()


def pgbouncer():
    with running_pgbouncer() as port, Site() as site, ThreadPoolExecutor(4) as pool:
        # Starting together, the nodes also race to migrate the empty database.
        roles = ["api", "worker", "worker"]
        api, *workers = pool.map(lambda role: site.node(role, site.url(port)), roles)

        def use(number):
            vocabulary = api.build("", ROWS)
            api.expect(200, "PUT", f"/aliases/a{number}?vocab={vocabulary}")
            api.get(f"/vocab/a{number}/labels")

        list(pool.map(use, range(24)))
        assert all(map(is_ready, [api, *workers]))
        assert not any("WARN" in Path(node.log.name).read_text() for node in (api, *workers))
        # Nothing is left on the server connections, which other programs may get next.
        assert sql(site.url(port), "SHOW idle_in_transaction_session_timeout") == "0"
        assert sql(site.url(port), "SELECT count(*) FROM pg_prepared_statements") == "0"
        print("three nodes built 24 vocabularies through PgBouncer")


if __name__ == "__main__":
    run_checks(
        [root_certificates, pgbouncer, failover, many_waiters, leases_beside_blocked_requests],
        together=[silent_claim, silent_commit, silent_renewal],
    )
