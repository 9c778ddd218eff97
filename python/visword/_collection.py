"""A collection of images in this process."""

import json
from collections.abc import Iterator
from types import EllipsisType
from typing import Self, Unpack

from . import _native
from ._add_result import AddResult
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
from ._files import File, Path
from ._matches import Match, check_query, matches, matches_by_name
from ._options import (
    CollectionOptions,
    ReadOptions,
    SearchOptions,
    TrainOptions,
    as_json,
    part_reading,
)
from ._progress import Progress, watch
from ._sources import Image, Keypoints, Rows, checked_name, convert_single_file
from ._vocabulary import Vocabulary


class Collection:
    """Named images that can be searched. A change that fails changes nothing.

    Without a `vocabulary` it trains its own words, with a job's `options`, and again as it grows.
    """

    def __init__(
        self, vocabulary: Vocabulary | None = None, **options: Unpack[CollectionOptions]
    ) -> None:
        if not isinstance(vocabulary, Vocabulary | None):
            raise ValueError("a collection starts from a Vocabulary or from nothing; see also load")
        words = None if vocabulary is None else vocabulary._native
        self._native = _native.Collection(words, *part_reading(options))

    @classmethod
    def load(cls, file: File) -> Self:
        """Reads a .vwindex file."""
        collection = cls.__new__(cls)
        collection.__setstate__(file)
        return collection

    def save(self, path: Path) -> None:
        """Writes a .vwindex file."""
        self._native.save(path)

    @property
    def vocabulary(self) -> Vocabulary | None:
        """Its present words. One that trains its own has none until it has rows."""
        words = self._native.vocabulary()
        return None if words is None else Vocabulary._of(words)

    def add(
        self,
        name: str,
        image: Image | EllipsisType = ...,
        keypoints: Keypoints = None,
        *,
        pixels: Pixels = None,
        **options: Unpack[ReadOptions],
    ) -> AddResult:
        """Adds or replaces a photo, its `pixels`, a descriptor file, or descriptors with `keypoints`."""
        image = resolve_omitted_image(image, pixels)
        converted = convert_image(image, keypoints, pixels)
        name = checked_name(name)
        if isinstance(converted, bytes):
            # Errors and warnings then name the image.
            converted = {name: converted}
        with detect_pixels(image, converted, self._native.has_photos):
            counts = self._native.add(name, converted, True, as_json(options), None)
        emit_empty_array_warnings(converted, name)
        return AddResult(**counts)

    def add_all(
        self,
        images: Rows = None,
        keypoints: Keypoints = None,
        *,
        pixels: PixelBatch = None,
        replace: bool | None = None,
        progress: Progress = False,
        **options: Unpack[ReadOptions],
    ) -> AddResult:
        """Adds a directory, an iterable of files, a file that names its images, or a mapping by name.

        If a name holds other content, `replace` decides between replacing it and a ValueError that
        lists all such names. By default only a mapping replaces, since its names are explicit.
        """
        converted, replace = convert_named_images(images, keypoints, pixels, replace)
        arguments = (None, converted, replace, as_json(options))
        with detect_pixels(images, converted, self._native.has_photos):
            counts = watch(progress, "Indexing", lambda show: self._native.add(*arguments, show))
        emit_empty_array_warnings(converted)
        return AddResult(**counts)

    def remove(self, name: str) -> None:
        """Removes the image `name`, or else the one whose name differs only as NFC and NFD do."""
        self._native.remove(checked_name(name))

    def retrain(self, *, progress: Progress = False, **options: Unpack[TrainOptions]) -> None:
        """Trains new words on its images, and indexes them again."""
        watch(progress, "Retraining", lambda show: self._native.retrain(as_json(options), show))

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
        """The best `k` images for a `query` or its `pixels`, or the best others for a stored `image`."""
        check_query(query, pixels, image)
        searching, reading = part_reading({"k": k, **options})
        if image is None:
            converted = convert_image(query, keypoints, pixels)
            with detect_pixels(query, converted, self._native.has_photos):
                found = self._native.search("0", converted, searching, reading, None)
        else:
            found = self._native.search_stored(checked_name(image), searching)
        return matches(json.loads(found)[0])

    def search_all(
        self,
        queries: Rows = None,
        k: int | None = None,
        *,
        keypoints: Keypoints = None,
        pixels: PixelBatch = None,
        progress: Progress = False,
        **options: Unpack[SearchOptions],
    ) -> dict[str, list[Match]]:
        """The matches of each of many images, by its name or its place in a list."""
        converted = convert_images(queries, keypoints, pixels)
        arguments = (None, converted, *part_reading({"k": k, **options}))
        with detect_pixels(queries, converted, self._native.has_photos):
            found = watch(progress, "Searching", lambda show: self._native.search(*arguments, show))
        return matches_by_name(json.loads(found))

    def pairs(
        self, k: int | None = None, *, verify: int | None = None, progress: Progress = False
    ) -> list[tuple[str, str]]:
        """Each image with its best `k` others, and no pair twice."""
        options = as_json({"k": k, "verify": verify})
        return watch(progress, "Pairing", lambda show: self._native.pairs(options, show))

    def __len__(self) -> int:
        return self._native.count()

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._native.has(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._native.names())

    def __repr__(self) -> str:
        return f"<Collection of {len(self)} images>"

    def __getstate__(self) -> bytes:
        return self._native.to_bytes()

    def __setstate__(self, file: File) -> None:
        self._native = _native.Collection.load(convert_single_file(file))
