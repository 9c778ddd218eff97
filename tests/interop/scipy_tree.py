"""Compare /tree and the cuts with SciPy's, on real RootSIFT rows."""

import sys
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import dendrogram, fcluster, is_valid_linkage, linkage
from scipy.spatial.distance import pdist

sys.path.append(str(Path(__file__).resolve().parents[2] / "benches"))
from harness import ROOT, Node, load, npy, rootsift


def assert_same_partition(ours, theirs):
    assert len(set(ours)) == len(set(theirs)) == len(set(zip(ours, theirs, strict=True)))


def check_cosine(node, rows):
    theirs = linkage(rows.astype(np.float64), "average", "cosine")
    vocabulary = node.build("metric=cosine&threshold=0.2", npy(rows))
    ours = load(node.get(f"/vocab/{vocabulary}/tree"))
    np.testing.assert_array_equal(ours[:, [0, 1, 3]], theirs[:, [0, 1, 3]])
    np.testing.assert_allclose(ours[:, 2], theirs[:, 2], rtol=1e-9)
    labels = load(node.get(f"/vocab/{vocabulary}/labels"))
    assert_same_partition(labels, fcluster(theirs, 0.2, "distance"))
    words = load(node.get(f"/vocab/{vocabulary}/words"))
    np.testing.assert_allclose(np.linalg.norm(words, axis=1), 1, rtol=1e-6)


def main():
    sift = np.load(ROOT / "samples/sift.npy")
    rows = rootsift(np.unique(sift, axis=0))
    rows = np.random.default_rng(0).permutation(rows)
    average = linkage(pdist(rows.astype(np.float64), "sqeuclidean"), "average")
    average[:, 2] **= 0.5
    expected = {"average": average, "ward": linkage(rows.astype(np.float64), "ward")}
    with Node("--in-memory") as node:
        for name, theirs in expected.items():
            for algorithm in ("fast-rnn", "sliced-chain", "plain-chain"):
                options = f"linkage={name}&algorithm={algorithm}&words=300&cut=height"
                vocabulary = node.build(options, npy(rows))
                ours = load(node.get(f"/vocab/{vocabulary}/tree"))
                assert is_valid_linkage(ours, throw=True)
                np.testing.assert_array_equal(ours[:, [0, 1, 3]], theirs[:, [0, 1, 3]])
                np.testing.assert_allclose(ours[:, 2], theirs[:, 2], rtol=1e-10)
                labels = load(node.get(f"/vocab/{vocabulary}/labels"))
                assert_same_partition(labels, fcluster(theirs, 300, "maxclust"))
            assert len(dendrogram(ours, 20, "lastp", no_plot=True)["leaves"]) == 20
            cut = node.build(f"linkage={name}&threshold=0.55", npy(rows))
            labels = load(node.get(f"/vocab/{cut}/labels"))
            assert_same_partition(labels, fcluster(theirs, 0.55, "distance"))
        check_cosine(node, np.random.default_rng(0).permutation(np.unique(sift, axis=0)))
    print(f"the trees of {len(rows)} rows are SciPy's")


if __name__ == "__main__":
    main()
