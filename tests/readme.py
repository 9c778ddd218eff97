"""Run the README's first commands as they are written, and check the answers that it shows."""

import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main():
    readme = (ROOT / "README.md").read_text()
    start, lookup, local, photos = re.findall(r"```sh\n(.*?)```", readme, re.DOTALL)[:4]
    serve, test = (line.partition("#")[0].split() for line in start.splitlines())
    assert " ".join(test) in (ROOT / ".ci/run").read_text().splitlines()
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"VISWORD_DATA_DIR": f"{folder}/data"}
        server = subprocess.Popen(serve, cwd=ROOT, env=env)
        try:
            while subprocess.call(["curl", "-sf", "-o", os.devnull, "localhost:8080/readyz"]):
                assert server.poll() is None
                time.sleep(0.2)
            said = subprocess.check_output(["bash", "-euc", lookup], cwd=ROOT, text=True)
        finally:
            server.terminate()
        assert server.wait() == 0
        shown = re.findall(r"```json\n(.*?)```", readme, re.DOTALL)[0]
        assert json.loads(said) == json.loads(shown), said

        Path(folder, "samples").symlink_to(ROOT / "samples")
        env["PATH"] = f"{ROOT / 'target/release'}:{env['PATH']}"
        commands = re.sub(r"^cargo install.*\n", "", local)
        said = subprocess.check_output(["bash", "-euc", commands], cwd=folder, env=env, text=True)
        assert json.loads(said)["words"] == [[json.loads(shown)["matches"][0]["word"]]], said
        said = subprocess.check_output(["bash", "-euc", photos], cwd=folder, env=env, text=True)
        [found] = json.loads(said)["queries"][0]["matches"]
        assert found["image"].startswith("astronaut") and found["verified"], said
    print("the README's commands give the answers that it shows")


if __name__ == "__main__":
    main()
