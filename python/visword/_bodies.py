"""Rows as the body of a request, and arrays from an answer."""

import io
import os
import secrets
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._http import Body
from ._options import part_reading
from ._sources import Arrays, Files
from ._warnings import emit_note_warnings

Part = bytes | memoryview | os.PathLike[str]

PIECE_BYTES = 1 << 20


class Upload(NamedTuple):
    """A request's body and query parameters, and what the client left out of the directories."""

    body: Body
    parameters: dict[str, object]
    unreadable_count: int = 0
    other_file_count: int = 0
    notes: tuple[str, ...] = ()


def prepare_upload(
    images: Arrays | Files, options: Mapping[str, object], *, as_images: bool = True
) -> Upload:
    """Unless `as_images` is false, even a lone file is an image with its name."""
    parameters = {name: value for name, value in options.items() if name != "strict"}
    if isinstance(images, bytes):
        return Upload(of_parts([images]), parameters)
    if isinstance(images, Arrays):
        return Upload(of_arrays(images), parameters)
    if isinstance(images, dict):
        files = [
            (name, file if isinstance(file, bytes) else Path(file)) for name, file in images.items()
        ]
        return Upload(encode_form(files), parameters)
    listing = _native.list_files(images, part_reading(options)[1], as_images)
    emit_note_warnings(listing["notes"])
    paths = listing["files"]
    return Upload(
        encode_form(paths) if listing["are_images"] else of_parts([paths[0][1]]),
        parameters,
        listing["unreadable_count"],
        listing["other_file_count"],
        tuple(listing["notes"]),
    )


def encode_form(files: Sequence[tuple[str, Part]]) -> Body:
    boundary = secrets.token_hex(16)
    parts: list[Part] = []
    for name, file in files:
        if "\r" in name or "\n" in name or name.endswith("\\"):
            raise ValueError(f"a form cannot hold the name {name!r}; send that image by itself")
        quoted = name.replace('"', '\\"')
        head = f'Content-Disposition: form-data; name="file"; filename="{quoted}"'
        parts += [f"--{boundary}\r\n{head}\r\n\r\n".encode(), file, b"\r\n"]
    form = of_parts([*parts, f"--{boundary}--\r\n".encode()])
    return form._replace(media_type=f"multipart/form-data; boundary={boundary}")


def of_arrays(arrays: Arrays) -> Body:
    values, images, keypoints = arrays
    if images is None and keypoints is None:
        return of_parts(list(npy_parts(values)))
    members = {"descriptors": values, "keypoints": keypoints}
    if images is not None:
        members["names"] = np.array([name for name, _ in images], str)
        members["counts"] = np.array([count for _, count in images], np.int64)
    out = Parts()
    with zipfile.ZipFile(out, "w") as archive:
        for name, array in members.items():
            if array is not None:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    member.writelines(npy_parts(array))
    return of_parts(out.parts)


class Parts(io.RawIOBase):
    """A file that keeps what is written to it as it is, where `numpy.savez` would copy it twice."""

    def __init__(self) -> None:
        self.parts: list[Part] = []

    def write(self, part: Any) -> int:
        self.parts.append(part)
        return len(part)


def npy_parts(array: NDArray[Any]) -> tuple[bytes, memoryview]:
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    return header.getvalue(), array.reshape(-1).view(np.uint8).data


def of_parts(parts: list[Part]) -> Body:
    """Files are read as they are sent."""

    def pieces() -> Iterator[bytes | memoryview]:
        for part in parts:
            if isinstance(part, os.PathLike):
                with open(part, "rb") as file:
                    while piece := file.read(PIECE_BYTES):
                        yield piece
            else:
                yield part

    sizes = (os.path.getsize(it) if isinstance(it, os.PathLike) else len(it) for it in parts)
    return Body(pieces, sum(sizes))


def load(content: bytes) -> Any:
    return np.load(io.BytesIO(content))


def load_values(content: bytes, dtype: DTypeLike, columns: int) -> NDArray[Any]:
    """A .npy matrix of a known type and width, without a copy. Parsing its header would take longer than a lookup."""
    return np.frombuffer(content, dtype, offset=content.index(b"\n", 10) + 1).reshape(-1, columns)
