"""Converts paths, buffers, file objects and Pillow images to paths or file contents."""

import array
import os
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, Protocol, TypeAlias

import numpy as np

from . import _native
from ._pixels import encode_pixels, is_pillow_image


class Readable(Protocol):
    def read(self) -> bytes | str: ...


class PillowImage(Protocol):
    """Stands for `PIL.Image.Image` in annotations, since Pillow is optional."""

    def getbands(self) -> tuple[str, ...]: ...


Path: TypeAlias = str | os.PathLike[str]
File: TypeAlias = Path | bytes | bytearray | memoryview | Readable


def is_path(item: object) -> bool:
    return isinstance(item, str | os.PathLike)


def is_file(item: object) -> bool:
    """Whether `convert_file` accepts `item`."""
    return is_path(item) or is_file_buffer(item) or is_file_object(item) or is_pillow_image(item)


def is_file_object(item: object) -> bool:
    # Arrays on disk, such as those of PyTables, have a `read` method too.
    return callable(getattr(item, "read", None)) and not hasattr(item, "shape")


def is_file_buffer(item: Any) -> bool:
    """Whether `item` is a buffer that holds a file, and not descriptor values."""
    if isinstance(item, np.ndarray) and item.dtype != np.uint8:
        return False
    try:
        view = memoryview(item)
    except (TypeError, ValueError, BufferError):
        return False
    # `cv2.imencode` returns a vector, or in older versions a matrix of one column.
    if view.itemsize != 1 or view.ndim == 0 or view.nbytes != len(view):
        return False
    if isinstance(view.obj, np.ndarray | array.array):
        return _native.is_encoded_photo(view.tobytes())
    return view.ndim == 1


def convert_file(file: Any) -> str | bytes:
    """Returns the content of `file`, or its absolute path, since a path may be read again later."""
    if is_path(file):
        return str(os.path.abspath(file))
    if is_pillow_image(file):
        return encode_pixels(file)
    if is_file_buffer(file):
        content = file if isinstance(file, bytes) else memoryview(file).tobytes()
    elif is_file_object(file):
        content = read_file_object(file)
    else:
        raise ValueError(
            f"expected a path, a bytes-like object or a file object, not {type(file).__name__}"
        )
    if not content:
        raise ValueError("the file is empty")
    return content


def read_file_object(file: Any) -> bytes:
    """Reads from the current position, or from the start if that is the end, as after a write."""
    try:
        content = file.read()
        if not content and hasattr(file, "seekable") and file.seekable():
            file.seek(0)
            content = file.read()
    except UnicodeDecodeError as error:
        raise ValueError(f'the file is not {error.encoding} text; open it with mode "rb"') from None
    return content.encode() if isinstance(content, str) else bytes(content)


def derive_names(items: Sequence[object]) -> list[str]:
    """Names the items as a list of their paths is named, or by index unless each has its own path."""
    paths = [get_origin_path(item) for item in items]
    if not paths or "" in paths or len(set(paths)) < len(paths):
        return [str(index) for index in range(len(items))]
    root = os.path.commonpath([os.path.dirname(path) for path in paths])
    return [PurePath(path).relative_to(root).as_posix() for path in paths]


def get_origin_path(item: Any) -> str:
    """Returns the absolute path that `item` is or was opened from, or "" if there is none."""
    if is_pillow_image(item):
        item = getattr(item, "filename", None)
    elif is_file_object(item):
        item = getattr(item, "name", None)
    return str(os.path.abspath(item)) if is_path(item) and item else ""
