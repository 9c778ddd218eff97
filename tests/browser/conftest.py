"""A real service and a real Chromium. Run with `pytest tests/browser` after `cargo build`.

VISWORD_BINARY and CHROMIUM name other programs than target/debug/visword and the one on PATH.
"""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
BINARY = os.environ.get("VISWORD_BINARY", ROOT / "target/debug/visword")
expect.set_options(timeout=60_000)


@dataclass
class Service:
    url: str
    http: requests.Session
    process: subprocess.Popen

    def kill(self):
        self.process.kill()
        self.process.wait()

    def get(self, path, **query):
        answer = self.http.get(f"{self.url}/{path}", params=query)
        answer.raise_for_status()
        return answer

    def post(self, path, body=None, **query):
        answer = self.http.post(f"{self.url}/{path}", params=query, data=body)
        answer.raise_for_status()
        return answer.json()

    def build(self, body=None, **options):
        """The id of a new vocabulary, by default of the sample photos."""
        job = self.post(
            "jobs",
            body or (ROOT / "samples/photos.npz").read_bytes(),
            wait=60,
            **options,
        )
        assert job["state"] == "succeeded", job
        return job["vocab_id"]

    def start_long_job(self, **options):
        """The id of a job that outlasts a test."""
        rows = "\n".join(map(str, range(300_000)))
        return self.post("jobs", rows, algorithm="plain-chain", **options)["id"]


@pytest.fixture
def start():
    processes = []

    def start(*flags, url="http://127.0.0.1:0", folder=None):
        storage = ["--data-dir", folder] if folder else ["--in-memory"]
        command = [BINARY, *storage, "--listen", url.removeprefix("http://"), *flags]
        processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env={}))
        urls = (re.search(r"http://\S+", line) for line in processes[-1].stderr)
        return Service(next(filter(None, urls))[0], requests.Session(), processes[-1])

    yield start
    for process in processes:
        process.terminate()
        process.communicate()


@pytest.fixture
def service(start):
    return start()


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, a breach of its policy or an outside request."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []

    def check_message(message):
        url = message.location["url"]
        is_failed_call = (
            re.search("status of (4|503)|net::ERR_", message.text) and "/assets/" not in url
        )
        # The browser fetches the icon when it likes, also from a service that has just stopped.
        is_late_icon = "net::ERR_" in message.text and url.endswith("/assets/icon.svg")
        if message.type in ("error", "warning") and not (is_failed_call or is_late_icon):
            faults.append(message.text)

    def check_request(request):
        if not re.match(r"(blob:)?http://127\.0\.0\.1:", request.url):
            faults.append(request.url)

    page.on("pageerror", faults.append)
    page.on("console", check_message)
    page.on("request", check_request)
    yield page
    context.close()
    assert faults == []
