"""The names and types of the options. Rust has their defaults, and checks them."""

import json
import math
from collections.abc import Mapping
from typing import Any, Literal, TypedDict

import numpy as np

Kind = Literal["counts", "tfidf", "soft", "vlad"]
Metric = Literal["l2", "cosine", "hamming"]
Normalize = Literal["none", "l2", "rootsift"]


class PhotoOptions(TypedDict, total=False):
    max_features: int | None
    photo_size: int | None


class ReadOptions(PhotoOptions, total=False):
    format: str | None
    dim: int | None
    array: str | None
    strict: bool | None


class DistanceOptions(TypedDict, total=False):
    metric: Metric | None
    normalize: Normalize | None


class ImportOptions(DistanceOptions, total=False):
    transform: Literal["pca", "haar", "none"] | None


class TrainOptions(ImportOptions, total=False):
    words: int | None
    cut: Literal["balanced", "height"] | None
    threshold: float | None
    min_size: int | None
    refine: int | None
    linkage: Literal["average", "ward"] | None
    exact: bool | None
    sample: int | None
    seed: int | None
    algorithm: Literal["fast-rnn", "sliced-chain", "plain-chain"] | None
    epsilon: float | None
    slice_probability: float | None


class BuildOptions(TrainOptions, ReadOptions, total=False):
    pass


class LoadOptions(ImportOptions, ReadOptions, total=False):
    pass


class SaveOptions(TypedDict, total=False):
    format: str | None
    branching: int | None
    depth: int | None
    leaf_branching: int | None


class EncodeOptions(ReadOptions, total=False):
    k: int | None
    sigma: float | None


class CollectionOptions(TrainOptions, PhotoOptions, total=False):
    pass


class RemoteCollectionOptions(DistanceOptions, PhotoOptions, total=False):
    name: str | None


class SearchOptions(ReadOptions, total=False):
    verify: int | None
    points: bool | None


def given(options: Mapping[str, object]) -> dict[str, Any]:
    """The options that are not None, with NumPy's scalars as Python's."""
    plain = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in options.items()
        if value is not None
    }
    for name, value in plain.items():
        if not (
            isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
        ):
            raise ValueError(f"{name} cannot be {value!r}")
    return plain


def as_json(options: Mapping[str, object]) -> str:
    return json.dumps(given(options))


def part_reading(options: Mapping[str, object]) -> tuple[str, str]:
    """As JSON, the options of the work itself and those that say how files are read."""
    reading = {name: options[name] for name in options.keys() & ReadOptions.__optional_keys__}
    return as_json({name: options[name] for name in options.keys() - reading}), as_json(reading)
