import shutil
import time
from contextlib import closing
from uuid import uuid4

import httpx2
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.waiting import until
from tests.web.browsing import BROWSER

PROGRAMS = {
    # The shell has no windows or toolbars, and costs a third as much.
    "chromium": ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox", "firefox-esr"),
}
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True},
}
UNUSED_FEATURES = (
    # Chromium would draw its own toolbar and start a spare process for each test, which doubles the cost.
    *("PreloadTopChromeWebUI", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI"),
    "SpareRendererForSitePerProcess",
    # This list replaces Playwright's, of which these matter here.
    *(
        "AvoidUnnecessaryBeforeUnloadCheckSync",
        "DestroyProfileOnBrowserClose",
        "HttpsUpgrades",
        "PaintHolding",
    ),
    *("HttpsFirstBalancedModeAutoEnable", "AimEnabled", "MediaRouter", "OptimizationHints", "Translate"),
    *("NetworkTimeServiceQuerying", "PreconnectToSearch"),
)
NO_GPU = ("--disable-gpu", "--disable-software-rasterizer", "--in-process-gpu")
expect.set_options(timeout=30_000)


class Site:
    """The whole app with its page, and a client that sends the token."""

    def __init__(self, assistant):
        self.assistant, self.app = assistant, assistant.app
        self.link = self.app.open_page()
        self.url, self.token = self.link.split("/?token=")
        headers = {"Origin": self.url, "X-Kairos-Token": self.token}
        self.client = httpx2.Client(base_url=self.url, headers=headers, trust_env=False, timeout=30)

    def file(self, data, name="笔记.txt", category="文章资料", at=None):
        """Returns the item's number. Its title is its name."""
        archive = self.app.archive
        data = data.encode() if isinstance(data, str) else data
        with self.app.db.write():
            item = archive.intake.take_file(
                data, name, key=uuid4().hex, route=None, received_at=at or time.time()
            )
            archive.edit.move([item.id], category)
            archive.edit.retitle(item.id, item.title)
        if item.kind == "text":
            until(lambda: not archive.get(item.id).unread)
        return item.id

    def memos(self, count, category="杂项"):
        """Many items, quickly. The last is the first in the grid."""
        archive = self.app.archive
        with self.app.db.write():
            numbers = [
                archive.memos.save(f"{category} 第{n}条", key=uuid4().hex).items[0] for n in range(count)
            ]
            archive.edit.move(numbers, category)
        return numbers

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
    if not (program := next(filter(None, map(shutil.which, PROGRAMS[BROWSER])), None)):
        pytest.skip(f"no {BROWSER} is installed")
    with sync_playwright() as playwright:
        # This channel drives an ordinary Firefox over WebDriver BiDi, not Playwright's own build.
        channel = "moz-firefox" if BROWSER == "firefox" else None
        arguments = [] if channel else [*NO_GPU, f"--disable-features={','.join(UNUSED_FEATURES)}"]
        yield getattr(playwright, BROWSER).launch(executable_path=program, channel=channel, args=arguments)


@pytest.fixture
def screen():
    return "desktop"


@pytest.fixture
def page(site, browser, screen):
    """Not logged in yet. The test fails on a script error, or on anything that the content policy blocks."""
    faults = []
    permissions = ["clipboard-read", "clipboard-write"] if BROWSER == "chromium" else []
    with browser.new_context(**SCREENS[screen], permissions=permissions, reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        yield page
    assert not faults
