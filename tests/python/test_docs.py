"""The manual's Python and the examples, run as they are written."""

import re
import subprocess
import sys

import pytest
from harness import ROOT, Node


def run(*arguments, cwd=ROOT):
    return subprocess.check_output([sys.executable, *arguments], cwd=cwd, text=True)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_a_page_runs_and_is_well_typed(page, samples, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    (tmp_path / "samples").symlink_to(samples)
    with Node("--in-memory") as node:
        (tmp_path / "page.py").write_text(
            "".join(blocks).replace("http://localhost:8080", node.url)
        )
        run("page.py", cwd=tmp_path)
    run("-m", "mypy", "--strict", "--ignore-missing-imports", "page.py", cwd=tmp_path)


def test_similar_photos_are_those_of_the_same_scene(samples):
    with Node("--in-memory") as node:
        here, there = (
            run("examples/similar_photos.py", samples / "photos", *flags)
            for flags in ([], ["--url", node.url])
        )
    scenes = [re.findall(r"(\w+)-\d.jpg", line) for line in here.splitlines()]
    assert here == there and len(scenes) == 12
    assert all(len(found) > 1 and len(set(found)) == 1 for found in scenes)


def test_the_embeddings_fall_into_about_their_500_topics():
    groups = int(run("examples/cluster_embeddings.py").split()[0].replace(",", ""))
    assert 450 <= groups <= 700
