"""A vocabulary's page."""

import io
import itertools
import json
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect
from support import (
    SAMPLES,
    figure,
    hold,
    npy,
    open_vocabulary,
    press,
    region,
    run_snippet,
    shown_vocabulary,
)

RANDOM = np.random.default_rng(0)
CHARTS = [
    "Word sizes",
    "Words against threshold",
    "Top of the tree",
    "Map of the words",
]


def picked(page):
    """The threshold under the marker, and the fewest and the most words that it is said to give."""
    text = page.locator("output").text_content().replace(",", "")
    threshold, *words = re.findall(r"\d[\d.]*", text)
    return float(threshold), int(words[0]), int(words[-1])


def test_the_charts_show_the_labels_and_the_tree(page, service):
    vocabulary = service.build(words=60)
    open_vocabulary(page, service, vocabulary)
    bars = page.locator(".bar title").all_text_contents()
    assert sum(int(bar.split()[0]) for bar in bars) == 60
    expect(page.locator(".dot")).to_have_count(60)
    merges = region(page, "Top of the tree").locator(".curve title").all_text_contents()
    assert (len(merges), merges[-1].split()[0]) == (19, "800")


@pytest.mark.parametrize(("exact", "kind"), [("true", "exact"), ("false", "partitioned")])
def test_the_page_says_which_tree_it_is(page, service, exact, kind):
    open_vocabulary(page, service, service.build(words=60, exact=exact, sample=500))
    said = f"This is the {kind} tree of a sample of 500 rows"
    expect(region(page, "Top of the tree")).to_contain_text(said)


@pytest.mark.parametrize("action", ["Cut at this threshold", "Cut as many balanced words"])
def test_a_picked_point_is_cut_again(page, service, action):
    open_vocabulary(page, service, service.build(words=60, name="photos"))
    assert abs(picked(page)[1] - 60) < 5
    page.get_by_role("slider").fill(str(int(page.get_by_role("slider").input_value()) - 50))
    threshold, fewest, words = picked(page)
    assert fewest == words > 300
    press(page, action)
    expect(figure(page, "Words")).to_have_text(str(words))
    options = shown_vocabulary(page, service)["options"]
    assert options["threshold"] == (threshold if "threshold" in action else None)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (np.load(SAMPLES / "sift.npy"), {"normalize": "rootsift"}),
        (np.load(SAMPLES / "sift.npy"), {"linkage": "ward"}),
        (np.array([[0], [10], [40], [95]]), {}),
    ],
    ids=["rootsift", "logarithmic axis", "long plateaus"],
)
def test_a_click_picks_the_threshold_below_it(page, service, rows, options):
    vocabulary = service.build(npy(rows), **options)
    heights = np.load(io.BytesIO(service.get(f"vocab/{vocabulary}/tree").content))[:, 2]
    open_vocabulary(page, service, vocabulary)
    plot = page.locator(".pickable")
    ticks = plot.locator("text.centred[x]").all()[:-1]
    assert len(ticks) >= 2
    for tick, y in itertools.product(ticks, (15, 150)):
        plot.click(position={"x": float(tick.get_attribute("x")), "y": y})
        threshold, fewest, most = picked(page)
        wanted = float(tick.text_content().replace(",", "").replace("K", "e3"))
        assert threshold == pytest.approx(wanted, rel=0.05)
        assert fewest <= 1 + np.sum(heights > threshold) <= most


@pytest.mark.parametrize(
    ("options", "height_unit", "distance_unit", "error"),
    [
        ({}, "Euclidean", "Euclidean", "Mean squared error"),
        ({"linkage": "ward"}, "Ward's distance", "Euclidean", "Mean squared error"),
        ({"metric": "hamming"}, "bits", "bits", "Mean bits in error"),
        ({"metric": "cosine"}, "1 \N{MINUS SIGN} cos", "1 \N{MINUS SIGN} cos", "Mean error"),
    ],
    ids=["l2", "ward", "hamming", "cosine"],
)
def test_units_are_named(page, service, options, height_unit, distance_unit, error):
    open_vocabulary(page, service, service.build(**options))
    expect(region(page, "Words against threshold")).to_contain_text(f"threshold ({height_unit})")
    expect(region(page, "Top of the tree")).to_contain_text(f"height ({height_unit})")
    expect(page.locator(".figures")).to_contain_text(error)
    press(page, "Try an example")
    expect(page.get_by_role("columnheader").last).to_have_text(f"Distance ({distance_unit})")


def test_a_lookup_gives_the_services_answer(page, service):
    open_vocabulary(page, service, service.post("vocab", b"[[0, 0], [30, 40]]")["id"])
    box = region(page, "Try a lookup")
    for text, outcome in (
        ("3, x", '"x" is not a number'),
        ("1 2 3", "3 columns"),
        (repr(np.array([np.nan, 1])), '"nan" is not a number'),
        (repr(np.arange(2000.0)), "leaves numbers out"),
        (repr(np.eye(2)), "2 rows"),
        ("array([], dtype=float32)", "paste a descriptor"),
    ):
        box.locator("textarea").fill(text)
        press(page, "Look up")
        expect(box.get_by_role("alert")).to_contain_text(outcome)

    row = np.array([27, 36], np.float32)
    for text in (
        *map(repr, (row, row[None], row[:, None], row.astype(np.uint8), list(row), (27.0, 36.0))),
        str(row),
        "27;36",
        "Out[7]: array([2.7e+01,\n       3.6e+01], shape=(2,), dtype=float32)",
        "tensor([27., 36.], device='cuda:0', dtype=torch.float16, grad_fn=<SelectBackward0>)",
        "<tf.Tensor: shape=(2,), dtype=float32, numpy=array([27., 36.], dtype=float32)>",
    ):
        box.locator("textarea").fill(text)
        press(page, "Look up")
        expect(box.get_by_role("cell"), text).to_have_text(["1", "5", "0", "45"])


def test_a_lookup_replaces_one_under_way(page, service):
    open_vocabulary(page, service, service.post("vocab", b"[[0, 0], [30, 40]]")["id"])
    box = region(page, "Try a lookup")
    hold(page, "**/nearest?k=5")
    box.locator("textarea").fill("27 36")
    press(page, "Look up")
    box.get_by_label("k", exact=True).fill("1")
    press(page, "Look up")
    expect(box.get_by_role("cell")).to_have_text(["1", "5"])


def test_every_download_is_the_apis_file(page, service):
    vocabulary = service.build()
    open_vocabulary(page, service, vocabulary)
    files = {}
    for button in region(page, "Download").get_by_role("button").all():
        with page.expect_download() as download:
            button.click()
        files[download.value.suggested_filename] = download.value.path().read_bytes()
    assert len(set(files.values())) == 10
    assert files["tree.npy"] == service.get(f"vocab/{vocabulary}/tree").content
    assert files["words.faiss"] == service.get(f"vocab/{vocabulary}/words", format="faiss").content


def test_the_snippets_run_and_are_copied(page, start, tmp_path):
    service = start("--api-key", "sesame")
    service.http.headers["Authorization"] = "Bearer sesame"
    vocabulary = service.build()
    page.add_init_script("sessionStorage.setItem('visword-key', 'sesame')")
    open_vocabulary(page, service, vocabulary)
    shutil.copy(SAMPLES / "sift.npy", tmp_path / "queries.npy")
    right = service.post(f"vocab/{vocabulary}/nearest", (SAMPLES / "sift.npy").read_bytes(), k=3)

    curl, python = page.locator("pre code").all()
    assert "sesame" not in page.content()
    assert json.loads(run_snippet(curl, tmp_path, VISWORD_API_KEY="sesame")) == right
    assert json.loads(run_snippet(python, tmp_path, VISWORD_API_KEY="sesame")) == right["words"][0]
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == curl.text_content()


KINDS = {
    "hamming": (
        RANDOM.integers(0, 256, (300, 32), np.uint8),
        {"metric": "hamming"},
        CHARTS,
    ),
    "one row": (np.array([[2.5]]), {}, [CHARTS[0], CHARTS[3]]),
    "two rows": (np.array([[0], [1]]), {}, CHARTS),
    "twins": (np.ones((50, 3)), {}, [CHARTS[0], CHARTS[3]]),
    "tiny values": (RANDOM.normal(size=(300, 2)) * 1e-20, {"linkage": "ward"}, CHARTS),
    "huge values": (RANDOM.normal(size=(300, 2)) * 1e30, {"sample": 100}, CHARTS),
    "no tree": (
        RANDOM.normal(size=(300, 4)),
        {"algorithm": "plain-chain", "threshold": 2},
        [CHARTS[0], CHARTS[3]],
    ),
}


@pytest.mark.parametrize(("rows", "options", "charts"), KINDS.values(), ids=KINDS)
def test_every_kind_of_vocabulary_has_a_page(page, service, rows, options, charts):
    open_vocabulary(page, service, service.build(npy(rows), **options))
    assert [name for name in CHARTS if region(page, name).count()] == charts
    assert not re.search("NaN|undefined|Infinity|null", page.locator("main").inner_html())
    assert page.get_by_text("dbow2.txt").count() == ("metric" in options)
    press(page, "Try an example")
    expect(page.get_by_role("cell").nth(1)).to_have_text("0")


def test_a_large_vocabulary_is_shown_from_a_small_answer(page, service):
    vocabulary = service.post("vocab", npy(RANDOM.normal(size=(65_536, 16))))["id"]
    open_vocabulary(page, service, vocabulary)
    expect(region(page, "Map of the words")).to_contain_text("3,000 of the 65,536 words")
    sizes = page.evaluate(
        "performance.getEntriesByType('resource').map(entry => entry.transferSize)"
    )
    assert 0 < sum(sizes) < 500_000


def test_deleting_asks_first(page, service):
    vocabulary = service.build()
    open_vocabulary(page, service, vocabulary)
    for answer, left in (("Cancel", 1), ("Delete", 0)):
        press(page, "Delete this vocabulary")
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
        expect(page.locator(".figures")).to_have_count(left)
        assert len(service.get("vocab").json()["items"]) == left
    page.goto(f"{service.url}/#/vocab/{vocabulary}")
    expect(page.get_by_role("alert")).to_contain_text("has been deleted")


def test_going_back_declines_to_delete(page, service):
    service.build(name="photos")
    page.goto(service.url)
    region(page, "Vocabularies").get_by_role("link", name="photos").click()
    press(page, "Delete this vocabulary")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    expect(region(page, "Vocabularies")).to_contain_text("photos")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(service.get("vocab").json()["items"]) == 1


def test_min_size_vocabulary_starts_at_its_threshold_and_keeps_min_size(page, service):
    vocabulary_id = service.build(threshold=333.3, min_size=3, name="parent")
    word_count = service.get(f"vocab/{vocabulary_id}").json()["words"]
    open_vocabulary(page, service, vocabulary_id)
    readout = page.locator("output")
    expect(readout).to_have_text(f"Threshold 333.3 gives {word_count} words with min_size=3")

    slider = page.get_by_role("slider")
    slider.fill(str(int(slider.input_value()) + 10))
    expected_count = re.search(r"gives (\d+) word", readout.text_content())[1]
    press(page, "Cut at this threshold")
    expect(page.get_by_role("heading", level=1)).to_contain_text("parent (threshold=")
    child = shown_vocabulary(page, service)
    assert (child["words"], child["options"]["min_size"]) == (int(expected_count), 3)
