"""Uploads and downloads that take a while."""

import pytest
from playwright.sync_api import expect
from support import (
    PAIRS,
    choose,
    go_to,
    hold,
    notices,
    open_vocabulary,
    press,
    region,
    shown_vocabulary,
    warns_on_leaving,
)


def start_slow_upload(page, service, content):
    page.goto(service.url)
    choose(page, "slow.csv", content)
    release = hold(page, "**/jobs?name=*")
    press(page, "Build")
    expect(notices(page)).to_contain_text("Uploading slow.csv")
    return release


def test_an_upload_is_cancelled(page, service):
    page.goto(service.url)
    choose(page, "slow.csv", PAIRS * 100_000)
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 1000}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", slow)
    press(page, "Build")
    expect(page.get_by_role("progressbar", name="Upload")).to_be_in_viewport()
    press(page, "Cancel the upload")
    expect(notices(page)).to_be_empty()
    expect(page.get_by_role("button", name="Build")).to_be_focused()
    assert not warns_on_leaving(page)
    assert service.get("jobs").json()["items"] == []


def test_an_upload_carries_on_in_another_view(page, service):
    release = start_slow_upload(page, service, PAIRS)
    go_to(page, "Jobs")
    expect(page.get_by_role("heading", level=1)).to_have_text("Jobs")
    expect(notices(page)).to_contain_text("Uploading slow.csv")
    release()
    expect(notices(page)).to_contain_text("Uploaded slow.csv")
    assert page.url.endswith("#/jobs")
    notices(page).get_by_role("link", name="slow.csv").click()
    assert shown_vocabulary(page, service)["input"]["rows"] == 4
    expect(notices(page)).to_be_empty()


def test_an_upload_that_fails_in_another_view_says_so_and_keeps_the_form(page, service):
    release = start_slow_upload(page, service, b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    go_to(page, "Jobs")
    expect(page.get_by_role("heading", level=1)).to_have_text("Jobs")
    release()
    expect(notices(page)).to_contain_text("The upload of slow.csv failed")
    expect(notices(page)).to_contain_text("JPEG")
    go_to(page, "Vocabularies")
    expect(page.locator(".chosen")).to_contain_text("slow.csv")


def test_leaving_the_page_during_an_upload_asks_first(page, service):
    release = start_slow_upload(page, service, PAIRS)
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    with page.expect_event("dialog"):
        page.get_by_role("link", name="API").click(no_wait_after=True)
    assert asked == ["beforeunload"]
    release()
    assert shown_vocabulary(page, service)["name"] == "slow.csv"
    assert not warns_on_leaving(page)


@pytest.mark.parametrize("mime_type", ["", "text/csv", "application/x-www-form-urlencoded"])
def test_a_file_is_sent_as_bytes_whatever_the_browser_takes_it_for(page, service, mime_type):
    page.goto(service.url)
    file = {"name": "rows", "mimeType": mime_type, "buffer": PAIRS}
    page.locator("input[type=file]").set_input_files(file)
    with page.expect_request(lambda request: request.method == "POST") as sent:
        press(page, "Build")
    assert sent.value.headers["content-type"] == "application/octet-stream"


def test_downloads_run_side_by_side(page, service):
    open_vocabulary(page, service, service.build())
    release = hold(page, "**/tree")
    press(page, "tree.npy")
    with page.expect_download() as second:
        press(page, "words.csv")
    assert warns_on_leaving(page)
    with page.expect_download() as first:
        release()
    assert [it.value.suggested_filename for it in (first, second)] == ["tree.npy", "words.csv"]
    assert not warns_on_leaving(page)


def test_a_failed_download_is_named_in_the_window(page, service):
    open_vocabulary(page, service, service.build())
    release = hold(page, "**/tree")
    press(page, "tree.npy")
    page.evaluate("scrollTo(0, 0)")
    release(fail=True)
    alert = region(page, "Download").get_by_role("alert")
    expect(alert).to_contain_text("tree.npy")
    expect(alert).to_be_in_viewport(ratio=1)
