"""SciPy's `linkage`, for the methods and metrics that means and variances can give."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._progress import Progress, watch
from ._sources import as_array, matrix

CRITERIA = {
    ("ward", "euclidean"): "ward",
    ("average", "sqeuclidean"): "average",
    ("average", "cosine"): "cosine",
    ("average", "hamming"): "bits",
}
# For some other metrics, the one that ranks pairs most alike.
NEAREST_METRICS = {"correlation": "cosine", "jaccard": "hamming", "dice": "hamming"}
# More categories than this in a column are measurements, to which this metric was given by mistake.
MAX_CATEGORIES = 256


def linkage(
    X: ArrayLike, method: str = "ward", metric: str = "euclidean", *, progress: Progress = False
) -> NDArray[np.float64]:
    """The matrix of `scipy.cluster.hierarchy.linkage(X, method, metric)`, in linear memory.

    `method` is "ward", or "average" with the `metric` "sqeuclidean", "cosine" or "hamming". As in
    SciPy, "hamming" is the share of columns that differ, so unpack bits with `numpy.unpackbits`.
    """
    criterion = criterion_of(method, metric)
    values = as_array(X)
    if values.ndim != 2:
        raise ValueError(
            f"X has shape {values.shape}; give the rows themselves, and not their condensed distances"
        )
    if len(values) < 2:
        raise ValueError(f"a tree needs at least 2 rows, and X has {len(values)}")
    rows, differences = as_bits(values) if metric == "hamming" else (matrix(values), 1)
    tree = watch(progress, "Clustering", lambda show: _native.linkage(rows, criterion, show))
    if metric == "sqeuclidean":
        tree[:, 2] **= 2
    elif metric == "hamming":
        tree[:, 2] /= differences * values.shape[1]
    return tree


def criterion_of(method: object, metric: object) -> str:
    if isinstance(method, str) and isinstance(metric, str) and (method, metric) in CRITERIA:
        return CRITERIA[method, metric]
    if method in ("centroid", "median", "complete") and metric in ("euclidean", "sqeuclidean"):
        nearest = "method='ward', metric='euclidean'"
    else:
        own = metric if metric in ("cosine", "hamming") else "sqeuclidean"
        nearest = f"method='average', metric={NEAREST_METRICS.get(str(metric), own)!r}"
    raise ValueError(
        f"visword cannot compute method={method!r} with metric={metric!r} as SciPy does; "
        f"the nearest that it can is {nearest}"
    )


def as_bits(categories: NDArray[Any]) -> tuple[NDArray[np.uint8], int]:
    """Columns of 0 and 1, and how many of them differ for each of the given columns that does."""
    values = matrix(categories)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise ValueError(f"the value at row {row}, column {column} is not finite")
    is_high = values == values.max(axis=0)
    if (is_high | (values == values.min(axis=0))).all():
        return is_high.view(np.uint8), 1
    distinct = [np.unique(column) for column in values.T]
    if (most := max(map(len, distinct))) > MAX_CATEGORIES:
        raise ValueError(
            f"a column has {most} values, and metric='hamming' takes at most {MAX_CATEGORIES}; "
            "the nearest for measurements is metric='sqeuclidean'"
        )
    one_hot = [column[:, None] == own for column, own in zip(values.T, distinct, strict=True)]
    return matrix(np.hstack(one_hot)), 2
