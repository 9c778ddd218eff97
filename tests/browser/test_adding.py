"""Adding images to a collection: name collisions, mixed directories, metrics and outages."""

import re
import signal

import pytest
from inputs import (
    create_mixed_directory,
    encode_blank_photo,
    generate_packed_bits,
    make_payload,
    read_photo,
)
from playwright.sync_api import expect
from support import (
    choose_in_dialog,
    create_collection,
    drop,
    go_to,
    hold,
    list_collections,
    list_image_names,
    notices,
    open_collection,
    press,
    region,
    store_image,
)

COFFEE = read_photo("coffee-1.jpg")
ROCKET = read_photo("rocket-1.jpg")
CHELSEA = read_photo("chelsea-1.jpg")


def add_files(page, files):
    payloads = [make_payload(name, content) for name, content in files.items()]
    page.locator("input[name=photos]").set_input_files(payloads)


def expect_outcome(page, text):
    expect(page.locator(".adding").get_by_role("status")).to_have_text(text)


def get_thumbnail(service, collection_id, name):
    return service.get(f"collections/{collection_id}/thumbnails/{name}").content


@pytest.mark.parametrize(
    ("choice", "outcome", "new_names", "is_replaced"),
    [
        ("Replace", "Added 1 image, replaced 2 and skipped 1.", [], True),
        ("Skip", "Added 1 image, replaced 0 and skipped 3.", [], False),
        ("Keep both", "Added 3 images, replaced 0 and skipped 1.", ["a (3).jpg", "b (2)"], False),
    ],
)
def test_collisions_are_resolved_by_one_dialog(
    page, service, choice, outcome, new_names, is_replaced
):
    stored = {"a.jpg": COFFEE, "a (2).jpg": CHELSEA, "b": COFFEE, "same.jpg": CHELSEA}
    collection_id = create_collection(service, stored)
    original_thumbnail = get_thumbnail(service, collection_id, "a.jpg")
    open_collection(page, service, collection_id)
    add_files(page, {"a.jpg": ROCKET, "b": ROCKET, "same.jpg": CHELSEA, "new.jpg": ROCKET})
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(["a.jpg", "b"])
    assert get_thumbnail(service, collection_id, "a.jpg") == original_thumbnail

    choose_in_dialog(page, choice)
    expect_outcome(page, outcome)
    assert set(list_image_names(service, collection_id)) == {*stored, "new.jpg", *new_names}
    rocket_thumbnail = get_thumbnail(service, collection_id, "new.jpg")
    expected_thumbnail = rocket_thumbnail if is_replaced else original_thumbnail
    assert get_thumbnail(service, collection_id, "a.jpg") == expected_thumbnail


def test_collision_question_survives_navigation_and_cancel(page, service):
    open_collection(page, service, create_collection(service, {"a.jpg": COFFEE}))
    release = hold(page, "**/image?*replace=false*")
    add_files(page, {"a.jpg": ROCKET})
    expect_outcome(page, "Adding 1 of 1: a.jpg")
    go_to(page, "Jobs")
    expect(page.get_by_role("heading", level=1)).to_have_text("Jobs")
    release()
    notices(page).get_by_role("link", name="Open the collection").click()
    choose_in_dialog(page, "Cancel")
    press(page, "Choose what to do")
    choose_in_dialog(page, "Replace")
    expect_outcome(page, "Added 0 images, replaced 1 and skipped 0.")


def test_names_with_dot_segments_are_shown_and_removed(page, service):
    names = ["..", "/data//a.jpg"]
    collection_id = create_collection(service, dict.fromkeys(names, COFFEE))
    open_collection(page, service, collection_id)
    expect(region(page, "Images").locator("img")).to_have_count(2)
    press(page, "Remove ..")
    choose_in_dialog(page, "Remove")
    expect(page.locator(".lead")).to_contain_text("1 image ")
    assert list_image_names(service, collection_id) == ["/data//a.jpg"]


@pytest.mark.parametrize("method", ["choose", "drop"])
def test_mixed_directory_adds_only_photos(page, service, tmp_path, method):
    directory = create_mixed_directory(tmp_path)
    page.goto(f"{service.url}/#/photos")
    if method == "drop":
        drop(page, directory)
    else:
        page.locator("input[name=folder]").set_input_files(directory)
    expect_outcome(page, "Added 4 images, replaced 0 and skipped 0.")
    expect(page.get_by_text("8 other files skipped")).to_be_visible()
    rejected_names = page.get_by_role("list", name="Rejected files").locator("strong")
    assert sorted(rejected_names.all_text_contents()) == ["trip/empty.jpg", "trip/truncated.jpg"]
    expect(page.get_by_role("list", name="Warnings")).to_contain_text(
        "trip/blank.png: it has no features"
    )
    [collection] = list_collections(service)
    expected_names = {"blank.png", "coffee.jpg", "no-extension", "rocket.JPG"}
    assert set(list_image_names(service, collection["id"])) == {
        f"trip/{name}" for name in expected_names
    }


def test_table_and_empty_file_among_chosen_photos_are_skipped(page, service):
    page.goto(f"{service.url}/#/photos")
    add_files(page, {"GPS.csv": b"1,2\n3,4\n5,6\n", "a.txt": b"", "b.jpg": COFFEE, "c.jpg": ROCKET})
    expect_outcome(page, "Added 2 images, replaced 0 and skipped 0.")
    add_files(page, {"labels.txt": b""})
    expect(region(page, "Images").get_by_role("alert")).to_contain_text("only empty files")
    assert list_collections(service)[0]["images"] == 2


def test_table_with_photo_extension_is_rejected(page, service):
    page.goto(f"{service.url}/#/photos")
    add_files(page, {"a.jpg": b"1,2\n3,4\n5,6\n", "b.jpg": COFFEE})
    expect_outcome(page, "Added 1 image, replaced 0 and skipped 0.")
    expect(page.get_by_role("list", name="Rejected files").locator("strong")).to_have_text("a.jpg")


def test_descriptor_files_that_outnumber_photos_are_not_skipped(page, service):
    page.goto(service.url)
    files = {f"{index}.npy": generate_packed_bits(index) for index in range(3)}
    files["plot.png"] = encode_blank_photo()
    payloads = [make_payload(name, content) for name, content in files.items()]
    page.locator("input[type=file]").set_input_files(payloads)
    expect(page.locator(".chosen")).to_contain_text("4 files")


@pytest.mark.parametrize(("choice", "metric"), [("Bits", "hamming"), ("Numbers", "l2")])
def test_packed_bits_restart_new_collection_with_chosen_metric(page, service, choice, metric):
    page.goto(f"{service.url}/#/photos")
    add_files(page, {f"{index}.npy": generate_packed_bits(index) for index in range(5)})
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        choose_in_dialog(page, choice)
    expect_outcome(page, "Added 5 images, replaced 0 and skipped 0.")
    [collection] = list_collections(service)
    assert (collection["metric"], collection["images"]) == (metric, 5)


def test_packed_bits_leave_existing_collection_intact(page, service):
    collection_id = create_collection(service, {})
    open_collection(page, service, collection_id)
    add_files(page, {"orb.npy": generate_packed_bits(0)})
    expect(page.get_by_role("dialog")).to_contain_text("This one stays")
    choose_in_dialog(page, "Bits")
    expect_outcome(page, "Added 1 image, replaced 0 and skipped 0.")
    assert [collection["images"] for collection in list_collections(service)] == [1, 0]


def test_adding_resumes_after_outage(page, start, tmp_path):
    service = start(folder=tmp_path)
    collection_id = create_collection(service, {})
    open_collection(page, service, collection_id)
    release = hold(page, re.compile(r"late\d"))
    add_files(page, {"a.jpg": COFFEE, "b.jpg": ROCKET, **{f"late{n}.jpg": CHELSEA for n in "1234"}})
    expect_outcome(page, "Adding 3 of 6: late3.jpg")
    service.kill()
    release(fail=True)
    expect(page.locator(".adding")).to_contain_text("4 files left to add")
    expect(notices(page)).to_contain_text("does not answer")
    expect(page.locator(".lead")).to_contain_text("unknown")

    service = start(folder=tmp_path, url=service.url)
    expect(page.locator(".lead")).to_contain_text("2 images")
    expect(region(page, "Images").locator("img")).to_have_count(2)
    page.locator(".adding").get_by_role("button", name="Try again").click()
    expect_outcome(page, "Added 6 images, replaced 0 and skipped 0.")
    expect(page.locator(".lead")).to_contain_text("6 images")


def test_file_deleted_before_upload_is_rejected_by_name(page, service, tmp_path):
    paths = [tmp_path / "a.jpg", tmp_path / "gone.jpg"]
    for path in paths:
        path.write_bytes(COFFEE)
    page.goto(f"{service.url}/#/photos")
    release = hold(page, "**/collections?name=*")
    with page.expect_request("**/collections?name=*"):
        page.locator("input[name=photos]").set_input_files(paths)
    paths[1].unlink()
    release()
    expect_outcome(page, "Added 1 image, replaced 0 and skipped 0.")
    expect(page.get_by_role("list", name="Rejected files")).to_contain_text("gone.jpg: it has")


@pytest.mark.parametrize("action", ["add", "navigate"])
def test_paused_service_is_reported(page, service, action):
    open_collection(page, service, create_collection(service, {}))
    service.process.send_signal(signal.SIGSTOP)
    try:
        if action == "add":
            add_files(page, {"a.jpg": COFFEE})
        else:
            go_to(page, "Photos")
        expect(notices(page)).to_contain_text("does not answer")
    finally:
        service.process.send_signal(signal.SIGCONT)
    expect(page.locator("main")).to_contain_text("1 image" if action == "add" else "Photo search")
    expect(notices(page)).to_be_empty()


def test_stop_aborts_stalled_uploads(page, service):
    open_collection(page, service, create_collection(service, {}))
    hold(page, "**/image?*")
    add_files(page, {f"{index}.jpg": COFFEE for index in range(5)})
    press(page, "Stop")
    expect_outcome(page, "Added 0 images, replaced 0 and skipped 0. Stopped with 5 files left.")


def test_changes_by_another_client_appear(page, service):
    collection_id = create_collection(service, {"a.jpg": COFFEE})
    open_collection(page, service, collection_id)
    store_image(service, collection_id, "b.jpg", ROCKET)
    expect(region(page, "Images").locator(".name")).to_have_text(["a.jpg", "b.jpg"])
