"""A bare `mlflow ui`, in a real browser."""

from laboratory import mlflow_process
from playwright.sync_api import expect


def test_it_lists_the_runs_and_opens_their_pictures(lab, browser):
    summaries = lab.sweep("activation=relu,selu experiment=mine")
    with mlflow_process(["ui", "--workers=1"], lab.folder) as (address, _):
        page = browser.new_page(viewport={"width": 1500, "height": 900})
        # The UI's assistant would look for language models elsewhere.
        page.route(
            lambda url: not url.startswith(address) or "/assistant" in url,
            lambda route: route.abort(),
        )
        page.goto(address)
        page.get_by_text("Model training").click()
        page.get_by_role("link", name="mine").first.click()
        for summary in summaries:
            expect(page.get_by_text(summary.name, exact=True).first).to_be_visible(timeout=30_000)
        page.get_by_text(summaries[0].name, exact=True).first.click()
        page.get_by_role("tab", name="Artifacts").click()
        with page.expect_response(lambda answer: "learning_curves.png" in answer.url) as picture:
            page.get_by_text("learning_curves.png").first.click()
        assert picture.value.body().startswith(b"\x89PNG")
        page.close()
