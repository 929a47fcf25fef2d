"""One item's details and files, and the changes to items."""

import time
from uuid import uuid4

from starlette.responses import FileResponse, HTMLResponse, Response

from kairos.archive import Item
from kairos.archive.filing.receipts import filing_receipt
from kairos.errors import Refusal
from kairos.owner.receipts import ITEMS, Receipt
from kairos.web.backend import Backend
from kairos.web.rendering import UNCHANGING, fragment
from kairos.web.routing import Changed, Fields

THUMBNAIL_SIDE = 640
CONVERTED_SIDE = 2400
# An image's suffix comes from its bytes. Nothing but these is ever served as what it is.
SHOWN_AS_IT_IS = {
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".bmp": "image/bmp",
}
INERT = {"Content-Security-Policy": "default-src 'none'; sandbox"}


def show(backend: Backend, fields: Fields) -> Response:
    item = backend.archive.get(fields.number("number"))
    text = backend.archive.text(item.id)
    return HTMLResponse(fragment(backend, "item", item=item, text=text, is_there=item.path.is_file()))


def thumbnail(backend: Backend, fields: Fields) -> Response:
    return _jpeg(backend, fields.number("number"), THUMBNAIL_SIDE)


def picture(backend: Backend, fields: Fields) -> Response:
    item = _present(backend, fields)
    if item.file_kind.is_picture and item.suffix in SHOWN_AS_IT_IS:
        return FileResponse(item.path, headers=UNCHANGING, media_type=SHOWN_AS_IT_IS[item.suffix])
    return _jpeg(backend, item.id, CONVERTED_SIDE)


def original(backend: Backend, fields: Fields) -> Response:
    """Always a download, so that a filed HTML or SVG file never runs as part of the page."""
    path = _present(backend, fields).path
    return FileResponse(path, headers=INERT, media_type="application/octet-stream", filename=path.name)


def add(backend: Backend, fields: Fields) -> Changed:
    now, key = time.time(), uuid4().hex
    item = backend.archive.take_file(
        fields.upload, fields["name"], key=key, route=None, received_at=now, modified_at=modified_at(fields)
    )
    if not backend.archive.is_repeat(key):
        return Changed(Receipt("archive", f"已收到 {ITEMS}", (item.id,)))
    if item.filed_by:
        return Changed(filing_receipt(item, "已存档过"), is_repeat=True)
    return Changed(Receipt("archive", f"已收到过 {ITEMS}", (item.id,), marked=False), is_repeat=True)


def modified_at(fields: Fields) -> float | None:
    """An uploaded file's own time, which a browser counts in milliseconds."""
    return int(fields["modified"][:15]) / 1000 if fields["modified"].isdecimal() else None


def _jpeg(backend: Backend, number: int, side: int) -> Response:
    return Response(backend.archive.thumbnail(number, side), headers=UNCHANGING, media_type="image/jpeg")


def _present(backend: Backend, fields: Fields) -> Item:
    item = backend.archive.get(fields.number("number"))
    if not item.path.is_file():
        raise Refusal(f"#{item.id} 的文件不在存档文件夹里了，可能被移走或删掉了。")
    return item
