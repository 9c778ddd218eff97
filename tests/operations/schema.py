"""Runs schemathesis against openapi.yaml, on a service that has something of every kind."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import ROOT, Node, npy

# Many requests that fit the schema are rightly refused, so acceptance is not among these.
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
IMAGES = npy(np.arange(6).reshape(2, 3, 1))


def settings_for_real_things(node):
    """Points requests at things that exist, which made-up ids would never reach."""
    job = node.ended(node.submit("words=3", IMAGES))
    node.expect(200, "PUT", f"/aliases/kept?vocab={job['vocab_id']}")
    dataset = node.expect(201, "POST", "/datasets").json()["id"]
    node.expect(201, "PUT", f"/datasets/{dataset}/parts/a", IMAGES)
    operations = [
        ("^/vocab/", f'id = "{job["vocab_id"]}", vector = "3"'),
        ("^/datasets/.*/parts", f'id = "{dataset}"'),
        ("^/aliases/", 'vocab = "kept"'),
        ("^/jobs$", f'dataset = "{dataset}"'),
    ]
    return "".join(
        f'[[operations]]\ninclude-path-regex = "{path}"\nparameters = {{ {values} }}\n'
        for path, values in operations
    )


def explore(node, settings, *options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "schemathesis.toml").write_text(settings)
        command = [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            ROOT / "openapi.yaml",
            "--url",
            node.url,
        ]
        command += [
            "--checks",
            ",".join(CHECKS),
            "--request-timeout",
            "20",
            "--max-redirects",
            "0",
            *options,
        ]
        subprocess.run(command, cwd=folder, check=True, env=os.environ | {"NO_PROXY": "127.0.0.1"})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", default="100", help="for each operation")
    examples = ["--max-examples", parser.parse_args().examples]
    with Node("--in-memory") as node:
        explore(node, "", *examples)
        explore(
            node,
            settings_for_real_things(node),
            "--exclude-method",
            "DELETE",
            *examples,
        )
        log = Path(node.log.name).read_text()
    assert "panicked" not in log and "ERROR" not in log, log[-3000:]


if __name__ == "__main__":
    main()
