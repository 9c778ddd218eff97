"""Deployments whose nodes a test can kill, and whose stored files it can read."""

import http.client
import json
import os
import re
import sqlite3
import subprocess
import tempfile
import threading
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

from common import Node, seconds_until


@dataclass
class Response:
    status: int
    body: bytes
    headers: http.client.HTTPMessage

    def json(self):
        return json.loads(self.body)


class Request:
    """A request that has been sent. One thread can have many in flight, each on its own connection."""

    def __init__(self, deployment, node_index, method, path, body):
        self.deployment = deployment
        self.description = f"{method} {path}"
        with deployment.node_lock:
            node = deployment.nodes[node_index % len(deployment.nodes)]
            assert node.process.poll() is None, f"a node exited with {node.process.returncode}"
            self.process = node.process
            address = urlsplit(node.url).netloc
            self.connection = http.client.HTTPConnection(address, timeout=deployment.timeout)
            self.connection.connect()
        # `read_response` detects a connection that a kill has closed.
        with suppress(ConnectionError):
            self.connection.request(method, path, body)

    def read_response(self):
        """Returns None after a kill or a 503, when the request may or may not have taken effect."""
        try:
            with closing(self.connection):
                raw = self.connection.getresponse()
                response = Response(raw.status, raw.read(), raw.headers)
        except TimeoutError:
            timeout = self.deployment.timeout
            raise AssertionError(f"no response within {timeout} s: {self.description}") from None
        except (OSError, http.client.HTTPException) as error:
            # The lock is free once the killed node's transactions have committed or aborted.
            with self.deployment.node_lock:
                was_killed = self.process in self.deployment.killed_processes
            assert was_killed, f"{self.description} failed without a kill: {error!r}"
            return None
        if response.status == 503:
            self.deployment.unavailable_responses.append(self.description)
            return None
        assert response.status < 500, (self.description, response.status, response.body)
        return response


class Deployment(ExitStack):
    """The nodes of one database and file store. Subclasses give access to the storage."""

    def __init__(self, timeout):
        super().__init__()
        self.timeout = timeout
        self.nodes = []
        # Held during a kill and a restart, so that no request goes to a dead node's port.
        self.node_lock = threading.Lock()
        self.killed_processes = []
        self.unavailable_responses = []

    def send_request(self, node_index, method, path, body=None):
        return Request(self, node_index, method, path, body)

    def kill_node(self, node_index, keep_down=False):
        """Sends SIGKILL. Restarts the node, unless `keep_down` is set and another node is running."""
        with self.node_lock:
            node = self.nodes[node_index % len(self.nodes)]
            assert node.process.poll() is None, f"a node exited with {node.process.returncode}"
            self.killed_processes.append(node.process)
            node.kill()
            self.wait_for_disconnect(node)
            if keep_down and len(self.nodes) > 1:
                self.nodes.remove(node)
            else:
                node.start()

    def list_referenced_files(self, owner_id):
        return self.query_column(f"SELECT file FROM holds WHERE owner = '{owner_id}'")


class SqliteDeployment(Deployment):
    """One process on a data directory."""

    # Seconds after a kill by which deleted rows must be erased.
    erasure_timeout = 10

    def start(self):
        self.directory = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.nodes.append(self.enter_context(Node("--data-dir", self.directory, "--threads", 2)))

    def wait_for_disconnect(self, node):
        """SQLite runs in the node's process, so no transaction outlives the node."""

    def query_column(self, statement):
        with closing(sqlite3.connect(self.directory / "visword.db", self.timeout)) as database:
            return [value for (value,) in database.execute(statement)]

    def read_files(self, names):
        """Returns the contents by name, omitting files that have been removed."""
        return read_existing_files({name: self.directory / "files" / name for name in names})

    def read_all_files(self):
        """Includes the database, the spool and partially written files."""
        paths = (path for path in self.directory.rglob("*") if path.is_file())
        return read_existing_files({str(path.relative_to(self.directory)): path for path in paths})

    def read_files_after_recovery(self):
        """The restart removes every unreferenced file, so no file is exempt."""
        return self.read_all_files()


class PostgresDeployment(Deployment):
    """Two nodes on the PostgreSQL and S3 of servers.sh."""

    erasure_timeout = 90

    def start(self):
        # The module reads the variables of servers.sh when it is imported.
        from nodes import Cluster

        cluster = self.enter_context(Cluster())
        command = ["psql", cluster.flags[1], "-AtqX", "--set=ON_ERROR_STOP=1"]
        self.psql = self.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        self.psql_lock = threading.Lock()
        self.bucket, self.prefix = cluster.flags[3].removeprefix("s3://").split("/")
        for index in range(2):
            environment = {"PGAPPNAME": f"{self.prefix}_{index}"}
            node = Node(*cluster.flags, "--threads", 2, env=environment)
            self.nodes.append(self.enter_context(node))
            assert self.count_connections(node) > 0
        self.query_column("""
            CREATE TABLE reference_history (owner TEXT, file TEXT);
            CREATE FUNCTION record_reference() RETURNS trigger LANGUAGE plpgsql AS
              'BEGIN INSERT INTO reference_history VALUES (NEW.owner, NEW.file); RETURN NEW; END';
            CREATE TRIGGER record_reference AFTER INSERT OR UPDATE ON holds
              FOR EACH ROW EXECUTE FUNCTION record_reference()""")

    def count_connections(self, node):
        condition = f"application_name = '{node.env['PGAPPNAME']}'"
        return len(self.query_column(f"SELECT pid FROM pg_stat_activity WHERE {condition}"))

    def wait_for_disconnect(self, node):
        """PostgreSQL may still execute a COMMIT that the node sent before it was killed."""
        seconds_until(lambda: self.count_connections(node) == 0, self.timeout)

    def query_column(self, statement):
        """Reuses one psql process, since a connection costs far more than these queries."""
        with self.psql_lock:
            print(f"{statement};\n\\echo", file=self.psql.stdin, flush=True)
            values = []
            while (line := self.psql.stdout.readline()) != "\n":
                assert line, f"psql failed on {statement}"
                values.append(line.strip())
            return values

    def request_s3(self, paths, *options):
        credentials = f"{os.environ['AWS_ACCESS_KEY_ID']}:{os.environ['AWS_SECRET_ACCESS_KEY']}"
        command = ["curl", "--silent", "--noproxy", "*", "--max-time", str(self.timeout)]
        command += ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", credentials]
        command += ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", *options]
        urls = [f"{os.environ['AWS_ENDPOINT']}/{self.bucket}{path}" for path in paths]
        return subprocess.run(command + urls, stdout=subprocess.PIPE, text=True, check=False).stdout

    def read_files(self, names):
        """Returns the contents by name, omitting files that have been removed."""
        if not names:
            return {}
        with tempfile.TemporaryDirectory() as directory:
            options = ["--remote-name-all", "--output-dir", directory]
            options += ["--write-out", "%{http_code}:%{exitcode}\n"]
            results = self.request_s3([f"/{self.prefix}/{name}" for name in names], *options)
            contents = {}
            for name, result in zip(names, results.split(), strict=True):
                if result == "200:0":
                    contents[name] = Path(directory, name).read_bytes()
                elif result != "404:0":
                    # SeaweedFS fails a download if the object is removed during it.
                    assert name not in self.list_files(), f"cannot download {name}: {result}"
            return contents

    def list_files(self):
        keys = []
        while True:
            marker = quote(keys[-1], safe="") if keys else ""
            page = self.request_s3([f"?marker={marker}&prefix={self.prefix}%2F"], "--fail")
            keys += re.findall("<Key>(.*?)</Key>", page)
            if "<IsTruncated>true" not in page:
                assert "<IsTruncated>false" in page, f"cannot list the bucket: {page}"
                return [key.removeprefix(f"{self.prefix}/") for key in keys]

    def read_all_files(self):
        return self.read_files(self.list_files())

    def read_files_after_recovery(self):
        """Omits the files that only the hourly sweep removes: those that a killed node was still
        writing, and the released files of datasets and jobs."""
        names = self.query_column("""
            SELECT file FROM holds UNION
            SELECT file FROM reference_history WHERE owner IN (SELECT id FROM collections)""")
        return self.read_files(sorted(set(names) & set(self.list_files())))


def read_existing_files(paths_by_name):
    contents = {}
    for name, path in paths_by_name.items():
        with suppress(FileNotFoundError):
            contents[name] = path.read_bytes()
    return contents
