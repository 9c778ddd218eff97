"""The service, from Python."""

import os
from typing import Unpack

from ._bodies import of_parts, prepare_upload
from ._http import Service, ServiceError, is_path_safe
from ._jobs import run_job
from ._options import BuildOptions, RemoteCollectionOptions
from ._progress import Progress
from ._remote_collection import RemoteCollection
from ._remote_vocabulary import RemoteVocabulary
from ._sources import Rows, source
from ._vocabulary import Vocabulary
from ._warnings import emit_note_warnings


class Client:
    """Builds, opens and searches what a service holds. Threads and forked children can share it.

    A refusal raises a `ServiceError`, which for bad input is also a `ValueError`. `timeout` bounds
    each wait on the network, in seconds.
    """

    def __init__(self, url: str, key: str | None = None, *, timeout: float | None = 600) -> None:
        self._service = Service(url, key, timeout)

    def build(
        self,
        rows: Rows = None,
        *,
        parent: RemoteVocabulary | None = None,
        dataset: str | None = None,
        name: str | None = None,
        progress: Progress = False,
        **options: Unpack[BuildOptions],
    ) -> RemoteVocabulary:
        """As `Vocabulary.build`. A `parent` or a `dataset` has its rows on the service already."""
        given = source(rows)
        if name is None and isinstance(given, list) and len(given) == 1:
            # Its extension tells apart formats with the same layout.
            name = os.path.basename(given[0])
        stored = {"from": None if parent is None else parent.id, "dataset": dataset}
        parameters = {"name": name, **stored, **options}
        if any(stored.values()) and rows is None:
            return self.vocabulary(run_job(self._service, parameters, None, progress)["vocab_id"])
        upload = prepare_upload(given, parameters, as_images=False)
        job = run_job(self._service, upload.parameters, upload.body, progress)
        vocabulary = self.vocabulary(job["vocab_id"])
        emit_note_warnings(vocabulary.notes)
        vocabulary.notes += upload.notes
        return vocabulary

    def vocabulary(self, name: str) -> RemoteVocabulary:
        """The one with this id, or that this alias stands for now."""
        return RemoteVocabulary.open(self._service, name)

    def upload(self, vocabulary: Vocabulary, *, name: str | None = None) -> RemoteVocabulary:
        body = of_parts([vocabulary._native.to_bytes()])
        description = self._service.create_resource("/vocab", {"name": name}, body)
        return RemoteVocabulary(self._service, description)

    def collection(self, id: str) -> RemoteCollection:
        if not is_path_safe(id):
            raise ServiceError(f"{id!r} is not a collection's id", "collection_not_found", 404)
        return RemoteCollection(
            self._service, self._service.json("GET", f"/collections/{id}")["id"]
        )

    def create_collection(
        self, vocabulary: RemoteVocabulary | None = None, **options: Unpack[RemoteCollectionOptions]
    ) -> RemoteCollection:
        """As `Collection(vocabulary)`."""
        parameters = {"vocab": None if vocabulary is None else vocabulary.id, **options}
        return RemoteCollection(
            self._service, self._service.create_resource("/collections", parameters)["id"]
        )

    def __repr__(self) -> str:
        return f"Client({self._service.url!r})"
