"""One item's details and files, and the changes to items."""

import time
from uuid import uuid4

from starlette.responses import FileResponse, HTMLResponse, Response

from kairos.archive import Item
from kairos.errors import Refusal
from kairos.web.notices import without_commands
from kairos.web.parts import Parts
from kairos.web.rendering import UNCHANGING, fragment
from kairos.web.routing import Done, Fields, undoable

THUMBNAIL_SIDE = 640
CONVERTED_SIDE = 2400
# An image's suffix comes from its bytes. Nothing but these is ever served as what it is.
_SHOWN_AS_IT_IS = {
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".bmp": "image/bmp",
}
_INERT = {"Content-Security-Policy": "default-src 'none'; sandbox"}


def show(parts: Parts, fields: Fields) -> Response:
    item = parts.archive.get(fields.number("number"))
    return HTMLResponse(fragment(parts, "item", item=item, text=parts.archive.text(item.id)))


def thumbnail(parts: Parts, fields: Fields) -> Response:
    return _jpeg(parts, fields.number("number"), THUMBNAIL_SIDE)


def picture(parts: Parts, fields: Fields) -> Response:
    item = _present(parts, fields)
    if item.kind == "image" and item.suffix in _SHOWN_AS_IT_IS:
        return FileResponse(item.path, headers=UNCHANGING, media_type=_SHOWN_AS_IT_IS[item.suffix])
    return _jpeg(parts, item.id, CONVERTED_SIDE)


def original(parts: Parts, fields: Fields) -> Response:
    """Always a download, so that a filed HTML or SVG file never runs as part of the page."""
    path = _present(parts, fields).path
    return FileResponse(path, headers=_INERT, media_type="application/octet-stream", filename=path.name)


def add(parts: Parts, fields: Fields) -> Done:
    now = time.time()
    item = parts.archive.take_file(
        fields.upload, fields["name"], key=uuid4().hex, route=None, received_at=now
    )
    is_known = item.filed_by and item.received_at != now
    return Done(f"已存档过 {item.heading}" if is_known else f"✓ 已收到 #{item.id}")


def move(parts: Parts, fields: Fields) -> Done:
    return undoable(parts, lambda: parts.archive.move(fields.numbers("ids"), fields["category"]))


def delete(parts: Parts, fields: Fields) -> Done:
    return undoable(parts, lambda: without_commands(parts.archive.delete(fields.numbers("ids"))))


def restore(parts: Parts, fields: Fields) -> Done:
    return undoable(parts, lambda: parts.archive.restore(fields.numbers("ids")))


def retitle(parts: Parts, fields: Fields) -> Done:
    return undoable(parts, lambda: parts.archive.retitle(fields.number("number"), fields["title"]))


def annotate(parts: Parts, fields: Fields) -> Done:
    return undoable(parts, lambda: parts.archive.annotate(fields.number("number"), fields["note"]))


def _jpeg(parts: Parts, number: int, side: int) -> Response:
    return Response(parts.archive.thumbnail(number, side), headers=UNCHANGING, media_type="image/jpeg")


def _present(parts: Parts, fields: Fields) -> Item:
    item = parts.archive.get(fields.number("number"))
    if not item.path.is_file():
        raise Refusal(f"#{item.id} 的文件不在存档文件夹里了，可能被移走或删掉了。")
    return item
