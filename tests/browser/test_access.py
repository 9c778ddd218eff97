"""Keys, the keyboard, narrow screens and hostile names."""

import re

from playwright.sync_api import expect
from support import PAIRS, choose, go_to, open_vocabulary, press, region, shown_vocabulary


def enter_key(page, reason, key):
    expect(page.get_by_role("dialog")).to_contain_text(reason)
    page.keyboard.type(key)
    page.keyboard.press("Enter")


def test_the_key_is_asked_for(page, start):
    service = start("--api-key", "sésame", "--read-key", "reader")
    page.goto(service.url)
    press(page, "Cancel")
    expect(page.get_by_role("alert")).to_have_text("This service needs a key.")
    press(page, "Try again")
    enter_key(page, "needs a key", "guess")
    enter_key(page, "is wrong", "reader")
    press(page, "Use the sample")
    expect(page.locator(".chosen")).to_contain_text("sift.npy")
    press(page, "Build")
    enter_key(page, "only reads", "sésame")
    expect(region(page, "Download")).to_be_visible()

    page.reload()
    with page.expect_download():
        press(page, "words.npy")
    assert service.http.get(f"{service.url}/{page.url.split('#/')[1]}/overview").status_code == 401


def test_a_mistyped_api_key_leaves_the_read_key(page, start):
    service = start("--api-key", "sesame", "--read-key", "reader")
    page.goto(service.url)
    enter_key(page, "needs a key", "reader")
    choose(page, "pairs.csv", PAIRS)
    press(page, "Build")
    enter_key(page, "only reads", "sesam")
    expect(page.get_by_role("dialog")).to_contain_text("is wrong")
    page.keyboard.press("Escape")
    expect(page.get_by_role("alert")).to_contain_text("only reads")
    page.reload()
    expect(region(page, "Vocabularies")).to_contain_text("None yet")


def test_the_key_dialog_belongs_to_its_view(page, start):
    service = start("--api-key", "sesame", "--read-key", "reader")
    page.goto(f"{service.url}/#/jobs")
    enter_key(page, "needs a key", "reader")
    go_to(page, "Vocabularies")
    choose(page, "pairs.csv", PAIRS)
    press(page, "Build")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Jobs")
    expect(page.get_by_role("dialog")).to_have_count(0)


def tab_to(page, name, key="Tab"):
    label = "(it => it.ariaLabel ?? it.labels?.[0]?.textContent ?? it.textContent)(document.activeElement)"
    for _ in range(40):
        page.keyboard.press(key)
        if page.evaluate(label) == name:
            return
    raise AssertionError(f"the keyboard cannot reach {name}")


def test_the_keyboard_is_enough(page, service):
    page.goto(service.url)
    expect(page.locator(".dropzone")).to_be_visible()
    tab_to(page, "Use the sample")
    page.keyboard.press("Enter")
    expect(page.locator(".chosen")).to_contain_text("sift.npy")
    tab_to(page, "words")
    page.keyboard.type("50\n")
    assert shown_vocabulary(page, service)["words"] == 50
    expect(page.get_by_role("heading", level=1)).to_be_focused()

    tab_to(page, "Try an example")
    page.keyboard.press("Space")
    expect(page.get_by_role("row")).to_have_count(6)
    tab_to(page, "Threshold")
    page.keyboard.press("End")
    tab_to(page, "Cut at this threshold")
    page.keyboard.press("Enter")
    expect(page.locator(".dot")).to_have_count(1)

    tab_to(page, "Jobs", "Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Jobs")).to_be_focused()
    tab_to(page, "cancelled")
    page.keyboard.press("Enter")
    expect(region(page, "Newest first").get_by_text("None.")).to_be_visible()


def test_nothing_is_wider_than_a_phone(page, service):
    page.set_viewport_size({"width": 320, "height": 640})
    vocabulary = service.build(name="unbroken" * 40)
    for path, last in (
        ("", ".entries a"),
        (f"#/vocab/{vocabulary}", ".dot"),
        ("#/jobs", ".tabs"),
        ("docs", "#schemas"),
    ):
        page.goto(f"{service.url}/{path}")
        expect(page.locator(last).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path


def test_names_are_text(page, service):
    name = "<img src=x onerror=alert(1)>'\"&amp;"
    open_vocabulary(page, service, service.build(name=name))
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    page.get_by_role("link", name="Vocabularies").click()
    expect(page.locator(".entries strong")).to_have_text(name)
    expect(page.locator("main img")).to_have_count(0)


def test_the_policy_allows_nothing_inline_or_from_elsewhere(service):
    for path in ("", "docs"):
        policy = service.get(path).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert not re.search(r"unsafe|\*|http|data:", policy)
