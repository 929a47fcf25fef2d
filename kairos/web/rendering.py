"""Templates, which escape every value, and the style sheets and scripts that they name."""

import hashlib
from importlib import resources
from pathlib import PurePath

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from kairos import __version__
from kairos.archive.filing.local import STARTER_CATEGORIES
from kairos.gateway.status import Status
from kairos.gateway.welcome import TRY_A_MEMO, TRY_A_REMINDER
from kairos.web.backend import Backend
from kairos.web.markdown import rendered

YEAR = 365 * 24 * 3600
UNCHANGING = {"Cache-Control": f"private, max-age={YEAR}, immutable"}
"""For an address that holds a digest of its content."""

# Not `mimetypes`: on Windows it reads the registry, where .js is often text/plain.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATIC = {
    file.name: file.read_bytes()
    for file in (resources.files("kairos.web") / "static").iterdir()
    if PurePath(file.name).suffix in _TYPES
}
STATIC = f"/static/{hashlib.sha256(b''.join(_STATIC.values())).hexdigest()[:8]}"
_HUES = {name: position for position, name in enumerate(STARTER_CATEGORIES)}
_templates = Environment(
    loader=PackageLoader("kairos.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {"grouped": "{:,}".format, "hue": lambda name: _HUES.get(name, sum(name.encode())) % 10}
_templates.filters["markdown"] = rendered
_templates.globals |= {"static": STATIC, "version": __version__, "examples": (TRY_A_REMINDER, TRY_A_MEMO)}


def fragment(backend: Backend, template: str, **values: object) -> str:
    return _templates.get_template(f"{template}.html").render(values, wording=backend.agenda.wording)


def page(backend: Backend, template: str, status: Status | None = None, /, **values: object) -> Response:
    """A view that has read the `status` passes it on, so that the tab's dot cannot disagree with the page."""
    status = status or backend.counters.read()
    alerts = {  # why a tab has a dot
        "chat": "有新消息" if template != "chat" and backend.chat.has_unseen() else "",
        "status": "；".join(status.problems + ["存档有问题"] * bool(status.archive_troubles)),
    }
    return HTMLResponse(fragment(backend, template, tab=template, status=status, alerts=alerts, **values))


def static(backend: Backend, name: str) -> Response:
    if name not in _STATIC:
        return PlainTextResponse("没有这个文件。", 404)
    return Response(_STATIC[name], headers=UNCHANGING, media_type=_TYPES[PurePath(name).suffix])
