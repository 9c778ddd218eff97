"""From whatever holds rows to the two forms that Rust and the service take: arrays, or files."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._files import File, PillowImage, convert_file, derive_names, is_file, is_path
from ._pixels import has_pixel_shape

# One image: a photo, a descriptor file, or its rows.
Image: TypeAlias = File | PillowImage | ArrayLike | None
# One image, a directory, or several images in an iterable or by name.
Rows: TypeAlias = Image | Iterable[Image] | Mapping[str, Image]
# For one image, an array or OpenCV's KeyPoints. For several, a list or a mapping of those.
Keypoints: TypeAlias = ArrayLike | Iterable[Any] | None

PIXELS_HINT = "give a photo's pixels as pixels="
HELD_TYPES = frozenset(map(np.dtype, (np.uint8, np.float32, np.float64)))


class Arrays(NamedTuple):
    """All rows in one matrix. If they are several images, each one's name and number of rows."""

    values: NDArray[Any]
    images: list[tuple[str, int]] | None = None
    keypoints: NDArray[np.float32] | None = None

    def split_images(self) -> list[NDArray[Any]]:
        """Returns a view of each image's rows."""
        row_counts = [row_count for _, row_count in self.images or ()]
        return np.split(self.values, np.cumsum(row_counts[:-1], dtype=np.intp))


# Paths; a path or a file's content for each image name; or one file's content.
Files: TypeAlias = list[str] | dict[str, str | bytes] | bytes


def source(rows: Any, keypoints: Keypoints = None) -> Arrays | Files:
    if is_file(rows):
        check_no_keypoints(keypoints)
        return convert_single_file(rows)
    if type(rows) is np.ndarray and rows.ndim < 3 and rows.dtype != object:
        return one_image(rows, keypoints)
    if isinstance(rows, Mapping):
        return several(rows, keypoints)
    if hasattr(rows, "__array__") and not hasattr(rows, "ndim"):
        rows = as_array(rows)
    if isinstance(rows, set | frozenset) and all(map(is_path, rows)):
        # A set's order differs between processes, and a build depends on the order of its rows.
        rows = sorted(rows, key=os.fspath)
    if isinstance(rows, Iterable) and not (isinstance(rows, list) or hasattr(rows, "shape")):
        rows = list(rows)
    axes = getattr(rows, "ndim", 0)
    if axes == 3 and keypoints is None:
        count, each, width = (stack := as_array(rows)).shape
        images = [(str(number), each) for number in range(count)]
        return Arrays(matrix(stack.reshape(count * each, width)), images)
    # A pandas Series may hold paths or arrays.
    if axes == 3 or (axes == 1 and np.asarray(rows).dtype.kind in "OU"):
        rows = list(np.asarray(rows))
    if not (isinstance(rows, list) and are_images(rows)):
        return one_image(rows, keypoints)
    if rows and all(map(is_path, rows)):
        check_no_keypoints(keypoints)
        return [os.path.abspath(path) for path in rows]
    return several(dict(zip(derive_names(rows), rows, strict=True)), keypoints)


def are_images(items: list[Any]) -> bool:
    """Whether a list holds images, and not the rows of one. An empty item could be either."""
    for item in items:
        if item is None or is_file(item) or np.ndim(item) > 1:
            return True
        if np.size(item):
            return False
    return True


def check_no_keypoints(keypoints: Keypoints) -> None:
    if keypoints is not None:
        raise ValueError("keypoints go with arrays; a photo or a file brings its own")


def convert_single_file(file: object) -> Files:
    converted = convert_file(file)
    return converted if isinstance(converted, bytes) else [converted]


def convert_named_files(files: Mapping[str, object]) -> Files:
    converted = {}
    for name, file in files.items():
        try:
            converted[name] = convert_file(file)
        except ValueError as error:
            raise ValueError(f"image {name!r}: {error}") from None
    return converted


def one_image(rows: Any, keypoints: Keypoints) -> Arrays:
    values = matrix(rows)
    return Arrays(values, None, None if keypoints is None else frames(keypoints, len(values)))


def several(images: Mapping[Any, Any], keypoints: Any) -> Arrays | Files:
    names = [checked_name(name) for name in images]
    file_count = sum(map(is_file, images.values()))
    if file_count:
        if file_count < len(names):
            raise ValueError(
                f"{file_count} of {len(names)} images are files and the others arrays; give one kind"
            )
        check_no_keypoints(keypoints)
        return convert_named_files(images)
    if isinstance(keypoints, Mapping):
        keypoints = [keypoints.get(name, ()) for name in names]
    keypoints = [None] * len(names) if keypoints is None else list(keypoints)
    if len(keypoints) != len(names):
        raise ValueError(f"there are keypoints for {len(keypoints)} of {len(names)} images")
    parts = {}
    for name, rows, own in zip(names, images.values(), keypoints, strict=True):
        try:
            parts[name] = one_image(rows, own)
        except ValueError as error:
            raise ValueError(f"image {name!r}: {error}") from None
    values = joined({name: part.values for name, part in parts.items()}, "rows")
    located = {name: part.keypoints for name, part in parts.items() if part.keypoints is not None}
    counts = [(name, len(part.values)) for name, part in parts.items()]
    return Arrays(values, counts, joined(located, "keypoints") if located and len(values) else None)


def checked_name(name: object) -> str:
    if not (isinstance(name, str) and name):
        raise ValueError(f"an image's name is a string that is not empty, unlike {name!r}")
    return name


def joined(parts: dict[str, NDArray[Any]], what: str) -> NDArray[Any]:
    filled = {name: part for name, part in parts.items() if len(part)}
    width = next((part.shape[1] for part in filled.values()), 0)
    for name, part in filled.items():
        if part.shape[1] != width:
            raise ValueError(
                f"the {what} of image {name!r} have {part.shape[1]} columns, not {width}"
            )
    return np.concatenate(list(filled.values())) if filled else np.empty((0, 0), np.uint8)


def matrix(rows: Any) -> NDArray[Any]:
    """A C-ordered matrix of a type that Rust reads, copied only if it is not one. One axis is one row."""
    if rows is None:
        # OpenCV gives this for a photo without keypoints.
        return np.empty((0, 0), np.uint8)
    values = rows if type(rows) is np.ndarray else as_array(rows)
    if values.ndim == 1:
        values = values.reshape(min(len(values), 1), len(values))
    if values.ndim != 2 or (len(values) and not values.size):
        is_color = values.ndim == 3 and has_pixel_shape(values.shape)
        hint = f"; {PIXELS_HINT} to a collection or to features" if is_color else ""
        raise ValueError(f"an array of shape {values.shape} is not rows by columns{hint}")
    flags = values.flags
    if values.dtype in HELD_TYPES and flags.c_contiguous and flags.aligned:
        return values
    if values.dtype.kind not in "biufO":
        raise ValueError(f"rows hold real numbers, not {values.dtype}")
    held = next((it for it in (np.uint8, np.float32) if np.can_cast(values.dtype, it)), np.float64)
    try:
        return np.require(values, held, ["C", "A"])
    except (TypeError, ValueError) as error:
        raise ValueError(f"rows hold only numbers: {error}") from None


def as_array(rows: Any) -> NDArray[Any]:
    if hasattr(rows, "toarray"):
        raise ValueError("the matrix is sparse; give its toarray()")
    if isinstance(rows, np.ma.MaskedArray) and np.ma.is_masked(rows):
        raise ValueError("the array has masked values; remove those rows or fill them")
    return np.asarray(rows)


def frames(keypoints: Any, rows: int) -> NDArray[np.float32]:
    """A row of values for each keypoint."""
    if isinstance(keypoints, list | tuple) and keypoints and hasattr(keypoints[0], "pt"):
        keypoints = [(*it.pt, it.size, it.angle, it.response, 0, 0) for it in keypoints]
    values = matrix(keypoints).astype(np.float32, copy=False)
    if len(values) != rows:
        raise ValueError(f"there are {len(values)} keypoints for {rows} rows")
    return values
