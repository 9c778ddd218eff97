"""From files to a vocabulary."""

import io
import os
import re

import numpy as np
import pytest
from inputs import create_mixed_directory, generate_packed_bits
from playwright.sync_api import expect
from support import (
    PAIRS,
    choose,
    choose_in_dialog,
    drop,
    figure,
    notices,
    npy,
    press,
    region,
    shown_vocabulary,
)


def test_the_sample_builds_with_the_chosen_options(page, service):
    page.goto(service.url)
    press(page, "Use the sample")
    expect(page.locator(".chosen")).to_contain_text("sift.npy")
    page.get_by_label("words", exact=True).fill("120")
    page.get_by_label("normalize").select_option("rootsift")
    page.get_by_text("More options").click()
    page.get_by_label("linkage").select_option("ward")
    press(page, "Build")

    built = shown_vocabulary(page, service)
    assert (built["name"], built["input"]["rows"]) == ("sift.npy", 4501)
    assert (built["options"]["normalize"], built["options"]["linkage"]) == (
        "rootsift",
        "ward",
    )
    expect(figure(page, "Words")).to_have_text("120")
    page.go_back()
    expect(region(page, "Vocabularies")).to_contain_text("120 words")


def test_dropped_files_and_folders_are_images(page, service, tmp_path):
    (tmp_path / "night").mkdir()
    for name in ("a.csv", "b.csv", "night/a.csv"):
        (tmp_path / name).write_bytes(PAIRS)
    (tmp_path / ".DS_Store").write_bytes(b"\0\1")
    for paths, images in (
        ([tmp_path / "a.csv", tmp_path / "b.csv"], 2),
        ([tmp_path], 3),
    ):
        page.goto(service.url)
        drop(page, *paths)
        expect(page.locator(".chosen")).to_contain_text(f"{images} files")
        press(page, "Build")
        assert shown_vocabulary(page, service)["input"]["images"] == images


def test_rows_are_imported_as_words(page, service):
    page.goto(service.url)
    choose(page, "words.csv", PAIRS)
    press(page, "Import")
    assert shown_vocabulary(page, service)["words"] == 4


def test_a_running_job_shows_progress_and_is_cancelled(page, service):
    page.goto(service.url)
    page.get_by_label("metric").select_option("l2")
    choose(
        page,
        "noise.npy",
        npy(np.random.default_rng(0).integers(0, 256, (150_000, 64), np.uint8)),
    )
    page.get_by_text("More options").click()
    page.get_by_label("algorithm").select_option("plain-chain")
    press(page, "Build")
    expect(region(page, "Job")).to_contain_text(re.compile(r"clustering\d+%"))

    page.get_by_role("link", name="Vocabularies").click()
    region(page, "Jobs").get_by_role("link", name="noise.npy").click()
    press(page, "Cancel")
    expect(region(page, "Job")).to_contain_text("cancelled")
    assert service.get("jobs").json()["items"][0]["state"] == "cancelled"
    press(page, "Remove this job")
    expect(region(page, "Vocabularies")).to_contain_text("None yet")
    assert service.get("jobs").json()["items"] == []


def test_refusals_name_their_cause_and_keep_the_form(page, service):
    page.goto(service.url)
    alert, words = page.get_by_role("alert"), page.get_by_label("words", exact=True)
    press(page, "Build")
    expect(alert).to_contain_text("Choose descriptor files")
    choose(page, "photo.heic", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    press(page, "Build")
    expect(alert).to_contain_text("JPEG")

    # This one is refused while most of it is still to be sent.
    choose(page, "large.csv", PAIRS * 1_000_000)
    words.fill("3")
    page.get_by_label("threshold").fill("1")
    press(page, "Build")
    expect(alert).to_contain_text("words and threshold conflict")

    choose(page, "twins.csv", b"1\n1\n1\n")
    page.get_by_label("threshold").clear()
    press(page, "Build")
    expect(region(page, "Job")).to_contain_text("more than the 1 distinct")


def pick(page, path):
    """Chooses a file on the disk through the browser's own dialog."""
    with page.expect_file_chooser() as chooser:
        press(page, "Choose files")
    chooser.value.set_files(path)


def test_a_file_is_chosen_again_after_the_sample(page, service, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_bytes(PAIRS)
    page.goto(service.url)
    pick(page, path)
    press(page, "Use the sample")
    expect(page.locator(".chosen")).to_contain_text("sift.npy")
    pick(page, path)
    press(page, "Build")
    assert shown_vocabulary(page, service)["input"]["rows"] == 4


@pytest.mark.parametrize("refused", [b"1,2\n3,4\n5\n6,7\n", b""], ids=["ragged", "empty"])
def test_a_refused_file_is_corrected_and_chosen_again(page, service, tmp_path, refused):
    path = tmp_path / "mine.csv"
    path.write_bytes(refused)
    os.utime(path, (1e9, 1e9))
    page.goto(service.url)
    pick(page, path)
    press(page, "Build")
    expect(page.get_by_role("alert")).to_be_visible()

    path.write_bytes(PAIRS)
    press(page, "Build")
    expect(page.get_by_role("alert")).to_contain_text('"mine.csv" has changed')
    pick(page, path)
    press(page, "Build")
    assert shown_vocabulary(page, service)["input"]["rows"] == 4


@pytest.mark.parametrize(
    ("option", "value", "action"),
    [
        ("refine", "-1", "Build"),
        ("seed", "1e", "Build"),
        ("dim", "1.5", "Import"),
        ("sample", "1.000", "Build"),
        ("sample", "1,5", "Build"),
        ("epsilon", "1,500", "Build"),
        ("seed", "1", "Import"),
    ],
)
def test_a_wrong_value_that_is_folded_away_is_shown(page, service, option, value, action):
    page.goto(service.url)
    choose(page, "pairs.csv", PAIRS)
    field = page.get_by_label(option, exact=True)
    page.get_by_text("More options").click()
    field.press_sequentially(value)
    page.get_by_text("More options").click()
    press(page, action)
    expect(field).to_be_focused()
    expect(page.locator(f"#option-{option}-error")).to_be_in_viewport(ratio=1)
    assert service.get("jobs").json()["items"] == service.get("vocab").json()["items"] == []

    field.clear()
    press(page, action)
    assert shown_vocabulary(page, service)["input"]["rows"] == 4


def test_a_refusal_unfolds_its_option_and_comes_into_the_window(page, service):
    page.set_viewport_size({"width": 360, "height": 500})
    page.goto(service.url)
    choose(page, "pairs.csv", PAIRS)
    page.get_by_text("More options").click()
    page.get_by_label("min_size").fill("2")
    page.get_by_text("More options").click()
    expect(page.locator("summary")).to_have_text("More options min_size=2")
    page.get_by_label("name", exact=True).press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("min_size")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("min_size")).to_be_visible()


def test_the_name_is_the_first_field(page, service):
    page.goto(service.url)
    choose(page, "pairs.csv", PAIRS)
    expect(page.locator(".field label").first).to_have_text("name")
    page.get_by_label("name", exact=True).fill("Night shots")
    press(page, "Build")
    assert shown_vocabulary(page, service)["name"] == "Night shots"


def test_cosine_is_offered(page, service):
    page.goto(service.url)
    choose(page, "angles.csv", b"1,0\n9,0\n0,1\n0,9\n")
    page.get_by_label("metric").select_option("cosine")
    page.get_by_label("threshold").fill("0.2")
    press(page, "Build")
    built = shown_vocabulary(page, service)
    assert (built["words"], built["options"]["metric"]) == (2, "cosine")


def test_one_of_several_arrays_is_chosen(page, service):
    file = io.BytesIO()
    np.savez(file, train=np.eye(6, 4), test=np.eye(9, 5))
    page.goto(service.url)
    choose(page, "split.npz", file.getvalue())
    press(page, "Build")
    expect(page.get_by_role("alert")).to_contain_text("array=")
    page.get_by_label("array", exact=True).fill("test")
    press(page, "Build")
    assert shown_vocabulary(page, service)["input"]["rows"] == 9


@pytest.mark.parametrize("name", ["", "My words"])
@pytest.mark.parametrize(("extension", "kind"), [("i8bin", np.int8), ("ibin", np.int32)])
def test_an_extension_tells_what_the_content_cannot(page, service, extension, kind, name):
    rows = np.array([[-3, 5, 7], [100, -100, 0]], kind)
    page.goto(service.url)
    choose(page, f"base.{extension}", np.uint32(rows.shape).tobytes() + rows.tobytes())
    page.get_by_label("name", exact=True).fill(name)
    press(page, "Import")
    vocabulary = shown_vocabulary(page, service)["id"]
    assert np.array_equal(
        np.load(io.BytesIO(service.get(f"vocab/{vocabulary}/words").content)), rows
    )


def test_a_refusal_gives_no_advice_about_curl(page, service):
    page.goto(service.url)
    choose(page, "empty.csv", b"")
    press(page, "Build")
    expect(page.get_by_role("alert")).to_contain_text("empty")
    assert "curl" not in page.get_by_role("alert").text_content()


@pytest.mark.parametrize(
    ("option", "text", "expected"), [("threshold", "0,5", 0.5), ("words", "1,000", 1000)]
)
def test_number_with_comma_keeps_its_value(page, service, option, text, expected):
    page.goto(service.url)
    choose(page, "line.npy", npy(np.arange(1200.0)[:, None]))
    page.get_by_label(option, exact=True).press_sequentially(text)
    press(page, "Build")
    assert shown_vocabulary(page, service)["options"][option] == expected


def test_mixed_directory_builds_from_readable_photos(page, service, tmp_path):
    page.goto(service.url)
    drop(page, create_mixed_directory(tmp_path))
    expect(page.locator(".chosen")).to_contain_text(re.compile("6 photos.*8 other files skipped"))
    page.get_by_text("More options").click()
    page.get_by_label("max_features").fill("50")
    press(page, "Build")
    vocabulary = shown_vocabulary(page, service)
    assert (vocabulary["input"]["images"], vocabulary["input"]["rows"]) == (4, 150)
    assert vocabulary["options"]["normalize"] == "rootsift"
    rejected_names = notices(page).get_by_role("list", name="Rejected files").locator("strong")
    assert sorted(rejected_names.all_text_contents()) == ["trip/empty.jpg", "trip/truncated.jpg"]
    expect(notices(page)).to_contain_text("trip/blank.png: it has no features")


@pytest.mark.parametrize("action", ["Build", "Import"])
@pytest.mark.parametrize(("choice", "metric"), [("Bits", "hamming"), ("Numbers", "l2")])
def test_packed_bits_are_resent_with_chosen_metric(page, service, action, choice, metric):
    page.goto(service.url)
    choose(page, "orb.npy", generate_packed_bits(0))
    press(page, action)
    choose_in_dialog(page, choice)
    assert shown_vocabulary(page, service)["options"]["metric"] == metric
