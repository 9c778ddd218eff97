"""Time visword beside its peers, on two threads and in one run, and print the ratios."""

import argparse
import importlib
import os
import re
import sys
from pathlib import Path

THREADS = "2"
SECTIONS = {
    "partitioned": "defaults.many_words",
    "few-words": "defaults.few_words",
    "few-words-fastest": "defaults.few_words_fastest_peer",
    "wide": "defaults.wide_rows",
    "quality": "defaults.quality",
    "threads": "defaults.serial_share",
    "ten-million": "defaults.ten_million",
    "tree": "exact.tree",
    "words": "exact.words",
    "million": "exact.million",
    "shapes": "shapes.hard_shapes",
    "widths": "shapes.widths",
    "memory": "shapes.memory",
    "paper": "paper.table_one",
    "lookups": "lookups.sift",
    "poses": "lookups.poses",
    "other-lookups": "lookups.others",
    "sizes": "lookups.sizes",
    "work": "lookups.work",
    "python": "python.beside_faiss",
    "python-overhead": "python.beside_rust",
    "serving": "serving.single_queries",
    "baseline": "baseline.compare",
}


def choose_kernels(avx2: bool) -> None:
    """The OpenBLAS in faiss's wheel does not recognise recent CPUs, so it is told before it loads."""
    cpu = Path("/proc/cpuinfo").read_text()
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    if "avx2" in cpu:
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX" if "avx512f" in cpu and not avx2 else "Haswell"
    if avx2:
        os.environ.update(VISWORD_KERNELS="avx2", FAISS_OPT_LEVEL="avx2", FAISS_SIMD_LEVEL="AVX2")
    for variable in ("OMP_NUM_THREADS", "RAYON_NUM_THREADS", "VISWORD_THREADS"):
        os.environ[variable] = THREADS
    print(*re.findall(r"model name\s*: (.*)", cpu)[:1], "(held to AVX2)" if avx2 else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    parser.add_argument("sections", nargs="*", help=f"some of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--avx2", action="store_true", help="hold visword and faiss to AVX2")
    parser.add_argument("--baseline", type=Path, help="a binary of 0.1.0, for that section")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    if "baseline" in arguments.sections and not arguments.baseline:
        parser.error("the baseline section needs --baseline")
    choose_kernels(arguments.avx2)
    from suite.common import Bench

    bench = Bench(arguments.data, arguments.avx2, arguments.baseline)
    for name in arguments.sections or [
        name for name in SECTIONS if name != "baseline" or bench.baseline
    ]:
        print(f"\n## {name}", flush=True)
        module, function = SECTIONS[name].split(".")
        getattr(importlib.import_module(f"suite.{module}"), function)(bench)
    sys.exit(f"\n{bench.misses} targets missed" if bench.misses else 0)


if __name__ == "__main__":
    main()
