"""The images that local and remote collections take, and the check for pixels given as descriptors."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._files import PillowImage, derive_names
from ._pixels import encode_pixels, has_pixel_shape, is_pillow_image
from ._sources import PIXELS_HINT, Arrays, Files, Image, Keypoints, Rows, several, source
from ._warnings import emit_warning

Pixels: TypeAlias = ArrayLike | PillowImage | None
PixelBatch: TypeAlias = Pixels | Iterable[Pixels] | Mapping[str, Pixels]

SIFT_WIDTH = 128
# An array with a shorter side is too small for its autocorrelation to be reliable.
MIN_PIXEL_SIDE = 16
SAMPLED_LINE_COUNT = 16
# Photos exceed this along both axes. Detected SIFT stays below 0.3.
MIN_PIXEL_AUTOCORRELATION = 0.6
# Normalised descriptors have equal lengths, up to this relative error from rounding to bytes.
MAX_NORM_SPREAD = 0.02


def resolve_omitted_image(image: Image | EllipsisType, pixels: Pixels) -> Image:
    """`add` defaults `image` to `...`, because None is an image without rows."""
    if not isinstance(image, EllipsisType):
        return image
    if pixels is None:
        raise ValueError("add needs image or pixels=, but image is omitted and pixels is None")
    return None


def convert_image(image: Rows, keypoints: Keypoints, pixels: Pixels) -> Arrays | Files:
    """Converts the arguments of a call that takes one image."""
    if pixels is not None:
        check_pixels_alone(image, keypoints)
        return encode_pixels(pixels)
    if is_color_array(image) and len(np.asarray(image)) > 1:
        shape = np.asarray(image).shape
        raise ValueError(f"an array of shape {shape} is not rows by columns; {PIXELS_HINT}")
    return source(image, keypoints)


def convert_images(images: Rows, keypoints: Keypoints, pixels: Any) -> Arrays | Files:
    """Converts the arguments of a call that takes several images."""
    if pixels is None:
        if images is None:
            raise ValueError("no images were given, either as the first argument or as pixels=")
        return source(images, keypoints)
    check_pixels_alone(images, keypoints)
    if not isinstance(pixels, Mapping):
        is_one_image = is_pillow_image(pixels) or has_pixel_shape(getattr(pixels, "shape", ()))
        items = list(pixels) if isinstance(pixels, Iterable) and not is_one_image else [pixels]
        pixels = dict(zip(derive_names(items), items, strict=True))
    files = {}
    for name, item in pixels.items():
        try:
            files[name] = encode_pixels(item)
        except ValueError as error:
            raise ValueError(f"image {name!r}: {error}") from None
    return several(files, None)


def convert_named_images(
    images: Rows, keypoints: Keypoints, pixels: PixelBatch, replace: bool | None
) -> tuple[Arrays | Files, bool]:
    """Converts the arguments of `add_all`. Also returns `replace`, with its default filled in."""
    if not isinstance(replace, bool | np.bool_ | None):
        raise ValueError(f"replace must be True, False or None, not {replace!r}")
    converted = convert_images(images, keypoints, pixels)
    has_explicit_names = isinstance(images, Mapping) or isinstance(pixels, Mapping)
    if isinstance(converted, Arrays) and not has_explicit_names and converted.images != []:
        raise ValueError(
            f"arrays need names; give a mapping from each name to its rows, or {PIXELS_HINT}"
        )
    return converted, has_explicit_names if replace is None else bool(replace)


def emit_empty_array_warnings(converted: Arrays | Files, name: str = "") -> None:
    """Names the added images whose arrays have no rows. `name` is that of a single image."""
    if isinstance(converted, Arrays):
        images = [(name, len(converted.values))] if name else converted.images or []
        if empty_names := [repr(name) for name, row_count in images if not row_count]:
            emit_warning(
                f"no features were given for {', '.join(empty_names)}, which no search finds"
            )


def check_pixels_alone(image: Rows, keypoints: Keypoints) -> None:
    if image is not None:
        raise ValueError("pixels= replaces the image argument; give only one of them")
    if keypoints is not None:
        raise ValueError("keypoints go with descriptors; those of pixels= are detected")


def is_color_array(image: object) -> bool:
    shape = getattr(image, "shape", ())
    return len(shape) == 3 and has_pixel_shape(shape)


@contextmanager
def detect_pixels(
    argument: Rows, converted: Arrays | Files, has_photos: Callable[[], bool]
) -> Iterator[None]:
    """Guards a collection's call against pixels in `argument`, which would be read as descriptors.

    A collection of photos holds SIFT, which never looks like pixels, so it rejects them. Any other
    only warns, since descriptors such as consecutive spectra cannot be told from pixels.
    """
    if not isinstance(converted, Arrays) or converted.keypoints is not None:
        yield
        return
    arrays = [np.asarray(argument)] if is_color_array(argument) else converted.split_images()
    if (array := next(filter(looks_like_pixels, arrays), None)) is not None:
        message = f"an array of shape {array.shape} looks like pixels"
        if has_photos():
            raise ValueError(f"{message}, not like descriptors; {PIXELS_HINT}")
        emit_warning(f"{message}, but its rows are read as descriptors; {PIXELS_HINT}")
    try:
        yield
    except ValueError as error:
        # Noise and blank pixels have no autocorrelation, and are rejected for their width.
        if converted.values.shape[1] not in (0, SIFT_WIDTH) and has_photos():
            error.args = (f"{error}; {PIXELS_HINT}",)
        raise


def looks_like_pixels(array: NDArray[Any]) -> bool:
    """Whether neighbouring values are similar along both axes, and the rows are not normalised."""
    if min(array.shape[:2]) < MIN_PIXEL_SIDE:
        return False
    plane = np.atleast_3d(array)[..., 0]
    rows = sample_lines(plane)
    # Constant or non-finite values give NaN, which fails each comparison.
    with np.errstate(all="ignore"):
        return (
            compute_autocorrelation(rows) > MIN_PIXEL_AUTOCORRELATION
            and compute_autocorrelation(sample_lines(plane.T)) > MIN_PIXEL_AUTOCORRELATION
            and compute_norm_spread(rows) > MAX_NORM_SPREAD
        )


def sample_lines(lines: NDArray[Any]) -> NDArray[np.float64]:
    return lines[:: len(lines) // SAMPLED_LINE_COUNT].astype(np.float64)


def compute_autocorrelation(lines: NDArray[np.float64]) -> float:
    """The lag-1 autocorrelation within the `lines`."""
    return float(1 - np.square(np.diff(lines)).mean() / (2 * lines.var(axis=1).mean()))


def compute_norm_spread(rows: NDArray[np.float64]) -> float:
    """The range of the non-zero lengths of `rows`, relative to the largest."""
    norms = np.linalg.norm(rows, axis=1)
    return float(1 - norms.min(where=norms > 0, initial=np.inf) / norms.max())
