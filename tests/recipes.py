"""Run the recipes of docs/search.md as they are written, and check what they find."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "benches"))
from harness import BINARY, Node


def main():
    recipes = re.findall(
        r"```(sh|python)\n(.*?)```", (ROOT / "docs/search.md").read_text(), re.DOTALL
    )
    env = os.environ | {"PATH": f"{Path(BINARY).parent}:{os.environ['PATH']}"}
    with Node("--in-memory") as node, tempfile.TemporaryDirectory() as folder:
        Path(folder, "samples").symlink_to(ROOT / "samples")

        def run(language, code):
            program = ["bash", "-euc"] if language == "sh" else [sys.executable, "-c"]
            code = code.replace("localhost:8080", node.url.removeprefix("http://"))
            return subprocess.check_output([*program, code], cwd=folder, env=env, text=True)

        product, pairs, loops = (run(*recipe) for recipe in recipes)
    assert re.fullmatch(r"astronaut-\d.jpg\n", product), product
    assert pairs == "12 pairs verified\n", pairs
    scenes = [re.findall(r"(\w+)-\d.jpg", line) for line in loops.splitlines()]
    assert len(scenes) >= 6 and all(here == there for here, there in scenes), loops
    print("the recipes find what they should")


if __name__ == "__main__":
    main()
