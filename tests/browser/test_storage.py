"""What datasets and vocabularies store, and freeing it."""

from playwright.sync_api import expect
from support import PAIRS, figure, open_vocabulary, press, region


def kilobytes(record):
    return f"{record['stored_bytes'] / 1000:.3g} kB"


def test_dropping_the_rows_asks_first_and_frees_them(page, service):
    vocabulary = service.build()
    before = service.get(f"vocab/{vocabulary}").json()
    page.goto(service.url)
    expect(region(page, "Vocabularies")).to_contain_text(kilobytes(before))
    expect(region(page, "Datasets")).to_be_hidden()
    open_vocabulary(page, service, vocabulary)
    for answer, left in (("Cancel", 1), ("Drop", 0)):
        press(page, "Drop the training rows")
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
        expect(page.get_by_role("button", name="Drop the training rows")).to_have_count(left)
        after = service.get(f"vocab/{vocabulary}").json()
        assert after["has_rows"] == bool(left)
        expect(figure(page, "Stored")).to_have_text(kilobytes(after))
    assert after["stored_bytes"] < before["stored_bytes"]
    expect(region(page, "Words against threshold")).to_contain_text("cannot be cut again")
    expect(page.get_by_role("button", name="Cut at this threshold")).to_have_count(0)


def test_a_dataset_shows_its_size_and_its_parts_a_page_at_a_time(page, service):
    path = f"datasets/{service.post('datasets', name='holiday')['id']}"
    names = [f"<b>{number:02} & more" for number in range(60)]
    for name in names:
        service.http.put(f"{service.url}/{path}/parts/{name}", PAIRS).raise_for_status()
    size = kilobytes(service.get(path).json())
    page.goto(service.url)
    expect(region(page, "Datasets")).to_contain_text(size)
    page.get_by_role("link", name="holiday").click()
    expect(figure(page, "Stored")).to_have_text(size)
    expect(figure(page, "Rows")).to_have_text("240")
    cells = region(page, "Parts").locator("td:first-child")
    expect(cells).to_have_text(names[:50])
    press(page, "Show more")
    expect(cells).to_have_text(names)
    expect(page.get_by_role("button", name="Show more")).to_be_hidden()

    press(page, "Delete this dataset")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(region(page, "Vocabularies")).to_be_visible()
    assert service.get("datasets").json()["items"] == []
