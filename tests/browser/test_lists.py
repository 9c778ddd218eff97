"""Finding jobs and vocabularies, and keeping them up to date."""

import re

import pytest
from playwright.sync_api import expect
from support import PAIRS, go_to, hold, notices, press, region


def test_a_long_list_comes_a_page_at_a_time_and_stays_up_to_date(page, service):
    for number in range(15):
        service.post("vocab", PAIRS, name=f"number {number}")
    page.goto(service.url)
    links = region(page, "Vocabularies").get_by_role("link")
    expect(links).to_have_count(12)
    press(page, "Show more")
    expect(links.last).to_contain_text("number 0")
    expect(page.get_by_role("button", name="Show more")).to_be_hidden()

    service.post("vocab", PAIRS, name="from elsewhere")
    expect(links).to_have_count(16)
    expect(page.get_by_role("link", name="number 2")).to_be_focused()


def test_every_job_can_be_found(page, service):
    service.post(f"jobs/{service.start_long_job(name='given up')}/cancel")
    page.goto(service.url)
    expect(region(page, "Jobs")).to_contain_text("given upcancelled")
    for number in range(14):
        service.post("jobs", b"1\n1\n1\n", words=3, name=f"twins {number}", wait=60)
    service.build(PAIRS, name="pairs")

    page.get_by_role("link", name="All jobs").click()
    links = region(page, "Newest first").get_by_role("link")
    expect(links).to_have_count(12)
    press(page, "Show more")
    expect(links).to_have_count(16)
    states = page.get_by_role("navigation", name="States")
    states.get_by_role("link", name="succeeded").click()
    expect(links).to_contain_text(["pairs"])
    expect(links).to_have_count(1)
    states.get_by_role("link", name="cancelled").click()
    page.get_by_role("link", name="given up").click()
    expect(region(page, "Job")).to_contain_text("cancelled")


@pytest.mark.parametrize("view", ["", "jobs", "jobs/{job}"])
def test_a_view_recovers_from_an_outage(page, start, tmp_path, view):
    service = start(folder=tmp_path)
    job = service.start_long_job()
    page.goto(f"{service.url}/#/{view.format(job=job)}")
    main, progress = page.locator("main"), re.compile(r"\d%")
    expect(main).to_contain_text(progress)

    service.kill()
    expect(notices(page)).to_contain_text("does not answer")
    expect(main).to_contain_text("state unknown")
    expect(main).not_to_contain_text(progress)

    start(folder=tmp_path, url=service.url).post(f"jobs/{job}/cancel")
    expect(main).to_contain_text(re.compile(r"cancelled( ·|Cancel)"))
    expect(notices(page)).to_be_empty()


def test_a_job_that_a_restart_lost_is_not_shown_as_running(page, start):
    service = start()
    page.goto(f"{service.url}/#/jobs/{service.start_long_job()}")
    expect(page.get_by_role("progressbar")).to_be_visible()
    service.kill()
    start(url=service.url)
    expect(notices(page).get_by_role("button", name="Try again")).to_be_visible()
    expect(region(page, "Job")).to_contain_text("state unknown")
    go_to(page, "Vocabularies")
    expect(notices(page)).to_be_empty()


def test_charts_that_failed_to_load_are_tried_again(page, service):
    release = hold(page, "**/overview")
    page.goto(f"{service.url}/#/vocab/{service.build()}")
    release(fail=True)
    press(page, "Try again")
    expect(page.locator(".dot").first).to_be_visible()
