"""Requests that create a resource, when a proxy forwards them and then answers 503."""

import pytest
from inputs import make_payload, read_photo
from playwright.sync_api import expect
from support import PAIRS, choose, list_collections, open_vocabulary, press, shown_vocabulary


def lose_first_response(page, service, path):
    """Forwards the next POST to `path` to the service, and answers 503 in place of its response."""
    forwarded_requests = []

    def handle_request(route):
        if route.request.method != "POST" or forwarded_requests:
            route.fallback()
            return
        request = route.request
        forwarded_requests.append(request)
        response = service.http.post(request.url, request.post_data_buffer, headers=request.headers)
        response.raise_for_status()
        route.fulfill(status=503, body="Service Unavailable")

    page.route(f"**/{path}?*", handle_request)


def count_items(service, path):
    return len(service.get(path).json()["items"])


@pytest.fixture(autouse=True)
def remove_random_uuid(page):
    """A page that is served over plain HTTP to another host has no `crypto.randomUUID`."""
    page.add_init_script("delete Crypto.prototype.randomUUID")


@pytest.mark.parametrize("retry_button", ["Try again", None])
@pytest.mark.parametrize(("action", "path"), [("Build", "jobs"), ("Import", "vocab")])
def test_retried_upload_creates_one_resource(page, service, action, path, retry_button):
    page.goto(service.url)
    lose_first_response(page, service, path)
    choose(page, "pairs.csv", PAIRS)
    press(page, action)
    expect(page.get_by_role("alert")).to_contain_text("503")
    press(page, retry_button or action)
    shown_vocabulary(page, service)
    assert count_items(service, path) == 1


@pytest.mark.parametrize("path", ["datasets", "jobs"])
def test_retried_photo_build_creates_one_job_and_leaves_no_dataset(page, service, path):
    page.goto(service.url)
    lose_first_response(page, service, path)
    photos = [make_payload(name, read_photo(name)) for name in ("coffee-1.jpg", "rocket-1.jpg")]
    page.locator("input[type=file]").set_input_files(photos)
    expect(page.locator(".chosen")).to_contain_text("2 photos")
    press(page, "Build")
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        press(page, "Try again")
    assert shown_vocabulary(page, service)["input"]["images"] == 2
    assert (count_items(service, "jobs"), count_items(service, "datasets")) == (1, 0)


def test_retried_cut_creates_one_job(page, service):
    open_vocabulary(page, service, service.build(name="parent"))
    lose_first_response(page, service, "jobs")
    press(page, "Cut at this threshold")
    press(page, "Try again")
    expect(page.get_by_role("heading", level=1)).to_contain_text("parent (threshold=")
    assert count_items(service, "jobs") == 2


def test_retried_collection_is_created_once_with_its_files(page, service):
    page.goto(f"{service.url}/#/photos")
    lose_first_response(page, service, "collections")
    photo = make_payload("a.jpg", read_photo("coffee-1.jpg"))
    page.locator("input[name=photos]").set_input_files(photo)
    press(page, "Try again")
    expect(page.locator(".lead")).to_contain_text("1 image ")
    assert len(list_collections(service)) == 1
