"""What the scripts in this folder share. It also puts the benchmarks' harness within reach."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from harness import BINARY, MIB, NPY, ROOT, Node, load, npy, scan

__all__ = [
    "BINARY",
    "MIB",
    "NPY",
    "ROOT",
    "Launched",
    "Node",
    "load",
    "npy",
    "repeating",
    "run_checks",
    "scan",
    "seconds_until",
    "sift_like",
]


class Launched(Node):
    """A node that is started through another command, such as `prlimit`."""

    def __init__(self, launcher, *flags, **options):
        self.launcher = launcher
        super().__init__(*flags, **options)

    def start(self):
        if self.command[: len(self.launcher)] != self.launcher:
            self.command = self.launcher + self.command
        super().start()


def run_checks(in_turn, together):
    """Runs the checks that the arguments name, or all. Those that mostly wait run beside the rest."""
    checks = {check.__name__: check for check in in_turn + together}
    chosen = [checks[name] for name in sys.argv[1:] or checks]
    with ThreadPoolExecutor(len(together)) as pool:
        waiting = [pool.submit(check) for check in chosen if check in together]
        for check in chosen:
            if check in in_turn:
                check()
    for check in waiting:
        check.result()


def sift_like(rows, seed):
    """The bundled SIFT rows, drawn at random and jittered."""
    random = np.random.default_rng(seed)
    drawn = random.choice(np.load(ROOT / "samples/sift.npy"), rows)
    return np.clip(drawn + random.integers(-20, 21, drawn.shape, np.int16), 0, 255).astype(np.uint8)


def seconds_until(condition, limit):
    started = time.monotonic()
    while not condition():
        assert time.monotonic() - started < limit, f"not within {limit} s"
        time.sleep(0.01)
    return time.monotonic() - started


@contextmanager
def repeating(*tasks):
    """Calls each task over and over on its own thread during the block, and raises their errors."""
    done = threading.Event()

    def repeat(task):
        while not done.is_set():
            task()

    with ThreadPoolExecutor(len(tasks)) as pool:
        loops = [pool.submit(repeat, task) for task in tasks]
        try:
            yield
        finally:
            done.set()
    for loop in loops:
        loop.result()
