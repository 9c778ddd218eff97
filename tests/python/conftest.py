"""The installed package is tested beside the binary that VISWORD_BINARY names."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import visword

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from harness import BINARY, ROOT, Node


@pytest.fixture(scope="session")
def samples():
    return ROOT / "samples"


@pytest.fixture(scope="session")
def sift(samples):
    return np.load(samples / "sift.npy")


@pytest.fixture(scope="session")
def vocabulary(sift):
    return visword.Vocabulary.build(np.array_split(sift, 40), words=300)


@pytest.fixture(scope="session")
def client():
    with Node("--in-memory", "--api-key", "test-key", "--max-upload", "32MiB") as node:
        yield visword.Client(node.url, key="test-key\n")


@pytest.fixture(scope="session")
def command():
    return lambda *arguments: subprocess.check_output([BINARY, *map(str, arguments)], text=True)


@pytest.fixture(params=["here", "on the service"])
def place(request):
    """Makes vocabularies and collections, which must behave alike in both places."""

    class Here:
        build, create_collection = visword.Vocabulary.build, visword.Collection

    return Here if request.param == "here" else request.getfixturevalue("client")
