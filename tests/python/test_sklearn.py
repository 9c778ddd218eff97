import numpy as np
import pandas as pd
import pytest
import visword
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from visword.sklearn import AgglomerativeClustering, BagOfWords, KMeans

X, y = make_blobs(900, 6, centers=5, random_state=0)


@parametrize_with_checks([AgglomerativeClustering(), KMeans()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_clusters": 17},
        {"n_clusters": None, "distance_threshold": 6.0},
        {"n_clusters": 9, "linkage": "average", "metric": "cosine"},
    ],
)
def test_agglomerative_clusters_are_scikit_learns(parameters):
    ours = AgglomerativeClustering(**parameters).fit(X)
    theirs = cluster.AgglomerativeClustering(compute_distances=True, **parameters).fit(X)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.n_clusters_ == theirs.n_clusters_
    np.testing.assert_array_equal(ours.children_, theirs.children_)
    np.testing.assert_allclose(ours.distances_, theirs.distances_, atol=1e-12)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_kmeans_is_as_good_as_scikit_learns(offset):
    ours = KMeans(5).fit(X + offset)
    assert ours.inertia_ <= 1.001 * cluster.KMeans(5, n_init=5, random_state=0).fit(X).inertia_
    assert ours.inertia_ == pytest.approx((ours.transform(X + offset).min(axis=1) ** 2).sum())
    np.testing.assert_array_equal(ours.transform(X + offset).argmin(axis=1), ours.labels_)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_kmeans_follows_changed_centers(dtype):
    rows = X.astype(dtype)
    model = KMeans(5).fit(rows)

    def assert_consistent(queries):
        expected = cdist(queries, model.cluster_centers_)
        np.testing.assert_array_equal(model.predict(queries), expected.argmin(axis=1))
        np.testing.assert_allclose(model.transform(queries), expected, atol=1e-3)
        assert model.score(queries) == pytest.approx(-(expected.min(axis=1) ** 2).sum(), rel=1e-4)
        assert len(model.get_feature_names_out()) == expected.shape[1]

    model.cluster_centers_ = model.cluster_centers_[::-1]
    assert_consistent(rows)
    model.cluster_centers_[0] += 3
    assert_consistent(rows)
    model.cluster_centers_ = X[:3] + 1e9
    assert_consistent(X + 1e9)


def test_max_iter_may_exceed_pass_limit(sift):
    model = KMeans(5, max_iter=10_000).fit(X)
    assert model.inertia_ <= 1.0001 * KMeans(5).fit(X).inertia_
    assert BagOfWords(5, max_iter=10_000).fit_transform([sift[:99], sift[99:200]]).shape == (2, 5)


@pytest.mark.parametrize("estimator", [AgglomerativeClustering(4), KMeans(4)])
def test_clusterers_take_uniform_bytes_as_numbers(estimator):
    rows = np.random.default_rng(0).integers(0, 256, (300, 32), np.uint8)
    labels = estimator.fit_predict(rows)
    assert adjusted_rand_score(labels, estimator.fit_predict(rows.astype(np.float32))) == 1


def test_more_clusters_than_distinct_rows():
    rows = np.repeat(np.eye(2), 3, axis=0)
    assert len(set(AgglomerativeClustering(4).fit_predict(rows))) == 4
    with pytest.warns(ConvergenceWarning):
        assert KMeans(4).fit(rows).cluster_centers_.shape == (4, 2)


@pytest.mark.parametrize("estimator", [AgglomerativeClustering(), KMeans()])
def test_a_grid_search_finds_the_number_of_blobs(estimator):
    name = f"{type(estimator).__name__.lower()}__n_clusters"
    search = GridSearchCV(
        make_pipeline(StandardScaler(), estimator),
        {name: [2, 5, 9]},
        scoring=lambda model, rows, truth: adjusted_rand_score(model.fit_predict(rows), truth),
        n_jobs=2,
    )
    assert search.fit(X, y).best_params_ == {name: 5}


@pytest.mark.parametrize(
    "form", [list, np.array, pd.Series, lambda paths: [visword.features(it)[0] for it in paths]]
)
def test_bags_of_words_tell_the_scenes_apart(samples, form):
    paths = sorted(map(str, (samples / "photos").iterdir()))
    search = GridSearchCV(
        make_pipeline(BagOfWords(), LogisticRegression(C=100)),
        {"bagofwords__kind": ["tfidf", "vlad"], "bagofwords__n_clusters": [50]},
        cv=3,
        error_score="raise",
    )
    assert search.fit(form(paths), np.arange(12) // 3).best_score_ == 1


@pytest.mark.parametrize("estimator", [AgglomerativeClustering(4), KMeans(4)])
def test_a_pipeline_clusters_photos(samples, estimator):
    paths = sorted((samples / "photos").iterdir())
    labels = make_pipeline(BagOfWords(200), estimator).fit_predict(paths)
    assert adjusted_rand_score(labels, np.arange(12) // 3) == 1


def test_a_plain_matrix_is_no_list_of_images():
    with pytest.raises(ValueError, match="for each image"):
        BagOfWords().fit(X)
