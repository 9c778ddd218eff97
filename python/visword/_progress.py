"""The progress of long work, as a bar or as calls of a function."""

import sys
import time
from collections.abc import Callable
from typing import TypeVar

# True draws a bar on stderr. A function is called now and then with the share that is done.
Progress = bool | Callable[[float], object]
Show = Callable[[float], object] | None
T = TypeVar("T")

WIDTH = 30


def watch(progress: Progress, doing: str, work: Callable[[Show], T]) -> T:
    """Runs `work`, which reports to the function that it is given."""
    if not progress:
        return work(None)
    started = time.monotonic()

    def draw(done: float) -> None:
        bar, seconds = "#" * int(done * WIDTH), time.monotonic() - started
        line = f"\r{doing} [{bar:{WIDTH}}] {done:4.0%} {seconds:.1f} s"
        print(line, end="", file=sys.stderr, flush=True)

    show = progress if callable(progress) else draw
    try:
        result = work(show)
        show(1.0)
        return result
    finally:
        if show is draw:
            print(file=sys.stderr)
