"""Steps that many tests take."""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

SAMPLES = Path(__file__).parents[2] / "samples"
PAIRS = b"0,0\n0,2\n50,50\n52,50\n"


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def press(page, name):
    page.get_by_role("button", name=name).click()


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def go_to(page, name):
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()


def notices(page):
    return page.get_by_role("complementary", name="Notices")


def choose(page, name, content):
    page.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "", "buffer": content}
    )


def hold(page, pattern):
    """Keeps matching requests from being sent. Returns a function that lets them go or fail."""
    held = []
    page.route(pattern, lambda route: held.append(route))

    def release(fail=False):
        while not held:
            page.wait_for_timeout(20)
        for route in held:
            route.abort() if fail else route.continue_()
        page.unroute(pattern)

    return release


def warns_on_leaving(page):
    """Whether the browser would now ask before the page is closed."""
    return not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def figure(page, label):
    return page.locator(f"dt:text-is('{label}') + dd")


def open_vocabulary(page, service, vocabulary):
    page.goto(f"{service.url}/#/vocab/{vocabulary}")
    expect(page.locator(".dot").first).to_be_visible()


def shown_vocabulary(page, service):
    """Waits for a vocabulary's page, and returns what the API says of it."""
    expect(page.locator(".dot").first).to_be_visible()
    return service.get(page.url.split("#/")[1]).json()


def run_snippet(code, folder, epilogue="", **variables):
    """Runs the text of a code element and `epilogue` as a user would, and returns the output."""
    is_python = code.get_attribute("data-language") == "Python"
    strict_curl = 'curl() { command curl --silent --show-error --fail-with-body "$@"; }\n'
    program = [sys.executable] if is_python else ["bash", "-euo", "pipefail"]
    text = ("" if is_python else strict_curl) + code.text_content() + epilogue
    done = subprocess.run(
        [*program, "-c", text],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, (text, done.stdout, done.stderr)
    return done.stdout


def drop(page, *paths):
    """Drags files or folders from the disk onto the drop zone."""
    box = page.locator(".dropzone").bounding_box()
    data = {
        "items": [],
        "files": [str(path) for path in paths],
        "dragOperationsMask": 1,
    }
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send(
            "Input.dispatchDragEvent",
            {"type": step, "x": box["x"] + 9, "y": box["y"] + 9, "data": data},
        )


def choose_in_dialog(page, label):
    page.get_by_role("dialog").get_by_role("button", name=label).click()


def store_image(service, collection_id, name, content):
    url = f"{service.url}/collections/{collection_id}/images"
    service.http.post(url, files={"file": (name, content)}).raise_for_status()


def create_collection(service, images):
    """Returns the id of a new collection of `images`, which maps names to file contents."""
    collection_id = service.post("collections")["id"]
    for name, content in images.items():
        store_image(service, collection_id, name, content)
    return collection_id


def list_collections(service):
    return service.get("collections").json()["items"]


def list_image_names(service, collection_id):
    images = service.get(f"collections/{collection_id}/images").json()["items"]
    return [image["name"] for image in images]


def open_collection(page, service, collection_id):
    page.goto(f"{service.url}/#/collections/{collection_id}")
    expect(region(page, "Images")).to_be_visible()
