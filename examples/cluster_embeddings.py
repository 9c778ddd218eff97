"""Group embeddings by the exact tree of their cosine distances, where SciPy would run out of memory."""

import argparse
import time

import numpy as np
import numpy.typing as npt
import visword
from scipy.cluster.hierarchy import fcluster


def made_up(count: int, topics: int = 500, dim: int = 384) -> npt.NDArray[np.float32]:
    """Rows around some topics, whose variance falls off along the axes as that of embeddings does."""
    random = np.random.default_rng(0)
    centres = random.standard_normal((topics, dim), np.float32)
    noise = random.standard_normal((count, dim), np.float32)
    rows = centres[random.integers(topics, size=count)] + 0.5 * noise
    return np.asarray(rows / np.sqrt(np.arange(1, dim + 1, dtype=np.float32)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="a .npy file; default: 100,000 made-up rows")
    parser.add_argument(
        "--distance", type=float, default=0.35, help="the mean 1 - cos at which to cut"
    )
    arguments = parser.parse_args()
    rows = np.load(arguments.file) if arguments.file else made_up(100_000)

    started = time.perf_counter()
    tree = visword.linkage(rows, method="average", metric="cosine", progress=True)
    sizes = np.bincount(fcluster(tree, arguments.distance, "distance"))[1:]
    print(
        f"{len(sizes):,} groups of {sizes.min():,} to {sizes.max():,} rows, in {time.perf_counter() - started:.1f} s"
    )
    print(f"SciPy's distances alone would take {len(rows) * (len(rows) - 1) * 4 / 1e9:.3g} GB")


if __name__ == "__main__":
    main()
