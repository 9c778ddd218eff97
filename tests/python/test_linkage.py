import numpy as np
import pytest
import visword
from scipy.cluster import hierarchy

PAIRS = [("ward", "euclidean"), ("average", "sqeuclidean"), ("average", "cosine")]


def assert_scipys(rows, method, metric, rtol=1e-9):
    ours, theirs = visword.linkage(rows, method, metric), hierarchy.linkage(rows, method, metric)
    np.testing.assert_array_equal(ours[:, [0, 1, 3]], theirs[:, [0, 1, 3]])
    np.testing.assert_allclose(
        ours[:, 2], theirs[:, 2], rtol=rtol, atol=1e-15 * (metric == "cosine")
    )


@pytest.mark.parametrize(("method", "metric"), PAIRS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [(2, 3), (50, 2), (3000, 5), (2500, 70)])
def test_the_matrix_is_scipys(method, metric, dtype, shape):
    assert_scipys(np.random.default_rng(0).standard_normal(shape).astype(dtype), method, metric)


@pytest.mark.parametrize(("method", "metric"), PAIRS[:2])
@pytest.mark.parametrize(("scale", "offset"), [(1, 1.7e9), (1e-100, 0), (1e100, 0), (1e-3, -4e6)])
def test_float64_loses_nothing_far_from_one(method, metric, scale, offset):
    assert_scipys(np.random.default_rng(1).random((1500, 3)) * scale + offset, method, metric)


def test_tight_groups_far_apart_keep_their_inner_order():
    rows = np.random.default_rng(2).random((2000, 2)) * 1e-2
    rows[::2] += 1e6
    assert_scipys(rows, "ward", "euclidean", rtol=1e-5)


@pytest.mark.parametrize("values", [[False, True], [-1.0, 1.0], [3, 5, 200]])
def test_hamming_is_the_share_of_columns_that_differ(values):
    rows = np.random.default_rng(3).choice(values, (300, 45))
    tree = visword.linkage(rows, "average", "hamming")
    # Such distances tie, so each height is checked against its own two clusters.
    members = [[row] for row in range(len(rows))]
    for first, second, height, _ in tree:
        a, b = members[int(first)], members[int(second)]
        assert height == pytest.approx((rows[a][:, None] != rows[b]).mean())
        members.append(a + b)
    assert hierarchy.is_monotonic(tree)
    assert tree[0, 2] == pytest.approx(hierarchy.linkage(rows, "average", "hamming")[0, 2])


@pytest.mark.parametrize(
    ("method", "metric", "nearest"),
    [
        ("average", "euclidean", "method='average', metric='sqeuclidean'"),
        ("single", "cosine", "method='average', metric='cosine'"),
        ("ward", "cosine", "method='average', metric='cosine'"),
        ("centroid", "euclidean", "method='ward'"),
        ("average", "correlation", "metric='cosine'"),
        ("average", len, "metric='sqeuclidean'"),
    ],
)
def test_what_it_cannot_compute_names_the_nearest_that_it_can(method, metric, nearest):
    with pytest.raises(ValueError, match=f"nearest.*{nearest}"):
        visword.linkage(np.eye(3), method, metric)


@pytest.mark.parametrize(
    ("rows", "metric", "cause"),
    [
        (np.arange(6.0), "sqeuclidean", "condensed"),
        (np.ones((1, 3)), "sqeuclidean", "at least 2 rows"),
        (np.ones((3, 0)), "hamming", "not rows by columns"),
        ([[0.1, 1], [np.nan, 1]], "sqeuclidean", "NaN at row 1, column 0"),
        ([[0, 1], [1, np.inf]], "hamming", "row 1, column 1"),
        ([[0.1, 1], [0, 0]], "cosine", "row 1"),
        (np.arange(600.0).reshape(300, 2), "hamming", "300 values"),
    ],
)
def test_bad_rows_name_the_cause(rows, metric, cause):
    with pytest.raises(ValueError, match=cause):
        visword.linkage(rows, "average", metric)
