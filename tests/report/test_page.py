"""report.html in a real browser."""

import io
import json
import shutil
from contextlib import contextmanager

import pytest
from PIL import Image


@contextmanager
def opened(browser, folder, alone):
    """The page, away from its folder. It must log nothing and ask for nothing."""
    address = shutil.copyfile(folder / "report.html", alone / "report.html").as_uri()
    page = browser.new_page(offline=True)
    messages, requests = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert messages == []
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_the_page_opens_with_findings_and_fits_a_phone(browser, written, tmp_path):
    with opened(browser, written[1], tmp_path) as page:
        assert page.locator("h2").all_inner_texts()[:3] == ["Read first", "Findings", "Scores"]
        assert page.locator("figure").count() == 4
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_hovering_over_a_mark_names_its_trial(browser, written, tmp_path):
    report, folder = written
    trial = report.comparison.trials.query(
        "activation == 'selu' and optimizer == 'adam' and dropout_level == 'high'"
    )
    lines = [f"MAE {trial['mae'].mean():.4f}", "activation=selu", "optimizer=adam", "dropout=high"]
    with opened(browser, folder, tmp_path) as page:
        figure = page.locator("svg").first
        picture = Image.open(io.BytesIO(figure.screenshot())).convert("RGB")
        spots = json.loads(figure.get_attribute("data-spots"))
        ((x, y),) = [(x, y) for x, y, text in spots if text == "\n".join(lines)]
        x, y = (value * figure.bounding_box()["width"] / 720 for value in (x, y))
        assert picture.getpixel((round(x), round(y))) == pytest.approx((0, 158, 115), abs=45)
        figure.hover(position={"x": x + 2, "y": y})
        assert page.locator("#tip").inner_text().splitlines() == lines
        page.locator("td.warning[data-tip]").first.hover()
        assert "also differs in dropout.rate" in page.locator("#tip").text_content()


def test_trials_sort_and_filter_and_carry_their_run_ids(browser, written, tmp_path):
    report, folder = written
    runs = report.comparison.source.runs
    with opened(browser, folder, tmp_path) as page:
        ids = page.locator(".sortable tbody tr:visible td:last-child")
        for ascending in (True, False):
            page.get_by_role("button", name="RMSE").first.click()
            expected = runs.sort_values("rmse", ascending=ascending)["run_id"]  # diverged last
            assert ids.all_inner_texts() == list(expected)
        page.get_by_role("searchbox").fill("elu adam")
        assert set(ids.all_inner_texts()) == set(runs["run_id"][runs["name"].str.match("elu adam")])


def test_users_text_stays_text(browser, hostile, tmp_path):
    report, folder, texts = hostile
    with opened(browser, folder, tmp_path) as page:
        assert page.locator("h1").inner_text() == report.experiment
        assert set(texts[:4]) <= set(page.locator("td").all_inner_texts())
        assert page.locator("script").count() == 1
