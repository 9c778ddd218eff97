"""Search results: their count, their pictures and their lines."""

import io
import re
import struct

import numpy as np
import pytest
from inputs import encode_photo, make_payload, read_photo
from PIL import Image
from playwright.sync_api import expect
from support import (
    SAMPLES,
    choose_in_dialog,
    create_collection,
    npy,
    open_collection,
    press,
    region,
    store_image,
)

ASTRONAUT = read_photo("astronaut-1.jpg")
COFFEE = read_photo("coffee-1.jpg")
ORIENTATION_TAG = 0x0112
# For each EXIF orientation, the operation that turns an upright photo into the stored pixels.
STORED_TRANSPOSITIONS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
READ_PIXELS = """async (element) => {
  const image = Object.assign(new Image(), { src: element.getAttribute("href") });
  await image.decode();
  const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
  context.drawImage(image, 0, 0);
  const blob = await context.canvas.convertToBlob();
  return new Uint8Array(await blob.arrayBuffer()).join();
}"""


def search_file(page, name, content):
    page.locator("input[name=query]").set_input_files(make_payload(name, content))


def assert_shows_photo(element, content):
    """Checks that the SVG `image` element has the size and the pixels of the photo `content`."""
    expected = Image.open(io.BytesIO(content))
    size = tuple(int(element.get_attribute(side)) for side in ("width", "height"))
    assert size == expected.size
    shown = Image.open(io.BytesIO(bytes(map(int, element.evaluate(READ_PIXELS).split(",")))))
    pixels = [np.float32(image.convert("L").resize((32, 32))) for image in (shown, expected)]
    assert np.abs(pixels[0] - pixels[1]).mean() < 5


def encode_oriented(file_format, orientation):
    exif = Image.Exif()
    exif[ORIENTATION_TAG] = orientation
    stored = Image.open(io.BytesIO(ASTRONAUT)).transpose(STORED_TRANSPOSITIONS[orientation])
    return encode_photo(stored, file_format, exif=exif)


def move_exif_after_pixels(png):
    start = png.index(b"eXIf") - 4
    end = start + 12 + struct.unpack_from(">I", png, start)[0]
    return png[:start] + png[end:-12] + png[start:end] + png[-12:]


def test_query_is_drawn_upright_for_every_exif_orientation(page, service):
    open_collection(page, service, create_collection(service, {"a.jpg": ASTRONAUT}))
    queries = {f"{value}.webp": encode_oriented("WEBP", value) for value in STORED_TRANSPOSITIONS}
    queries["6.jpg"] = encode_oriented("JPEG", 6)
    queries["8.png"] = encode_oriented("PNG", 8)
    queries["late-exif.png"] = move_exif_after_pixels(encode_oriented("PNG", 6))
    for name, content in queries.items():
        search_file(page, name, content)
        expect(page.locator(".pair")).to_contain_text(f"{name} and a.jpg. Verified")
        assert_shows_photo(page.locator(".pair image").first, ASTRONAUT)


def test_query_in_other_formats_is_drawn_or_explained(page, service):
    open_collection(page, service, create_collection(service, {"a.jpg": ASTRONAUT}))
    pair = page.locator(".pair")
    for file_format, is_drawn in {"BMP": True, "GIF": True, "TIFF": False, "PPM": False}.items():
        name = f"query.{file_format.lower()}"
        search_file(page, name, encode_photo(Image.open(io.BytesIO(ASTRONAUT)), file_format))
        expect(pair).to_contain_text(f"{name} and a.jpg. Verified")
        if is_drawn:
            assert_shows_photo(pair.locator("image").first, ASTRONAUT)
        else:
            expect(pair).to_contain_text(f"{name} is not shown, because this browser cannot decode")
            expect(pair.locator("image")).to_have_count(1)
            expect(pair.locator(".outline")).to_have_count(0)


def test_replacing_matched_image_repeats_open_search(page, service):
    open_collection(page, service, create_collection(service, {"a.jpg": ASTRONAUT}))
    search_file(page, "query.jpg", (SAMPLES / "query.jpg").read_bytes())
    expect(page.locator(".pair")).to_contain_text("Verified")
    page.locator("input[name=photos]").set_input_files(make_payload("a.jpg", COFFEE))
    choose_in_dialog(page, "Replace")
    expect(region(page, "Search").get_by_role("status")).to_contain_text("Nothing is verified")
    expect(page.locator(".pair")).to_have_count(0)


def test_search_shows_picture_that_another_client_replaced(page, service):
    collection_id = create_collection(service, {"a.jpg": ASTRONAUT})
    open_collection(page, service, collection_id)
    search_file(page, "first.jpg", ASTRONAUT)
    expect(page.locator(".pair")).to_contain_text("first.jpg and a.jpg. Verified")
    store_image(service, collection_id, "a.jpg", COFFEE)
    region(page, "Search").get_by_role("listitem").first.click()
    assert_shows_photo(page.locator(".pair image").last, ASTRONAUT)

    search_file(page, "second.jpg", COFFEE)
    expect(page.locator(".pair")).to_contain_text("second.jpg and a.jpg. Verified")
    assert_shows_photo(page.locator(".pair image").last, COFFEE)


@pytest.mark.parametrize("match_count", [41, 60])
def test_verified_count_is_not_capped(page, service, match_count):
    generator = np.random.default_rng(0)
    descriptors = generator.integers(0, 100, (80, 128), np.uint8)
    keypoints = generator.uniform(0, 400, (80, 2))
    file = io.BytesIO()
    np.savez(
        file,
        names=[f"view-{index}" for index in range(match_count + 1)],
        counts=[80] * (match_count + 1),
        descriptors=np.tile(descriptors, (match_count + 1, 1)),
        keypoints=np.concatenate([keypoints + 20 * index for index in range(match_count + 1)]),
    )
    vocabulary_id = service.post("vocab", npy(descriptors))["id"]
    collection_id = service.post("collections", vocab=vocabulary_id)["id"]
    store_image(service, collection_id, "other", npy(descriptors[:1]))
    service.post(f"collections/{collection_id}/images", file.getvalue())
    open_collection(page, service, collection_id)
    press(page, "Search for view-0")
    search = region(page, "Search")
    expect(search.get_by_role("status")).to_have_text(f"{match_count} verified matches for view-0.")
    expect(search.locator(".tile")).to_have_count(12)
    press(page, "Show more matches")
    expect(search.locator(".tile.verified")).to_have_count(min(match_count, 48))


def test_words_card_follows_background_retraining(page, service):
    collection_id = create_collection(service, {"a.jpg": ASTRONAUT, "b.jpg": COFFEE})
    open_collection(page, service, collection_id)
    status = region(page, "Words").get_by_role("status")
    expect(status).to_have_text(re.compile(r"Word 0 of \d+ holds"))
    service.post("jobs", collection=collection_id, words=77, wait=60)
    expect(status).to_contain_text("Word 0 of 77 holds")
