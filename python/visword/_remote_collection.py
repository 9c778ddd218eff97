"""A collection on the service."""

import json
import unicodedata
from collections.abc import Iterator, Mapping
from types import EllipsisType
from typing import Any, Unpack

from ._add_result import AddResult
from ._bodies import Upload, prepare_upload
from ._collection_inputs import (
    PixelBatch,
    Pixels,
    convert_image,
    convert_images,
    convert_named_images,
    detect_pixels,
    emit_empty_array_warnings,
    resolve_omitted_image,
)
from ._http import Service, ServiceError
from ._jobs import run_job
from ._matches import Match, check_query, matches, matches_by_name
from ._options import ReadOptions, SearchOptions, TrainOptions
from ._progress import Progress
from ._remote_vocabulary import RemoteVocabulary
from ._sources import Arrays, Files, Image, Keypoints, Rows, checked_name
from ._warnings import emit_note_warnings, emit_warning


def unpack_search(response: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Returns each query's result, and warns of stored images that could not be searched."""
    emit_note_warnings(response.get("notes", ()))
    return list(response["queries"])


class RemoteCollection:
    """It has the methods of a `Collection`, and the service stores every change.

    Image names travel as query parameters, since a reverse proxy may normalise a path.
    """

    def __init__(self, service: Service, id: str) -> None:
        self._service, self._path = service, f"/collections/{id}"
        self.id = id

    def _has_photos(self) -> bool:
        return self._service.json("GET", self._path).get("photo_size") is not None

    @property
    def vocabulary(self) -> RemoteVocabulary | None:
        words = self._service.json("GET", self._path)["vocab_id"]
        return None if words is None else RemoteVocabulary.open(self._service, words)

    def add(
        self,
        name: str,
        image: Image | EllipsisType = ...,
        keypoints: Keypoints = None,
        *,
        pixels: Pixels = None,
        **options: Unpack[ReadOptions],
    ) -> AddResult:
        image = resolve_omitted_image(image, pixels)
        converted = convert_image(image, keypoints, pixels)
        upload = prepare_upload(converted, {**options, "name": checked_name(name)})
        with detect_pixels(image, converted, self._has_photos):
            result = self._send_images("PUT", "image", upload)
        emit_empty_array_warnings(converted, name)
        return result

    def add_all(
        self,
        images: Rows = None,
        keypoints: Keypoints = None,
        *,
        pixels: PixelBatch = None,
        replace: bool | None = None,
        **options: Unpack[ReadOptions],
    ) -> AddResult:
        converted, replace = convert_named_images(images, keypoints, pixels, replace)
        upload = prepare_upload(converted, {**options, "replace": replace})
        with detect_pixels(images, converted, self._has_photos):
            result = self._send_images("POST", "images", upload)
        emit_empty_array_warnings(converted)
        return result

    def _send_images(self, method: str, route: str, upload: Upload) -> AddResult:
        path = f"{self._path}/{route}"
        response = self._service.send_request(method, path, upload.parameters, upload.body)
        if response.error and response.error.code == "name_collision":
            detail = str(response.error).removesuffix("replace=true")
            response.error.args = (f"{detail}replace=True",)
        result = json.loads(response.get_content())
        emit_note_warnings(result["notes"])
        if method == "PUT":
            counts = {result["outcome"]: 1}
        else:
            # The API's `added` includes the replaced images.
            counts = result | {"added": result["added"] - result["replaced"]}
        added_count = counts.get("added", 0)
        skipped_count = counts.get("skipped", 0)
        if response.may_be_duplicate and skipped_count:
            emit_warning(
                "the request was retried after a 503 and every image is stored, but "
                f"{skipped_count} of those counted as added may have been replaced or skipped"
            )
            added_count += skipped_count
            skipped_count = 0
        return AddResult(
            added=added_count,
            replaced=counts.get("replaced", 0),
            skipped=skipped_count,
            unreadable=upload.unreadable_count,
            other_files=upload.other_file_count,
        )

    def remove(self, name: str) -> None:
        options = {"name": self._find_stored_name(checked_name(name))}
        self._service.delete_resource(f"{self._path}/image", "image_not_found", options)

    def _find_stored_name(self, name: str) -> str:
        """Returns `name`, unless only its NFC or its NFD form is stored."""
        other_forms = {unicodedata.normalize(form, name) for form in ("NFC", "NFD")} - {name}
        if not other_forms or name in self:
            return name
        stored_forms = [form for form in other_forms if form in self]
        return stored_forms[0] if len(stored_forms) == 1 else name

    def retrain(self, *, progress: Progress = False, **options: Unpack[TrainOptions]) -> None:
        run_job(self._service, {"collection": self.id, **options}, None, progress)

    def search(
        self,
        query: Image = None,
        k: int | None = None,
        *,
        keypoints: Keypoints = None,
        pixels: Pixels = None,
        image: str | None = None,
        **options: Unpack[SearchOptions],
    ) -> list[Match]:
        check_query(query, pixels, image)
        if image is None:
            converted = convert_image(query, keypoints, pixels)
            answers = self._send_queries(query, converted, {"k": k, **options})
        else:
            parameters = {"k": k, "image": image, **options}
            answers = unpack_search(self._service.json("GET", f"{self._path}/search", parameters))
        if len(answers) != 1:
            raise ValueError(
                f"{len(answers)} images were given where one is expected; use search_all"
            )
        return matches(answers[0])

    def search_all(
        self,
        queries: Rows = None,
        k: int | None = None,
        *,
        keypoints: Keypoints = None,
        pixels: PixelBatch = None,
        **options: Unpack[SearchOptions],
    ) -> dict[str, list[Match]]:
        converted = convert_images(queries, keypoints, pixels)
        return matches_by_name(self._send_queries(queries, converted, {"k": k, **options}))

    def _send_queries(
        self, argument: Rows, converted: Arrays | Files, options: Mapping[str, object]
    ) -> list[dict[str, Any]]:
        upload = prepare_upload(converted, options)
        path = f"{self._path}/search"
        with detect_pixels(argument, converted, self._has_photos):
            response = self._service.json("POST", path, upload.parameters, upload.body)
        results = unpack_search(response)
        empty_names = [repr(result["name"]) for result in results if not result["rows"]]
        if empty_names and not isinstance(converted, Arrays):
            emit_warning(f"no features were found in {', '.join(empty_names)}, so nothing matches")
        return results

    def pairs(self, k: int | None = None, *, verify: int | None = None) -> list[tuple[str, str]]:
        options = {"k": k, "verify": verify, "format": "json"}
        found = self._service.json("GET", f"{self._path}/pairs", options)
        return [(first, second) for first, second in found["pairs"]]

    def delete(self) -> None:
        self._service.delete_resource(self._path, "collection_not_found")

    def __len__(self) -> int:
        return int(self._service.json("GET", self._path)["images"])

    def __contains__(self, name: object) -> bool:
        try:
            return isinstance(name, str) and bool(
                name and self._service.call("GET", f"{self._path}/image", {"name": name})
            )
        except ServiceError as error:
            if error.code != "image_not_found":
                raise
        return False

    def __iter__(self) -> Iterator[str]:
        after = None
        while True:
            page = self._service.json(
                "GET", f"{self._path}/images", {"limit": 1000, "after": after}
            )
            yield from (image["name"] for image in page["items"])
            if (after := page["next"]) is None:
                return

    def __repr__(self) -> str:
        return f"<RemoteCollection {self.id}>"
