"""How often the best match is right, how far `verified` can be trusted, and what the pairs are worth."""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pycolmap
from suite.common import Bench, show

from finding import colmap
from finding.sets import (
    best,
    both_sides,
    features,
    gardens_point,
    labelled,
    load,
    save,
    search,
    unrelated,
    visword,
)

LEAST_RECALL = [66, 50, 68]
DRONE_FEATURES = 1024
DRONE_PAIRS = 10


def words_of(index: Path) -> int:
    return int(json.loads(visword("info", index))["words"])


def recall(bench: Bench, with_peer: bool) -> None:
    for photos, least in zip(labelled(bench.folder), LEAST_RECALL, strict=True):
        stored, queries = both_sides(bench.folder, photos)
        with tempfile.TemporaryDirectory() as name:
            folder, index = Path(name), Path(name, "x.vwindex")
            visword("index", stored, "--normalize", "rootsift", "--out", index)
            own = photos.recall(best(search(index, queries)))
            bench.at_least(f"{photos.name}: recall@1", own, least)
            show("  without geometry", photos.recall(best(search(index, queries, "--verify", 0))))
            bare = {name: (rows, frames[:, :2]) for name, (rows, frames) in load(queries).items()}
            show(
                "  with only x and y",
                photos.recall(best(search(index, save(bare, folder / "xy.npz")))),
            )
            if not with_peer:
                continue
            # COLMAP indexes its queries too, so it gets twice the shortlist, and they are passed over.
            asked = {f"q{name}": image for name, image in load(queries).items()}
            database = colmap.write_database(load(stored) | asked, folder / "database.db")
            words = colmap.train(
                colmap.write_database(load(stored), folder / "own.db"), words_of(index)
            )
            ids = range(len(photos.stored) + 1, len(photos.stored) + len(asked) + 1)
            pairs = colmap.ranked_pairs(database, words, 100, 100, ids)
            first = {query: found for query, found in reversed(pairs) if found not in asked}
            theirs = photos.recall(map(first.get, asked))
            show("  COLMAP with its verification", theirs)
            bench.at_least("  fewer misses, in percent", 100 * (own - theirs) / (100 - theirs), 25)
    photos = gardens_point(bench.folder, "day_left")
    stored, queries = both_sides(bench.folder, photos, "orb")
    with tempfile.TemporaryDirectory() as name:
        index = Path(name, "x.vwindex")
        visword("index", stored, "--metric", "hamming", "--out", index)
        show("ORB, day against day: recall@1", photos.recall(best(search(index, queries))))


def verified(bench: Bench, with_peer: bool) -> None:
    sets = [(photos, "sift", "--normalize=rootsift") for photos in labelled(bench.folder)]
    for photos, kind, flag in [
        *sets,
        (gardens_point(bench.folder, "day_left"), "orb", "--metric=hamming"),
    ]:
        stored, queries = both_sides(bench.folder, photos, kind)
        strangers = features(bench.folder, "unrelated", unrelated(bench.folder), kind)
        with tempfile.TemporaryDirectory() as name:
            index = Path(name, "x.vwindex")
            visword("index", stored, flag, "--out", index)
            for columns in (4, 2):

                def found(
                    file: Path, columns: int = columns, index: Path = index
                ) -> list[list[dict[str, object]]]:
                    cut = {
                        name: (rows, frames[:, :columns])
                        for name, (rows, frames) in load(file).items()
                    }
                    return search(index, save(cut, index.with_suffix(".npz")))

                wrong = [
                    any(match["verified"] for match in matches) for matches in found(strangers)
                ]
                what = f"{photos.name}, {kind}, keypoints of {columns} values"
                bench.at_most(f"{what}: % of strangers verified", 100 * float(np.mean(wrong)), 1)
                tops = zip(photos.right, found(queries), strict=True)
                right = [
                    bool(top[0]["verified"])
                    for row, top in tops
                    if top and row[int(str(top[0]["image"]))]
                ]
                bench.at_least(
                    "  % of right best matches verified", 100 * float(np.mean(right)), 50
                )


def drone(bench: Bench, with_peer: bool) -> None:
    """COLMAP matches all pairs once; a list of pairs keeps only its own of those matches."""
    photos, everything = bench.folder / "drone", bench.folder / "drone.db"
    if not everything.exists():
        extraction = pycolmap.FeatureExtractionOptions()
        extraction.sift.max_num_features = DRONE_FEATURES
        pycolmap.extract_features(
            everything,
            photos,
            camera_mode=pycolmap.CameraMode.SINGLE,
            extraction_options=extraction,
        )
        pycolmap.match_exhaustive(everything)
    with pycolmap.Database.open(everything) as database:
        names = {image.image_id: image.name for image in database.read_all_images()}
        ids, counts = database.read_two_view_geometry_num_inliers()
    ends = [
        pycolmap.pair_id_to_image_pair(pair)
        for pair, count in zip(ids, counts, strict=True)
        if count >= 15
    ]
    good = {frozenset((names[a], names[b])): (a, b) for a, b in ends}

    def judge(what: str, pairs: set[frozenset[str]], folder: Path) -> tuple[int, int]:
        copy = Path(shutil.copy(everything, folder / "copy.db"))
        with pycolmap.Database.open(copy) as database:
            for pair in good.keys() - pairs:
                database.delete_two_view_geometry(*good[pair])
        options = pycolmap.IncrementalPipelineOptions(random_seed=0, extract_colors=False)
        models = pycolmap.incremental_mapping(copy, photos, folder / what, options)
        registered = max(model.num_reg_images() for model in models.values())
        show(f"{what}: of {len(pairs):,} pairs, COLMAP verifies", len(pairs & good.keys()))
        show("  photos in the largest model", registered)
        return len(pairs & good.keys()), registered

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = visword("pairs", everything, "-k", DRONE_PAIRS).decode().splitlines()
        own = judge("visword", {frozenset(line.split()) for line in lines}, folder)
        if with_peer:
            visword("index", everything, "--out", folder / "x.vwindex")
            words = colmap.train(everything, words_of(folder / "x.vwindex"))
            # Each image is its own best match there.
            pairs = colmap.ranked_pairs(everything, words, 50, DRONE_PAIRS + 1)
            found = len(set(map(frozenset, pairs)) & good.keys())
            show(f"COLMAP: of {len(set(map(frozenset, pairs))):,} pairs, it verifies", found)
            bench.at_least("verified pairs, over COLMAP's", own[0] / found, 1)
            bench.at_least(
                "photos, over those from all pairs", own[1] / judge("all", set(good), folder)[1], 1
            )
