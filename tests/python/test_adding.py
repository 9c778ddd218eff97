"""Name collisions, counts and directories, for local and remote collections."""

import os
import shutil
import unicodedata

import cv2
import numpy as np
import pytest
from harness import Node
from visword import AddResult, Client, Collection, ViswordWarning

pytestmark = pytest.mark.filterwarnings("error::visword.ViswordWarning")


@pytest.fixture
def collection(place):
    return place.create_collection()


def copy_photos(samples, directory, sample_names):
    for name, sample_name in sample_names.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(samples / f"photos/{sample_name}.jpg", directory / name)
    return directory


@pytest.fixture
def cluttered_directory(samples, tmp_path):
    """Two photos, three other files and a thumbnail directory."""
    photos = {"a.jpg": "coffee-1", "b.jpg": "coffee-2", "@eaDir/a.jpg/thumb.jpg": "coffee-1"}
    copy_photos(samples, tmp_path, photos)
    (tmp_path / "README.txt").write_text("Photos of the trip")
    (tmp_path / "a.txt").touch()
    (tmp_path / "b.jpg.json").write_text("{}")
    return tmp_path


@pytest.fixture
def damaged_directory(cluttered_directory, samples):
    (cluttered_directory / "cut.jpg").write_bytes((samples / "query.jpg").read_bytes()[:3000])
    (cluttered_directory / "empty.jpg").touch()
    return cluttered_directory


@pytest.mark.parametrize("convert", [str, lambda directory: sorted(directory.iterdir())])
def test_derived_names_collide_unless_replace_is_given(collection, samples, tmp_path, convert):
    first_photos = {"1.jpg": "coffee-1", "2.jpg": "coffee-2", "3.jpg": "coffee-3"}
    second_photos = first_photos | {
        "1.jpg": "astronaut-1",
        "2.jpg": "chelsea-1",
        "4.jpg": "coffee-1",
    }
    first_day = convert(copy_photos(samples, tmp_path / "day1", first_photos))
    second_day = convert(copy_photos(samples, tmp_path / "day2", second_photos))
    assert collection.add_all(first_day) == AddResult(3, 0, 0)
    assert collection.add_all(first_day) == AddResult(0, 0, 3)
    with pytest.raises(ValueError, match="replace=True") as error:
        collection.add_all(second_day)
    assert [name for name in second_photos if name in str(error.value)] == ["1.jpg", "2.jpg"]
    assert collection.add_all(first_day) == AddResult(0, 0, 3) and len(collection) == 3
    assert collection.add_all(second_day, replace=True) == AddResult(1, 2, 1)
    best = collection.search(samples / "query.jpg")[0]
    assert best.image == "1.jpg" and best.verified


def test_name_of_bytes_in_mapping_is_stored_unchanged(collection, samples):
    assert collection.add_all({"c/": (samples / "query.jpg").read_bytes()}).added == 1
    assert list(collection) == ["c/"]


def test_lone_path_that_is_not_utf8_is_rejected_as_name(samples, tmp_path):
    path = shutil.copy(samples / "query.jpg", tmp_path / os.fsdecode(b"caf\xe9.jpg"))
    collection = Collection()
    with pytest.raises(ValueError, match="UTF-8"):
        collection.add_all([path])
    assert collection.add("cafe", path).added == 1


def test_remote_search_warns_of_image_whose_file_is_missing(samples, tmp_path):
    with Node("--data-dir", str(tmp_path)) as node:
        collection = Client(node.url).create_collection()
        collection.add_all(samples / "photos")
        previous_files = set((tmp_path / "files").iterdir())
        collection.add("lost", samples / "query.jpg")
        (pack,) = set((tmp_path / "files").iterdir()) - previous_files
        pack.unlink()
        with pytest.warns(ViswordWarning, match='not searched.*"lost"'):
            assert collection.search(samples / "query.jpg")[0].image.startswith("astronaut")


def test_names_in_file_collide(collection, sift, tmp_path):
    np.savez(tmp_path / "x.npz", descriptors=sift[:90], names=["a", "b"], counts=[40, 50])
    collection.add("a", sift[100:200])
    for file in (tmp_path / "x.npz", (tmp_path / "x.npz").read_bytes()):
        with pytest.raises(ValueError, match="replace=True"):
            collection.add_all(file)
    assert collection.add_all(tmp_path / "x.npz", replace=True) == AddResult(1, 1, 0)


def test_explicit_names_replace(collection, sift):
    assert collection.add("a", sift[:50]) == AddResult(1, 0, 0)
    assert collection.add("a", sift[:50]) == AddResult(0, 0, 1)
    assert collection.add("a", sift[:60]) == AddResult(0, 1, 0)
    assert collection.add_all({"a": sift[:70], "b": sift[:50]}) == AddResult(1, 1, 0)
    with pytest.raises(ValueError, match="replace=True"):
        collection.add_all({"a": sift[:80]}, replace=False)
    with pytest.raises(ValueError, match="replace must be"):
        collection.add_all({"a": sift[:80]}, replace="no")


def test_other_files_are_skipped_and_counted(collection, cluttered_directory):
    assert collection.add_all(cluttered_directory, strict=True) == AddResult(2, 0, 0, other_files=3)
    assert list(collection) == ["a.jpg", "b.jpg"]


def test_unreadable_photos_are_skipped_and_counted(collection, damaged_directory):
    with pytest.warns(ViswordWarning):
        result = collection.add_all(damaged_directory)
    assert result == AddResult(2, 0, 0, unreadable=2, other_files=3)


@pytest.mark.parametrize(
    "method", ["add_all", "search_all", "build", "encode", "nearest", "evaluate"]
)
def test_unreadable_photos_warn_or_fail_when_strict(place, samples, damaged_directory, method):
    collection = place.create_collection()
    collection.add("query", samples / "query.jpg")
    owner = {"add_all": collection, "search_all": collection, "build": place}
    call = getattr(owner.get(method, collection.vocabulary), method)
    with pytest.raises(ValueError, match=r"(?s)strict.*cut\.jpg.*empty\.jpg"):
        call(damaged_directory, strict=True)
    assert len(collection) == 1
    with pytest.warns(ViswordWarning) as records:
        call(damaged_directory)
    cut_message, empty_message = (str(record.message) for record in records)
    assert "cut.jpg" in cut_message and "empty.jpg" in empty_message
    assert {record.filename for record in records} == {__file__}
    with pytest.raises(ValueError, match=r"cut\.jpg"):
        call([damaged_directory / "a.jpg", damaged_directory / "cut.jpg"])


def test_skipped_header_is_note_and_not_warning(place, collection):
    table = b"x,y\n1,2\n3,5\n"
    assert collection.add("table", table) == AddResult(1, 0, 0)
    assert any("header" in note for note in place.build(table, words=1).notes)


def test_build_notes_count_other_files(place, cluttered_directory):
    notes = place.build(cluttered_directory, words=5).notes
    assert any("3 files that are not photos" in note for note in notes)


def test_image_without_features_is_named_in_warning(place, collection, cluttered_directory):
    night = cluttered_directory / "night.jpg"
    cv2.imwrite(night, np.zeros((200, 300), np.uint8))
    for call in (collection.add_all, collection.search_all, place.build):
        with pytest.warns(ViswordWarning, match=r"night\.jpg") as records:
            call(cluttered_directory)
        assert len(records) == 1 and "a.jpg" not in str(records[0].message)
    for image in (night.read_bytes(), None):
        with pytest.warns(ViswordWarning, match="blank"):
            collection.add("blank", image)
    with pytest.warns(ViswordWarning, match="no features"):
        assert collection.search(night) == []


@pytest.mark.parametrize(("stored_form", "given_form"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_remove_matches_other_unicode_form(collection, sift, stored_form, given_form):
    stored_name = unicodedata.normalize(stored_form, "café.jpg")
    given_name = unicodedata.normalize(given_form, "café.jpg")
    collection.add_all({stored_name: sift[:50], given_name: sift[50:100]})
    collection.remove(given_name)
    assert list(collection) == [stored_name]
    collection.remove(given_name)
    assert len(collection) == 0
    with pytest.raises(ValueError, match="no image"):
        collection.remove(given_name)
