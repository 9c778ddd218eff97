"""Table 1 of the fast-RNN paper: how many fewer distances (S) and seconds (St) than plain RNN."""

import numpy as np
from harness import Json, Node, npy

from suite.common import Bench, floats, leading_axes, service

# For each data set: t, epsilon, and for each n the paper's S and St.
PAPER = {
    "SIFT": (0.9, 0.05, {100: (1.46, 1.61), 1000: (1.61, 1.77), 10_000: (1.67, 1.71)}),
    "PCA-SIFT": (0.6, 0.1, {100: (2.34, 2.20), 1000: (3.13, 3.78), 10_000: (4.24, 4.71)}),
    "SURF-16": (0.6, 0.05, {100: (2.71, 2.0), 1000: (3.98, 3.67), 10_000: (4.12, 3.91)}),
    "SURF-64": (0.6, 0.05, {100: (1.83, 1.74), 1000: (1.99, 2.0), 10_000: (2.09, 2.02)}),
    "NORM-3": (0.4, 0.1, {100: (2.96, 1.95), 1000: (3.15, 3.41), 50_000: (4.15, 5.91)}),
}


def cost(node: Node, options: str, body: bytes, runs: int) -> tuple[float, float]:
    def stats() -> Json:
        return dict(node.get(f"/vocab/{node.build(options, body)}").json()["stats"])

    best = min((stats() for _ in range(runs)), key=lambda found: found["seconds"]["clustering"])
    return best["distances_computed"], best["seconds"]["clustering"]


def table_one(bench: Bench) -> None:
    sift = floats(bench.rows("sift-100k")[:10_000])
    unit = sift / np.linalg.norm(sift, axis=1)[:, None]
    # Leading principal axes of unit SIFT stand in for the descriptors that the paper used.
    data = {
        "SIFT": unit,
        "PCA-SIFT": leading_axes(unit, 36),
        "SURF-16": leading_axes(unit, 16),
        "SURF-64": leading_axes(unit, 64),
        "NORM-3": floats(np.random.default_rng(0).standard_normal((50_000, 3))),
    }
    print("| Data | n | Paper S, St | `sliced-chain` S, St | `fast-rnn` S, St |")
    with service() as node:
        for name, (threshold, epsilon, published) in PAPER.items():
            for count, paper in published.items():
                body, runs = npy(data[name][:count]), 5 if count <= 1000 else 1
                algorithms = ("plain-chain", f"sliced-chain&epsilon={epsilon}", "fast-rnn")
                costs = [
                    cost(node, f"threshold={threshold}&algorithm={a}", body, runs)
                    for a in algorithms
                ]
                sliced, default = np.array(costs[0]) / np.array(costs[1:])
                cells = (f"{s:,.2f}, {st:,.2f}" for s, st in (paper, sliced, default))
                print(f"| {name} | {count:,} | {' | '.join(cells)} |", flush=True)
            bench.at_least(
                f"{name}: the default over the paper, the lesser of S and St",
                min(default / paper),
                2,
            )
    bench.at_least("NORM-3: S of sliced-chain", sliced[0], paper[0])
