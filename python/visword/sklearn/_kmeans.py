"""k-means, started from the tree."""

import warnings
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import euclidean_distances
from sklearn.utils.validation import check_array, check_is_fitted

from .._vocabulary import Vocabulary
from ._common import check_count, checked_rows, limit_passes, seed_of


class CenterIndex(NamedTuple):
    """The nearest-centre index for one value of `cluster_centers_`."""

    #: A copy of the centres, to detect that the attribute has changed.
    centers: NDArray[Any]
    #: Subtracted from the centres and the rows, since float32 loses small differences far from 0.
    offset: NDArray[np.float64] | None
    vocabulary: Vocabulary

    def assign_rows(self, centered: NDArray[Any]) -> tuple[NDArray[np.int32], float]:
        """Returns the labels and the inertia of rows from which `offset` has been subtracted."""
        words, distances = self.vocabulary.nearest(centered)
        return words[:, 0], float(np.square(distances, dtype=np.float64).sum())


def subtract_offset(rows: NDArray[Any], offset: NDArray[np.float64] | None) -> NDArray[Any]:
    if offset is None:
        return rows
    centered = np.empty(rows.shape, np.float32)
    np.subtract(rows, offset, out=centered)
    return centered


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """The words of a default build, as cluster centres.

    `max_iter` bounds the refining passes, and `random_state` seeds any sample. The tree replaces the
    random starts, so `init`, `n_init`, `tol`, `copy_x` and `algorithm` are accepted and change nothing.
    """

    _index: CenterIndex | None = None

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: str = "k-means++",
        n_init: int | str = "auto",
        max_iter: int | None = None,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        if not isinstance(self.init, str):
            raise ValueError("visword starts from its tree, and cannot take centres as init")
        rows = checked_rows(self, X)
        count = check_count(self.n_clusters, len(rows))
        offset = rows.mean(axis=0) if rows.dtype == np.float64 else None
        centred = subtract_offset(rows, offset)
        try:
            built = self._build(centred, count)
        except ValueError:
            if (distinct := len(np.unique(centred, axis=0))) >= count:
                raise
            message = (
                f"Number of distinct clusters ({distinct}) found smaller than n_clusters ({count})."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
            built = self._build(centred, distinct)
        centres = np.resize(built.words, (count, built.dim))
        self.cluster_centers_ = centres if offset is None else centres + offset
        # A build would keep the rows, for labels that are looked up below anyway.
        self._index = CenterIndex(self.cluster_centers_.copy(), offset, built.without_build())
        self.n_iter_ = (built.stats or {})["passes"]
        self.labels_, self.inertia_ = self._index.assign_rows(centred)
        return self

    def _build(self, rows: NDArray[Any], count: int) -> Vocabulary:
        return Vocabulary.build(
            rows,
            words=count,
            metric="l2",
            refine=limit_passes(self.max_iter),
            seed=seed_of(self.random_state),
            progress=bool(self.verbose),
        )

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _update_index(self) -> CenterIndex:
        """Returns the index of `cluster_centers_`, which is rebuilt if the caller has changed them."""
        index = self._index
        if index is None or not np.array_equal(index.centers, self.cluster_centers_):
            centers = check_array(self.cluster_centers_, copy=True, input_name="cluster_centers_")
            offset = centers.mean(axis=0, dtype=np.float64)
            vocabulary = Vocabulary(subtract_offset(centers, offset), metric="l2", normalize="none")
            index = self._index = CenterIndex(centers, offset, vocabulary)
        return index

    def _checked(self, X: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        return checked_rows(self, X, reset=False)

    def _assign_rows(self, X: ArrayLike) -> tuple[NDArray[np.int32], float]:
        rows = self._checked(X)
        index = self._update_index()
        return index.assign_rows(subtract_offset(rows, index.offset))

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        return self._assign_rows(X)[0]

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the sum of the rows' squared distances from their nearest centres."""
        return -self._assign_rows(X)[1]

    def transform(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's distance from every centre."""
        rows = self._checked(X)
        index = self._update_index()
        offset = 0 if index.offset is None else index.offset
        distances = euclidean_distances(rows - offset, index.centers - offset)
        return np.asarray(distances, np.float32 if rows.dtype == np.float32 else np.float64)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
