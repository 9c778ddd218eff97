"""From images to vectors."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._files import is_file
from .._options import Kind, Metric, Normalize
from .._sources import Rows
from .._vocabulary import Vocabulary
from ._common import limit_passes, seed_of


class BagOfWords(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Trains `n_clusters` words, and turns each image into one vector of this `kind`.

    X holds an array of descriptors, a photo or a descriptor file for each image.
    The vectors are a sparse array, unless `kind` is "vlad" or `sparse_output` is False.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        kind: Kind = "tfidf",
        metric: Metric | None = None,
        normalize: Normalize | None = None,
        max_iter: int | None = None,
        sparse_output: bool = True,
        verbose: int = 0,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.kind = kind
        self.metric = metric
        self.normalize = normalize
        self.max_iter = max_iter
        self.sparse_output = sparse_output
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        self.vocabulary_ = Vocabulary.build(
            images_of(X),
            words=self.n_clusters,
            metric=self.metric,
            normalize=self.normalize,
            refine=limit_passes(self.max_iter),
            seed=seed_of(self.random_state),
            progress=bool(self.verbose),
        ).without_build()
        self._n_features_out = self.vocabulary_.encode([None], self.kind, dense=True).shape[1]
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.vocabulary_.encode(images_of(X), self.kind, dense=not self.sparse_output)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags


def images_of(X: Any) -> Rows:
    """One image for each sample, so that the vectors line up with the targets."""
    if getattr(X, "ndim", 0) == 2 and X.shape[1] == 1:
        # A ColumnTransformer gives a table of one column.
        X = np.asarray(X)[:, 0]
    images = [] if is_file(X) else list(X)
    if not images or any(
        not (image is None or is_file(image)) and np.ndim(image) < 2 and np.size(image)
        for image in images
    ):
        raise ValueError("X must hold a matrix of descriptors, or a file, for each image")
    return {str(number): image for number, image in enumerate(images)}
