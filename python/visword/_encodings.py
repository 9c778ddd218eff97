"""The forms in which encodings are returned."""

from typing import Any

from numpy.typing import NDArray


def is_dense(kind: str | None, dense: bool) -> bool:
    return dense or kind == "vlad"


def csr(weights: NDArray[Any], words: NDArray[Any], starts: NDArray[Any], shape: Any) -> Any:
    try:
        from scipy.sparse import csr_array
    except ImportError as error:
        raise ImportError("sparse vectors need SciPy; install it, or pass dense=True") from error
    # Most of scikit-learn takes only 32-bit indices.
    starts = starts.astype(words.dtype) if len(words) < 1 << 31 else starts
    return csr_array((weights, words, starts), shape=tuple(shape))
