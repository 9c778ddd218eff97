"""The k-means peers. Each gives its best time and its centres."""

from typing import Any

import faiss
import numpy as np
from harness import Rows
from superkmeans import SuperKMeans

from suite.common import floats, seconds


def faiss_kmeans(rows: Rows, count: int, runs: int = 1) -> tuple[float, Rows]:
    """With its defaults: 25 passes over at most 256 rows for each centre."""
    rows, kmeans = floats(rows), faiss.Kmeans(rows.shape[1], count, min_points_per_centroid=1)
    return seconds(lambda: kmeans.train(rows), runs), np.asarray(kmeans.centroids)


def super_kmeans(rows: Rows, count: int, **options: Any) -> tuple[float, Rows]:
    rows, found = floats(rows), []
    elapsed = seconds(
        lambda: found.append(SuperKMeans(count, rows.shape[1], **options).train(rows))
    )
    return elapsed, found[0]
