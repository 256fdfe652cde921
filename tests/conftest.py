"""A real Chromium, for the tests of pages."""

import os
import shutil

import pytest

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    """One for each module, as Playwright's event loop would stand in the way of other tests' own."""
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not executable:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"none of these is on PATH: {', '.join(BROWSERS)}")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=executable)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """`visit(address, **context_options)` opens a tab. An error in its console fails the test.

    The tab's `requested` lists every address that it asked for, and `errors` what it logged.
    """
    tabs = []

    def open_tab(address, **options):
        context = browser.new_context(**{"viewport": {"width": 1440, "height": 800}} | options)
        tabs.append(tab := context.new_page())
        tab.requested, tab.errors = [], []
        tab.on("request", lambda request: tab.requested.append(request.url))
        tab.on("pageerror", lambda error: tab.errors.append(str(error)))
        tab.on("console", lambda log: tab.errors.append(log.text) if log.type == "error" else None)
        tab.goto(address)
        return tab

    yield open_tab
    for tab in tabs:
        tab.context.close()
    assert [error for tab in tabs for error in tab.errors] == []
