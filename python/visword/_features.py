"""Reads one image's descriptors and keypoints."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._collection_inputs import Pixels, convert_image
from ._options import ReadOptions, as_json
from ._sources import PIXELS_HINT, Arrays, Image


def features(
    file: Image = None, *, pixels: Pixels = None, **options: Unpack[ReadOptions]
) -> tuple[NDArray[Any], NDArray[np.float32] | None]:
    """The descriptors of a photo, its `pixels` or a descriptor file, and its keypoints if it has any.

    A keypoint is x, y, scale and angle, in the upright photo's pixels and in radians.
    """
    converted = convert_image(file, None, pixels)
    if isinstance(converted, Arrays):
        raise ValueError(
            f"file must be a photo or a descriptor file, not {type(file).__name__}; {PIXELS_HINT}"
        )
    return _native.features(converted, as_json(options))
