import json

import cv2
import numpy as np
import pytest
import visword


@pytest.fixture
def photos(place, samples):
    collection = place.create_collection()
    collection.add_all(samples / "photos")
    return collection


def test_a_photo_is_found_as_the_command_line_finds_it(photos, samples, command, tmp_path):
    command("index", samples / "photos", "--out", tmp_path / "x.vwindex")
    answer = json.loads(command("search", tmp_path / "x.vwindex", samples / "query.jpg", "-k", 3))
    expected = [(it["image"], it["score"]) for it in answer["queries"][0]["matches"]]
    descriptors, keypoints = visword.features(samples / "query.jpg")
    for found in (
        photos.search(samples / "query.jpg", k=3),
        photos.search((samples / "query.jpg").read_bytes(), k=3),
        photos.search(descriptors, k=3, keypoints=keypoints),
        photos.search_all([samples / "query.jpg"], k=3)["query.jpg"],
        photos.search_all({"q": descriptors}, k=3, keypoints={"q": keypoints})["q"],
        visword.Collection.load(tmp_path / "x.vwindex").search(samples / "query.jpg", k=3),
    ):
        assert [(match.image, match.score) for match in found] == expected
        assert found[0].verified and found[0].image.startswith("astronaut")


def test_inliers_agree_with_the_transform(photos, samples):
    [best] = photos.search(samples / "query.jpg", k=1, points=True)
    mapped = best.points[:, :2] @ best.transform[:, :2].T + best.transform[:, 2]
    assert len(best.points) == best.inliers and np.median(abs(mapped - best.points[:, 2:])) < 3


def test_pairs_are_those_of_the_command_line(samples, command, tmp_path):
    photos = visword.Collection()
    for path in (samples / "photos").iterdir():
        photos.add(path.name, path)
    photos.save(tmp_path / "x.vwindex")
    listed = command("pairs", tmp_path / "x.vwindex", "-k", 2).splitlines()
    assert photos.pairs(k=2) == [tuple(line.split()) for line in listed]


def test_each_scene_is_paired_with_itself(photos):
    assert {a[:-6] == b[:-6] for a, b in photos.pairs(k=2)} == {True}
    others = {match.image for match in photos.search(image="coffee-1.jpg", k=2)}
    assert others == {"coffee-2.jpg", "coffee-3.jpg"}


@pytest.mark.parametrize("name", ['a "b" & c?.jpg', "ü/../%2F #1", "back\\slash"])
def test_any_name_is_kept(photos, samples, name):
    photos.add(name, samples / "query.jpg")
    photos.add_all({f"{name} too": samples / "query.jpg"})
    assert {match.image for match in photos.search(samples / "query.jpg", 2)} == {
        name,
        f"{name} too",
    }
    assert name in photos and name in list(photos) and len(photos) == 14
    photos.remove(name)
    assert name not in photos
    with pytest.raises(ValueError, match="no image"):
        photos.remove(name)


def test_opencvs_results_go_in_as_they_come(place, samples):
    orb, frames = cv2.ORB.create(), place.create_collection(metric="hamming")
    found = {
        path.name: orb.detectAndCompute(cv2.imread(path, cv2.IMREAD_GRAYSCALE), None)
        for path in (samples / "photos").iterdir()
    }
    found["blank"] = orb.detectAndCompute(np.zeros((99, 99), np.uint8), None)
    points, rows = found.pop("coffee-1.jpg")
    frames.add_all(*({name: it[part] for name, it in found.items()} for part in (1, 0)))
    frames.add("another blank", None, keypoints=())
    [best] = frames.search(rows, k=1, keypoints=points)
    assert best.verified and best.image.startswith("coffee") and len(frames) == 13
    assert frames.search(None) == []


def test_given_words_stay_until_it_is_retrained(place, samples):
    vocabulary = place.build(samples / "photos", words=77, max_features=200)
    photos = place.create_collection(vocabulary)
    photos.add_all(samples / "photos")
    np.testing.assert_array_equal(photos.vocabulary.words, vocabulary.words)
    photos.retrain(words=33)
    assert len(photos.vocabulary) == 33 and photos.search(samples / "query.jpg")[0].verified


def test_a_refused_change_changes_nothing(photos, samples, sift):
    before = photos.search(samples / "query.jpg")
    for change, cause in [
        (lambda: photos.add("x", np.ones((5, 3))), "3 columns"),
        (lambda: photos.add("x", sift[:5], keypoints=np.ones((4, 2))), "4 keypoints for 5 rows"),
        (lambda: photos.add("x", sift[:5], keypoints=np.ones((5, 3))), "keypoints"),
        (lambda: photos.add("x", samples / "query.jpg", keypoints=[]), "brings its own"),
        (lambda: photos.add("x", samples / "photos"), "12 images"),
        (lambda: photos.add("", sift[:5]), "not empty"),
        (lambda: photos.add(7, sift[:5]), "string"),
        (lambda: photos.add_all([sift[:5]]), "need names"),
        (lambda: photos.add_all({"x": sift[:5], "y": -1.0 * sift[:5]}), "negative"),
        (lambda: photos.search(samples / "query.jpg", k=0), "k must"),
    ]:
        with pytest.raises(ValueError, match=cause):
            change()
    assert len(photos) == 12 and photos.search(samples / "query.jpg") == before
