import shutil
import time
from contextlib import closing
from uuid import uuid4

import httpx2
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.waiting import until

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True},
}
expect.set_options(timeout=30_000)


class Site:
    """The whole app with its page, and a client that has followed the link."""

    def __init__(self, assistant):
        self.assistant, self.app = assistant, assistant.app
        self.link = self.app.open_page()
        self.url, self.token = self.link.split("/?token=")
        self.client = httpx2.Client(
            base_url=self.url, headers={"Origin": self.url}, trust_env=False, timeout=30
        )
        self.client.get(self.link)

    def file(self, data, name="笔记.txt", category="文章资料", at=None):
        """Returns the item's number. Its title is its name."""
        archive = self.app.archive
        data = data.encode() if isinstance(data, str) else data
        with self.app.db.write():
            item = archive.take_file(data, name, key=uuid4().hex, route=None, received_at=at or time.time())
            archive.move([item.id], category)
            archive.retitle(item.id, item.title)
        if item.kind == "text":
            until(lambda: not archive.get(item.id).unread)
        return item.id

    def post(self, path, **fields):
        return self.client.post(path, data=fields)


@pytest.fixture
def site(assistant):
    web = {"port": 0, "names": ["http://Nas.Example:8642/"]}
    site = Site(assistant.start(web=web, vision=assistant.model.section("eyes")))
    with closing(site.client):
        yield site


# Not for the session: while Playwright lives, this thread can run no other event loop.
@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("no Chromium is installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def screen():
    return "desktop"


@pytest.fixture
def page(site, browser, screen):
    """Not logged in yet. The test fails on a script error, or on anything that the content policy blocks."""
    faults = []
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(**SCREENS[screen], permissions=permissions, reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        yield page
    assert not faults
