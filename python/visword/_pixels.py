"""Encodes pixel arrays and Pillow images as Netpbm files, which are then read like any photo."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

# PAM's tuple type for each channel count.
TUPLE_TYPES = {1: "GRAYSCALE", 2: "GRAYSCALE_ALPHA", 3: "RGB", 4: "RGB_ALPHA"}
# The distance from an integer, in 8-bit levels, that floating-point rounding can explain.
LEVEL_TOLERANCE = 0.1


def is_pillow_image(item: object) -> bool:
    """Pillow is optional, and no instance can exist unless the caller has imported it."""
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(item, module.Image)


def has_pixel_shape(shape: tuple[int, ...]) -> bool:
    """Whether `shape` is height x width, with an optional last axis of 1 to 4 channels."""
    return len(shape) == 2 or (len(shape) == 3 and shape[2] in TUPLE_TYPES)


def encode_pixels(pixels: Any) -> bytes:
    """Returns a binary PGM, PPM or PAM file of an array or a Pillow image."""
    array = extract_pillow_pixels(pixels) if is_pillow_image(pixels) else np.asarray(pixels)
    if not has_pixel_shape(array.shape) or not array.size:
        raise ValueError(
            "pixels must be an array of height x width, or height x width x 1 to 4 channels, "
            f"not {type(pixels).__name__} of shape {array.shape}"
        )
    samples = convert_samples(np.atleast_3d(array))
    height, width, channel_count = samples.shape
    max_value = np.iinfo(samples.dtype).max
    if channel_count in (1, 3):
        header = f"P{5 if channel_count == 1 else 6}\n{width} {height}\n{max_value}\n"
    else:
        header = (
            f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {channel_count}\nMAXVAL {max_value}\n"
            f"TUPLTYPE {TUPLE_TYPES[channel_count]}\nENDHDR\n"
        )
    big_endian = np.ascontiguousarray(samples, samples.dtype.newbyteorder(">"))
    return header.encode() + big_endian.reshape(-1).view(np.uint8).data


def extract_pillow_pixels(image: Any) -> NDArray[Any]:
    """Returns the current frame as grey or RGB with any alpha, rotated by its EXIF orientation."""
    from PIL import ImageOps

    upright = ImageOps.exif_transpose(image)
    is_high_depth = upright.mode.startswith(("I", "F"))
    is_opaque = upright.mode in ("1", "L", "RGB") and "transparency" not in upright.info
    if is_high_depth or is_opaque:
        return np.asarray(upright)
    return np.asarray(upright.convert("LA" if upright.mode in ("LA", "La") else "RGBA"))


def convert_samples(array: NDArray[Any]) -> NDArray[Any]:
    """Converts height x width x channels values to uint8 or uint16 samples.

    Other types have no fixed range. Values that are 8-bit levels, from 0 to 1 or from 0 to 255,
    become those levels, and any others are scaled from their minimum and maximum to 16 bits.
    """
    if array.dtype.kind == "u" and array.itemsize <= 2:
        return array
    if array.dtype.kind == "b":
        return np.where(array, np.uint8(255), np.uint8(0))
    if array.dtype.kind not in "iuf":
        raise ValueError(f"pixels must be integers, floats or booleans, not {array.dtype}")
    values = array.astype(np.result_type(array.dtype, np.float32))
    if not np.isfinite(values).all():
        raise ValueError("pixels contains NaN or infinity; replace those, as numpy.nan_to_num does")
    color_count = 3 if values.shape[2] >= 3 else 1
    color = values[..., :color_count]
    alpha = values[..., color_count:]
    sample_type = scale_color(color)
    if alpha.size:
        opaque_value = next((value for value in (1, 255) if alpha.max() <= value), 65535)
        np.clip(alpha / opaque_value, 0, 1, out=alpha)
        alpha *= np.iinfo(sample_type).max
    return np.asarray(np.rint(values, out=values), sample_type)


def scale_color(color: NDArray[Any]) -> type[np.uint8 | np.uint16]:
    """Scales `color` in place to the range of the returned sample type."""
    if color.min() >= 0 and color.max() <= 1:
        color *= 255
    min_value = color.min()
    value_range = color.max() - min_value
    is_8_bit = min_value >= 0 and color.max() <= 255 and not 0 < value_range < 0.5
    if is_8_bit and np.abs(color - np.rint(color)).max() <= LEVEL_TOLERANCE:
        return np.uint8
    color -= min_value
    color /= value_range or 1
    color *= 65535
    return np.uint16
