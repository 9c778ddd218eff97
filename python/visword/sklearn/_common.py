"""What the estimators share."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

# The largest `refine` that a build accepts.
MAX_PASSES = 1000


def checked_rows(estimator: Any, X: ArrayLike, **checks: Any) -> NDArray[Any]:
    """Sparse rows, such as a `BagOfWords` gives, are made dense."""
    # Rows of these types are passed on as they are, and any others as the first.
    types = [np.float64, np.float32, np.uint8]
    rows = validate_data(estimator, X, accept_sparse="csr", dtype=types, order="C", **checks)
    return np.asarray(rows.toarray() if issparse(rows) else rows)


def seed_of(random_state: Any) -> int | None:
    """None stays None, which is the same seed every time."""
    if random_state is None:
        return None
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(1 << 31))


def limit_passes(max_iter: int | None) -> int | None:
    """Returns the `refine` option for `max_iter`, which is only an upper bound in scikit-learn."""
    return min(max_iter, MAX_PASSES) if isinstance(max_iter, Integral) else max_iter


def check_count(n_clusters: object, n_samples: int) -> int:
    if not isinstance(n_clusters, Integral) or int(n_clusters) < 1:
        raise ValueError(f"n_clusters must be a whole number from 1 on, not {n_clusters!r}")
    if n_samples < int(n_clusters):
        raise ValueError(f"n_samples={n_samples} should be >= n_clusters={n_clusters}")
    return int(n_clusters)
