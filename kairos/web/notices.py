"""What the page says when it has no more to show, and words that were written for the chat."""

import re
from html import escape

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

_FOR_THE_CHAT = (
    (r"(?<=天内可以)用 /restore 恢复$", "在回收站恢复"),
    (r"发 /restore \d+ 可以恢复。$", "可以在回收站恢复。"),
    (r"(?<=例如：)/[a-z]+ ", ""),
    (r"，[发用] /[a-z]+ [^。]*。$", "。"),
    (r"(?<=。)[发用] /[a-z]+ [^。]*。$", ""),
)
# Whoever is not logged in gets no style sheet, and the content policy allows no inline one.
_PAGE = (
    '<!doctype html><html lang="zh-CN"><meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta name="color-scheme" content="light dark"><title>Kairos</title><h1>Kairos</h1><p>{}</p>{}'
)


def without_commands(text: str) -> str:
    """A chat command cannot be typed on the page."""
    for pattern, instead in _FOR_THE_CHAT:
        text = re.sub(pattern, instead, text)
    return text


def refusal(request: Request, text: str, status: int) -> Response:
    """Plain text for a script; for a browser's window, a page that a phone can read."""
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(text, status)
    way_out = "" if status in (401, 421) else '<a href="/">回到存档</a>'
    return HTMLResponse(_PAGE.format(escape(text), way_out), status)
