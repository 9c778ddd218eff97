"""Measure image search beside COLMAP, on two threads and in one run."""

import argparse
import importlib
import sys
from pathlib import Path

from run import choose_kernels

SECTIONS = {
    "recall": "quality.recall",
    "verified": "quality.verified",
    "overlays": "overlays.measure_overlays",
    "copies": "overlays.measure_copies",
    "drone": "quality.drone",
    "pairs": "speed.pairs",
    "scale": "speed.scale",
    "extraction": "photos.extraction",
    "photo-recall": "photos.recall",
    "photo-pairs": "photos.folder_to_pairs",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="the sets; features are kept there too")
    parser.add_argument("sections", nargs="*", help=f"some of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--avx2", action="store_true", help="hold visword to AVX2")
    parser.add_argument("--alone", action="store_true", help="leave COLMAP out, which is slow")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    choose_kernels(arguments.avx2)
    from suite.common import Bench

    bench = Bench(arguments.photos, arguments.avx2, None)
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}", flush=True)
        module, function = SECTIONS[name].split(".")
        run = getattr(importlib.import_module(f"finding.{module}"), function)
        run(bench, with_peer=not arguments.alone)
    sys.exit(f"\n{bench.misses} targets missed" if bench.misses else 0)


if __name__ == "__main__":
    main()
