"""A vocabulary on the service."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from ._bodies import load, load_values, prepare_upload
from ._encodings import csr, is_dense
from ._files import Path
from ._http import Service, ServiceError, is_path_safe
from ._options import EncodeOptions, Kind, ReadOptions, SaveOptions
from ._sources import Rows, source
from ._vocabulary import Vocabulary

MATCH = np.dtype([("word", "<i4"), ("distance", "<f4")])


class RemoteVocabulary:
    """It has the methods of a `Vocabulary`. It keeps to its `id`, even if an alias moves."""

    def __init__(self, service: Service, description: dict[str, Any]) -> None:
        self._service, self._path = service, f"/vocab/{description['id']}"
        self._count: int = description["words"]
        self.id: str = description["id"]
        self.dim: int = description["dim"]
        self.options: dict[str, Any] = description["options"]
        self.stats: dict[str, Any] | None = description["stats"]
        self.notes: tuple[str, ...] = tuple(description["input"]["notes"])

    @classmethod
    def open(cls, service: Service, name: str) -> Self:
        if not is_path_safe(name):
            name = service.json("GET", "/alias", {"name": name})["vocab_id"]
        return cls(service, service.json("GET", f"/vocab/{name}"))

    def _array(self, name: str) -> Any:
        """One of its arrays, or None if it has no such thing."""
        try:
            return load(self._service.call("GET", f"{self._path}/{name}"))
        except ServiceError as error:
            if error.status != 409:
                raise
        return None

    @cached_property
    def words(self) -> NDArray[Any]:
        return np.asarray(self._array("words"))

    @cached_property
    def labels(self) -> NDArray[np.int32] | None:
        labels: NDArray[np.int32] | None = self._array("labels")
        return labels

    @cached_property
    def tree(self) -> NDArray[np.float64] | None:
        tree: NDArray[np.float64] | None = self._array("tree")
        return tree

    @cached_property
    def idf(self) -> NDArray[np.float32] | None:
        idf: NDArray[np.float32] | None = self._array("idf")
        return idf

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<RemoteVocabulary {self.id} of {len(self)} words, {self.dim} columns>"

    def nearest(
        self,
        queries: Rows,
        k: int = 1,
        *,
        max_distance: float | None = None,
        within: float | None = None,
        **options: Unpack[ReadOptions],
    ) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        limits = {"k": k, "max_distance": max_distance, "within": within}
        # Infinity is no limit, and no option can be infinite.
        limits = {name: limit for name, limit in limits.items() if limit != np.inf}
        answer = self._post("nearest.npy", queries, {**limits, **options})
        found = load_values(answer, MATCH, min(int(k), len(self)))
        return found["word"].copy(), found["distance"].copy()

    def encode(
        self,
        images: Rows,
        kind: Kind | None = None,
        *,
        dense: bool = False,
        **options: Unpack[EncodeOptions],
    ) -> Any:
        if is_dense(kind, dense):
            return load(self._post("encode.npy", images, {"kind": kind, **options}))
        found = load(self._post("encode.npz", images, {"kind": kind, **options}))
        return csr(found["data"], found["indices"], found["indptr"], found["shape"])

    def evaluate(self, rows: Rows, **options: Unpack[ReadOptions]) -> dict[str, Any]:
        return dict(json.loads(self._post("evaluate", rows, options)))

    def _post(self, route: str, rows: Rows, options: Mapping[str, object]) -> bytes:
        upload = prepare_upload(source(rows), options)
        return self._service.call("POST", f"{self._path}/{route}", upload.parameters, upload.body)

    def download(self) -> Vocabulary:
        """The same vocabulary in this process."""
        return Vocabulary.load(
            self._service.call("GET", f"{self._path}/words", {"format": "visword"})
        )

    def save(self, path: Path, **options: Unpack[SaveOptions]) -> None:
        self.download().save(path, **options)

    def alias(self, name: str) -> None:
        """Makes `name` stand for this vocabulary."""
        self._service.call("PUT", "/alias", {"name": name, "vocab": self.id})

    def delete(self) -> None:
        self._service.delete_resource(self._path, "vocabulary_not_found")
