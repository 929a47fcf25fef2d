"""What the browser tests share."""

import os
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.waiting import until

BROWSER = os.environ.get("TEST_BROWSER", "chromium")
in_chromium_only = pytest.mark.skipif(
    BROWSER != "chromium", reason="needs Playwright's downloads, clipboard, screenshots or own requests"
)
on_both_screens = pytest.mark.parametrize("screen", ["desktop", "phone"])
on_a_phone = pytest.mark.parametrize("screen", ["phone"])


def press(page, name, within="body"):
    page.locator(within).get_by_role("button", name=name, exact=True).click()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def visit(page, site, path="/"):
    page.goto(site.link)
    page.locator("#tabs").wait_for()
    page.goto("about:blank")
    page.goto(site.url + path)


def go_back(page):
    """In Firefox, `page.go_back` waits for a load that a step within one document never brings."""
    page.evaluate("setTimeout(() => history.back())")


def card(page, number):
    return page.locator(f'.card[data-id="{number}"]')


def sees_toast(page, words):
    expect(page.locator("#toast")).to_contain_text(words)
    expect(page.locator("#toast")).to_be_visible()


@contextmanager
def held_up(page, pattern):
    """Requests wait until the block ends. It yields a function that waits for the first of them."""
    held, is_holding = [], True
    page.route(pattern, lambda route: held.append(route) if is_holding else route.continue_())
    # Playwright runs the handler only during one of its own calls.
    yield lambda: until(lambda: page.title() and held)
    is_holding = False
    for route in held:
        route.continue_()
