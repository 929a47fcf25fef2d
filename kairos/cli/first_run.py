"""Leads the owner from the terminal to the page."""

import html
import os
import sys
import time

import typer

from kairos.app import App
from kairos.cli.daemon import Daemon
from kairos.config import Home
from kairos.errors import Refusal
from kairos.files import write_atomically
from kairos.workers import in_background

_CODE_TIMEOUT = 2.0
_POLL_INTERVAL = 0.1


def announce(daemon: Daemon) -> None:
    app = daemon.app
    started = f"Kairos 已启动，主目录 {app.home.root}。按 Ctrl+C 停止。"
    no_model = (
        "" if app.models.endpoint("model") else "还没有配置模型：存图、搜索和提醒照常，聊天要先加一个。"
    )
    try:
        page = daemon.open_page()
    except Refusal as refusal:
        typer.echo(f"{started}\n{refusal}" + (no_model and f"\n{no_model}可以运行 kairos init。"))
        return
    if page.is_first_run and _is_at_a_desktop():
        _open_browser(app.home, page.link)
    purpose = "在网页里扫码、完成设置" if _waits_for_a_scan(app) else "网页"
    link = typer.style(page.link, bold=True)
    advice = no_model and f"{no_model}在网页的“设置”里就能加。\n"
    typer.echo(f"\n{started}\n{advice}{purpose}（链接就是钥匙，别给别人）：\n\n    {link}\n")


def _waits_for_a_scan(app: App) -> bool:
    """Lets the QR code come first, which would otherwise push the link off a small terminal."""
    deadline = time.monotonic() + _CODE_TIMEOUT
    while (link := app.wechat.link()).state == "login" and time.monotonic() < deadline:
        time.sleep(_POLL_INTERVAL)
        if link.qr:
            break
    return link.state == "login"


def _is_at_a_desktop() -> bool:
    """A service has no terminal, and over SSH the browser would open where nobody sits."""
    if not (os.isatty(0) and os.isatty(1)) or os.environ.get("SSH_CONNECTION"):
        return False
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def _open_browser(home: Home, link: str) -> None:
    """By way of a private file, since every user of the machine can read a browser's command line."""
    import webbrowser

    path, address = home.spool / "open-page.html", html.escape(link)
    page = f'<meta http-equiv="refresh" content="0; url={address}"><a href="{address}">Kairos</a>'
    write_atomically(path, f"<!doctype html>{page}".encode())
    in_background("browser", lambda: webbrowser.open(path.as_uri()))
