"""Estimators for scikit-learn, with its parameter names. They need scikit-learn 1.6 or later."""

from ._agglomerative import AgglomerativeClustering
from ._bag_of_words import BagOfWords
from ._kmeans import KMeans

__all__ = ["AgglomerativeClustering", "BagOfWords", "KMeans"]
