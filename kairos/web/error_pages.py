"""What the page shows in place of something that it refuses."""

from html import escape

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

HEAD = (
    '<!doctype html><html lang="zh-CN"><meta name="viewport" '
    'content="width=device-width, initial-scale=1, viewport-fit=cover">'
    '<meta name="color-scheme" content="light dark">'
)
# Whoever is not logged in gets no style sheet, and the content policy allows no inline one.
_PAGE = HEAD + "<title>Kairos</title><h1>Kairos</h1><p>{}</p>{}"


def refusal(request: Request, text: str, status: int) -> Response:
    """Plain text for a script; for a browser's window, a page that a phone can read."""
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(text, status)
    way_out = "" if status in (401, 421) else '<a href="/">回到存档</a>'
    return HTMLResponse(_PAGE.format(escape(text), way_out), status)
