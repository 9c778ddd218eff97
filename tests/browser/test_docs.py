"""The API reference."""

import json
import re

import pytest
from playwright.sync_api import expect
from support import run_snippet

# Examples that remove something run last, in this order.
LAST = [
    "cancel_job",
    "delete_job",
    "delete_image",
    "delete_collection",
    "delete_part",
    "delete_dataset",
    "delete_alias",
    "drop_rows",
    "delete_vocabulary",
]
SHELL_VARIABLES = ["job", "vocab", "dataset", "collection"]
KEY = {"VISWORD_API_KEY": "sesame"}


@pytest.fixture(params=["open", "with keys"])
def service(request, start):
    if request.param == "open":
        return start()
    service = start("--api-key", "sesame", "--read-key", "reader")
    service.http.headers["Authorization"] = "Bearer sesame"
    return service


def test_the_first_steps_run(page, service, tmp_path):
    page.goto(f"{service.url}/docs")
    expect(page.locator("#first-lookup")).to_be_visible()
    curl, python = page.locator("#first-lookup pre code").all()
    assert len(json.loads(run_snippet(curl, tmp_path, **KEY))["matches"]) == 3
    assert run_snippet(python, tmp_path, **KEY).count("[") == 6
    needs_key = "Authorization" in service.http.headers
    assert ("VISWORD_API_KEY" in page.locator("main").text_content()) == needs_key


def run_setup(page, directory):
    """Runs the page's setup commands, and returns the variables that they set."""
    epilogue = "\necho; echo " + " ".join(f"${name}" for name in SHELL_VARIABLES)
    output = run_snippet(page.locator("#setup pre code"), directory, epilogue, **KEY)
    return dict(zip(SHELL_VARIABLES, output.splitlines()[-1].split(), strict=True))


def test_every_example_runs_after_page_setup(page, service, tmp_path):
    paths = service.get("openapi.json").json()["paths"]
    names = {operation["operationId"] for item in paths.values() for operation in item.values()}
    page.goto(f"{service.url}/docs")
    expect(page.locator(".route")).to_have_count(len(names))
    query_removals = sorted(name for name in names if re.fullmatch("delete_.*_by_query", name))

    for batch in (query_removals, [*sorted(names - {*query_removals, *LAST}), *LAST]):
        variables = run_setup(page, tmp_path)
        for name in batch:
            if name == "cancel_job":
                variables["job"] = service.start_long_job()
            run_snippet(page.locator(f"#{name} pre code"), tmp_path, **variables, **KEY)
    assert (tmp_path / "words.faiss").read_bytes().startswith(b"IxF2")


def test_parameters_and_links_are_shown(page, service):
    page.goto(f"{service.url}/docs#get_words")
    expect(page.locator("#get_words")).to_be_in_viewport()
    expect(page.locator("#get_words")).to_contain_text("dbow2")
    targets = page.locator("main a[href^='#']").evaluate_all(
        "links => links.map(link => link.hash)"
    )
    assert "#Job" in targets
    assert [target for target in set(targets) if page.locator(target).count() != 1] == []
    assert "undefined" not in page.locator("main").text_content()


def test_introduction_names_every_metric(page, service):
    page.goto(f"{service.url}/docs")
    expect(page.locator(".lead")).to_contain_text(re.compile("Euclidean.*cosine.*Hamming"))
