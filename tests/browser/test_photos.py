"""Collections of photos: adding, searching, matches and words."""

import re

from playwright.sync_api import expect
from support import SAMPLES, go_to, press, region

HEIC = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"


def photo(name, called=None):
    content = (SAMPLES / name).read_bytes()
    return {"name": called or name.split("/")[-1], "mimeType": "image/jpeg", "buffer": content}


def expect_pictures(part, count):
    expect(part.locator("img")).to_have_count(count)
    assert part.locator("img").evaluate_all("all => Promise.all(all.map(it => it.decode()))")


def test_one_click_shows_a_verified_match_with_its_lines_and_outline(page, service):
    page.goto(service.url)
    press(page, "Search the sample photos")
    search = region(page, "Search")
    expect(search.get_by_role("status")).to_have_text(
        "3 verified matches for query.jpg.", timeout=60_000
    )
    expect(search.get_by_role("listitem").first).to_contain_text("astronaut")
    expect(search.locator(".pair image")).to_have_count(2)
    expect(search.locator(".pair .outline")).to_be_visible()
    assert search.locator(".pair line").count() >= 20
    expect_pictures(region(page, "Images"), 12)

    words = region(page, "Words")
    expect(words.get_by_role("img", name="Patches").locator("image")).to_have_count(24)
    neighbour = words.get_by_role("listitem").first
    number = re.search(r"Word (\d+) ·", neighbour.text_content())[1]
    neighbour.get_by_role("button").click()
    expect(words.get_by_role("status")).to_contain_text(f"Word {number} of")


def test_own_photos_are_added_searched_and_removed_with_a_key(page, start):
    service = start("--api-key", "sesame")
    page.goto(f"{service.url}/#/photos")
    page.get_by_role("dialog").locator("input").fill("sesame")
    page.keyboard.press("Enter")
    odd = "<b>#1?%20.jpg"
    refused = {"name": "IMG_1.HEIC", "mimeType": "image/heic", "buffer": HEIC}
    files = [
        photo("photos/coffee-1.jpg", odd),
        photo("photos/coffee-2.jpg"),
        photo("photos/rocket-1.jpg"),
    ]
    page.locator("input[name=photos]").set_input_files([*files, refused])
    expect(page.get_by_text("Added 3 images, replaced 0 and skipped 0.")).to_be_visible(
        timeout=60_000
    )
    expect(page.get_by_role("list", name="Rejected files")).to_contain_text("IMG_1.HEIC: ")
    images, search = region(page, "Images"), region(page, "Search")
    expect_pictures(images, 3)

    press(page, "Search for coffee-2.jpg")
    expect(search.get_by_role("listitem").first).to_contain_text(f"{odd}Verified")
    page.locator("input[name=query]").set_input_files([photo("query.jpg")])
    expect(search.get_by_role("status")).to_contain_text("Nothing is verified")
    expect(search.locator(".pair")).to_have_count(0)

    press(page, f"Remove {odd}")
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.locator(".lead")).to_contain_text("2 images")
    images.locator("input[name=folder]").set_input_files(SAMPLES / "photos")
    expect(page.locator(".lead")).to_contain_text("14 images", timeout=60_000)
    expect(images).to_contain_text("photos/chelsea-1.jpg")

    press(page, "Delete this collection")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(region(page, "Collections")).to_contain_text("None yet")


def test_it_works_by_keyboard_at_phone_size(page, service):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(service.url)
    go_to(page, "Photos")
    page.get_by_role("button", name="Search the sample photos").press("Enter")
    search = region(page, "Search")
    expect(search.locator(".pair")).to_be_visible(timeout=60_000)
    page.get_by_role("button", name="Search for chelsea-1.jpg").press("Enter")
    expect(search.get_by_role("status")).to_be_focused()
    expect(search.get_by_role("status")).to_have_text("2 verified matches for chelsea-1.jpg.")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(search.get_by_role("listitem").nth(1).get_by_role("button")).to_have_attribute(
        "aria-pressed", "true"
    )
    expect(search.locator(".pair")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_images_that_came_as_descriptors_are_shown_without_pictures(page, service):
    collection = service.post("collections")["id"]
    service.post(f"collections/{collection}/images", (SAMPLES / "photos.npz").read_bytes())
    page.goto(f"{service.url}/#/collections/{collection}")
    expect(region(page, "Images").get_by_text("No picture")).to_have_count(8)
    press(page, "Search for brick")
    region(page, "Search").get_by_role("listitem").first.click()
    expect(page.locator(".pair")).to_contain_text("Not verified · no geometry")
    expect(region(page, "Words")).to_be_hidden()
