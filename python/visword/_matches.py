"""The images that a search finds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._sources import Image


@dataclass(frozen=True)
class Match:
    #: The image's name.
    image: str
    #: Higher is better. It ranks the matches of one query; act on `verified`.
    score: float
    #: Whether so many keypoints agree on one map that chance is no explanation.
    verified: bool
    #: How many agree, if geometry was checked.
    inliers: int | None
    #: The 2 x 3 affine map from the query's pixels to the image's, if one was found.
    transform: NDArray[np.float32] | None = field(repr=False, compare=False)
    #: With `points=True`, a row for each inlier: its x and y in the query, then in the image.
    points: NDArray[np.float32] | None = field(repr=False, compare=False)


def matches(answer: dict[str, Any]) -> list[Match]:
    """Those of one query, from the JSON that Rust and the service both give."""
    return [
        Match(
            image=found["image"],
            score=found["score"],
            verified=found["verified"],
            inliers=found["inliers"],
            transform=array(found["transform"], columns=3),
            points=array(found.get("points"), columns=4),
        )
        for found in answer["matches"]
    ]


def matches_by_name(answers: list[dict[str, Any]]) -> dict[str, list[Match]]:
    by_name = {answer["name"]: matches(answer) for answer in answers}
    if len(by_name) < len(answers):
        raise ValueError("two queries have the same name; give each a name of its own")
    return by_name


def array(rows: list[list[float]] | None, columns: int) -> NDArray[np.float32] | None:
    return None if rows is None else np.array(rows, np.float32).reshape(-1, columns)


def check_query(query: Image, pixels: object, image: str | None) -> None:
    if (query is not None or pixels is not None) and image is not None:
        raise ValueError("give a query, or the name of a stored image, but not both")
