"""A vocabulary in this process."""

import json
import operator
from contextlib import suppress
from functools import cached_property
from typing import Any, Self, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._encodings import csr, is_dense
from ._files import File, Path
from ._options import (
    BuildOptions,
    EncodeOptions,
    ImportOptions,
    Kind,
    LoadOptions,
    ReadOptions,
    SaveOptions,
    as_json,
    part_reading,
)
from ._progress import Progress, watch
from ._sources import Rows, convert_single_file, source

Array = TypeVar("Array", bound=NDArray[Any])


class Vocabulary:
    """Words, and the index that finds the nearest of them exactly. It never changes.

    `Vocabulary.build` trains words, `Vocabulary.load` reads a file, and `Vocabulary(words)` takes
    words that were made elsewhere. Only a build has `labels`, `stats`, `tree` and `notes`.
    """

    #: The words' sizes, their error and the time of each phase.
    stats: dict[str, Any] | None = None
    #: SciPy's linkage matrix over the training rows. `options["exact"]` says which tree it is.
    tree: NDArray[np.float64] | None = None
    #: What the build skipped, assumed or chose.
    notes: tuple[str, ...] = ()
    _labels: NDArray[np.int32] | tuple[_native.PendingLabels, Any] | None = None

    def __init__(self, words: ArrayLike, **options: Unpack[ImportOptions]) -> None:
        self._native = _native.Vocabulary(source(words), as_json(options))

    @classmethod
    def _of(cls, native: _native.Vocabulary) -> Self:
        vocabulary = cls.__new__(cls)
        vocabulary._native = native
        return vocabulary

    @classmethod
    def build(
        cls,
        rows: Rows,
        *,
        parent: "Vocabulary | None" = None,
        progress: Progress = False,
        **options: Unpack[BuildOptions],
    ) -> Self:
        """Trains words on an array, a list of arrays (one for each image), or paths.

        It takes a job's options. With the `parent` that was built on the same rows, its options are
        the defaults, and its tree is cut again if that serves.
        """
        if not isinstance(parent, Vocabulary | None):
            raise ValueError(f"parent must be a Vocabulary, not {type(parent).__name__}")
        given, (training, reading) = source(rows), part_reading(options)
        earlier = None if parent is None else (parent._native, parent.tree)
        built = watch(
            progress,
            "Building",
            lambda show: _native.build(given, training, reading, earlier, show),
        )
        self, labels = cls._of(built["vocabulary"]), built["labels"]
        self.stats, self.notes = json.loads(built["stats"]), tuple(built["notes"])
        self.tree = None if built["tree"] is None else frozen(built["tree"])
        self._labels = labels if isinstance(labels, np.ndarray) else (labels, given)
        return self

    @classmethod
    def load(cls, file: File, **options: Unpack[LoadOptions]) -> Self:
        """Reads a .visword file, or bare words in any descriptor format."""
        return cls._of(_native.Vocabulary.load(convert_single_file(file), *part_reading(options)))

    def without_build(self) -> Self:
        """The same words, without the labels, the tree and any rows that those keep in memory."""
        return self._of(self._native)

    def save(self, path: Path, **options: Unpack[SaveOptions]) -> None:
        """Writes a .visword file, or the bare words if `format` or the extension names another kind."""
        self._native.save(path, as_json(options))

    @cached_property
    def words(self) -> NDArray[Any]:
        """One a row: float32, or packed bits under Hamming distance."""
        return frozen(self._native.words())

    @property
    def labels(self) -> NDArray[np.int32] | None:
        """Each given row's word. After a large build, the first reading looks them up."""
        labels = self._labels
        if isinstance(labels, tuple):
            pending, rows = labels
            labels = self._labels = pending.look_up(self._native, rows)
        return labels

    @property
    def idf(self) -> NDArray[np.float32] | None:
        """Each word's inverse document frequency, if it was trained on images."""
        return self._native.idf()

    @property
    def options(self) -> dict[str, Any]:
        """Every option, with its default filled in."""
        return dict(json.loads(self._native.options()))

    @cached_property
    def id(self) -> str:
        """A hash of all that decides an encoding, to store beside encodings."""
        return self._native.fingerprint()

    @property
    def dim(self) -> int:
        return self._native.shape()[1]

    def __len__(self) -> int:
        return self._native.shape()[0]

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self)} words, {self.dim} columns, {self.options['metric']}>"

    def nearest(
        self,
        queries: Rows,
        k: int = 1,
        *,
        max_distance: float | None = None,
        within: float | None = None,
        progress: Progress = False,
        **options: Unpack[ReadOptions],
    ) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """Each query's `k` nearest words and their distances, as two (n, k) arrays.

        `k` is cut to the number of words. Where `max_distance` or `within` (a multiple of the nearest
        distance) leaves fewer, a row ends in -1 and infinity.
        """
        if not (options or progress) and max_distance is None and within is None:
            found = self._native.nearest_as_given(queries, k)
            if found:
                return found
        try:
            count = min(max(operator.index(k), 0), len(self))
            limits = (count, number(max_distance), number(within))
        except TypeError:
            raise ValueError(
                "k must be a whole number, and max_distance and within numbers"
            ) from None
        given, reading = source(queries), as_json(options) if options else None
        return watch(
            progress, "Searching", lambda show: self._native.nearest(given, limits, reading, show)
        )

    def encode(
        self,
        images: Rows,
        kind: Kind | None = None,
        *,
        dense: bool = False,
        progress: Progress = False,
        **options: Unpack[EncodeOptions],
    ) -> Any:
        """A row for each image: a SciPy CSR array, or a NumPy array for "vlad" or with `dense`."""
        arguments = (source(images), *part_reading({"kind": kind, **options}))
        if is_dense(kind, dense):
            return watch(progress, "Encoding", lambda it: self._native.encode_dense(*arguments, it))
        return csr(
            *watch(progress, "Encoding", lambda it: self._native.encode_sparse(*arguments, it))
        )

    def evaluate(
        self, rows: Rows, *, progress: Progress = False, **options: Unpack[ReadOptions]
    ) -> dict[str, Any]:
        """The error and the imbalance on rows that it was not trained on."""
        arguments = (source(rows), as_json(options))
        found = watch(progress, "Searching", lambda show: self._native.evaluate(*arguments, show))
        return dict(json.loads(found))

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = {"stats": self.stats, "tree": self.tree, "notes": self.notes}
        # The rows may have changed or gone, and the words are still worth keeping.
        with suppress(ValueError, OSError):
            state["_labels"] = self.labels
        return state | {"file": self._native.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._native = self.load(self.__dict__.pop("file"))._native


def number(limit: float | None) -> float | None:
    return None if limit is None else float(limit)


def frozen(array: Array) -> Array:
    """A change to it would not reach the vocabulary, so it refuses one."""
    array.flags.writeable = False
    return array
