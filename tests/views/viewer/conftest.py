import pytest

from tests import needs
from tests.views.viewer.pages import Page


@pytest.fixture(scope="module")
def browser():
    chromium = needs.program("chromium")
    needs.package("playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page's text from a file. The test fails if the page complains, or asks for anything else."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, reduced_motion="reduce", offline=True)
    context.set_default_timeout(60_000)
    complaints = []

    def open_page(text, *, framed=False):
        path = tmp_path / "page.html"
        path.write_text(text, encoding="utf-8")
        tab = context.new_page()
        tab.on("console", lambda message: complaints.append(message.text))
        tab.on("pageerror", lambda error: complaints.append(error.stack))
        tab.on("request", lambda request: request.url == path.as_uri() or complaints.append(request.url))
        tab.goto(path.as_uri())
        (tab.frame_locator("iframe") if framed else tab).locator("body.ready").wait_for()
        return Page(tab)

    yield open_page
    context.close()
    assert complaints == []
