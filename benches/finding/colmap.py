"""COLMAP's retrieval, through pycolmap."""

from pathlib import Path

import numpy as np
import pycolmap
from harness import Rows

from finding.sets import Features

THREADS = 2
ROWS_PER_WORD = 10
SIFT = pycolmap.FeatureExtractorType.SIFT
pycolmap.logging.minloglevel = 2


def as_rootsift(rows: Rows) -> Rows:
    """OpenCV's SIFT as COLMAP stores its own."""
    roots = np.sqrt(rows / np.maximum(rows.sum(axis=1, keepdims=True, dtype=np.float32), 1))
    return np.asarray(np.minimum(np.rint(512 * roots), 255), np.uint8)


def as_keypoints(keypoints: Rows) -> Rows:
    """OpenCV's size is twice COLMAP's scale."""
    return keypoints * np.array([1, 1, 0.5, 1], np.float32)


def write_database(features: Features, path: Path) -> Path:
    """The images get the ids from 1 on."""
    with pycolmap.Database.open(path) as database, pycolmap.DatabaseTransaction(database):
        camera = database.write_camera(
            pycolmap.Camera.create_from_model_name(1, "SIMPLE_PINHOLE", 1000, 1024, 1024)
        )
        for name, (rows, keypoints) in features.items():
            image = database.write_image(pycolmap.Image(name=name, camera_id=camera))
            database.write_keypoints(image, as_keypoints(keypoints))
            database.write_descriptors(image, pycolmap.FeatureDescriptors(SIFT, as_rootsift(rows)))
    return path


def train(path: Path, words: int) -> Path:
    """COLMAP's own words for a database, with few iterations."""
    with pycolmap.Database.open(path) as database:
        images = database.read_all_images()
        rows = np.vstack([database.read_descriptors(image.image_id).data for image in images])
    sample = np.random.default_rng(0).permutation(rows)[: ROWS_PER_WORD * words]
    options = pycolmap.VisualIndex.BuildOptions(
        num_visual_words=words, num_iterations=3, num_rounds=1, num_threads=THREADS
    )
    index = pycolmap.VisualIndex.create(128, 64)
    index.build(options, pycolmap.FeatureDescriptors(SIFT, sample).to_float())
    index.write(path.with_suffix(".bin"))
    return path.with_suffix(".bin")


def ranked_pairs(
    path: Path, words: Path, count: int, verified: int = 0, queries: range = range(0)
) -> list[tuple[str, str]]:
    """Indexes a database, and pairs each query with its best `count`, or the best `verified` of those."""
    options = pycolmap.VocabTreePairingOptions(
        vocab_tree_path=words,
        num_images=count,
        num_images_after_verification=verified,
        num_threads=THREADS,
    )
    with pycolmap.Database.open(path) as database:
        names = {image.image_id: image.name for image in database.read_all_images()}
        pairs = pycolmap.VocabTreePairGenerator(options, database, list(queries)).all_pairs()
    return [(names[query], names[found]) for query, found in pairs if query != found]
