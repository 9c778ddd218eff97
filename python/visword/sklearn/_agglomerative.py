"""Agglomerative clustering in linear memory."""

import heapq
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_memory

from .. import _native
from .._linkage import linkage
from ._common import check_count, checked_rows


class AgglomerativeClustering(ClusterMixin, BaseEstimator):
    """scikit-learn's clusters, for the linkages and metrics of `visword.linkage`.

    The whole tree and its distances are always computed. `connectivity` must be None.
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: str = "euclidean",
        memory: Any = None,
        connectivity: None = None,
        compute_full_tree: bool | str = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        if self.connectivity is not None:
            raise ValueError("visword cannot constrain a tree; leave connectivity out")
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError(
                "Exactly one of n_clusters and distance_threshold has to be set, and the other None"
            )
        if self.distance_threshold is not None and not self.distance_threshold >= 0:
            raise ValueError(f"distance_threshold must be 0 or more, not {self.distance_threshold}")
        rows = checked_rows(self, X, ensure_min_samples=2)
        if self.n_clusters is not None:
            self.n_clusters_ = check_count(self.n_clusters, len(rows))
        metric = "euclidean" if self.metric == "l2" else self.metric
        tree = check_memory(self.memory).cache(linkage)(rows, self.linkage, metric)
        self.children_, self.distances_ = tree[:, :2].astype(np.intp), tree[:, 2].copy()
        self.n_leaves_, self.n_connected_components_ = len(rows), 1
        if self.distance_threshold is not None:
            self.n_clusters_ = int(np.count_nonzero(self.distances_ >= self.distance_threshold)) + 1
        clusters = _native.cut(tree, len(rows) - self.n_clusters_)
        self.labels_ = np.argsort(clusters[heap_order(self.children_, self.n_clusters_)])[clusters]
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def heap_order(children: NDArray[np.intp], count: int) -> list[int]:
    """A row of each of the top `count` clusters, in the order in which scikit-learn numbers them.

    That is their order in a heap of nodes, highest first, whose top is split until there are enough.
    """
    leaves = len(children) + 1
    heap = [2 - 2 * leaves]
    for low, high in children[::-1][: count - 1].tolist():
        heapq.heappush(heap, -low)
        heapq.heappushpop(heap, -high)
    row_below = list(range(leaves))
    for low in children[:, 0].tolist():
        row_below.append(row_below[low])
    return [row_below[-node] for node in heap]
