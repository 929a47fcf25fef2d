"""One item's details and files, and the changes to items."""

import time
from dataclasses import replace
from typing import Annotated
from uuid import uuid4

from pydantic import AfterValidator
from starlette.responses import FileResponse, HTMLResponse, Response

from kairos.archive import Item, actions
from kairos.archive.filing.receipts import filing_receipt
from kairos.errors import Refusal
from kairos.owner.receipts import ITEMS, Receipt, listed
from kairos.tools.arguments import Number, Numbers
from kairos.web.backend import Backend
from kairos.web.rendering import UNCHANGING, fragment
from kairos.web.routing import Changed, carry_out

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
MOST_AT_ONCE = 500
"""A change to many items is one transaction, which every other writer waits for."""


def _few_enough(ids: list[int]) -> list[int]:
    if len(ids) > MOST_AT_ONCE:
        raise Refusal(f"一次最多处理 {MOST_AT_ONCE} 项，没有改动。")
    return ids


Ticked = Annotated[Numbers, AfterValidator(_few_enough)]
Milliseconds = Annotated[
    int | None, AfterValidator(lambda count: count / 1000 if 0 < count < 10**15 else None)
]
"""A file's own time as a browser gives it, which becomes seconds."""


def show(backend: Backend, id: Number) -> Response:
    item = backend.archive.get(id)
    text = backend.archive.text(item.id)
    is_bill = any(paper.id == id for each in backend.bills.claims.expenses() for paper in each.papers)
    values = {
        "facts": backend.facts.corrections.listed(item),
        "is_bill": is_bill,
        "is_there": item.path.is_file(),
    }
    return HTMLResponse(fragment(backend, "item", item=item, text=text, **values))


def thumbnail(backend: Backend, id: Number) -> Response:
    return _jpeg(backend, id, THUMBNAIL_SIDE)


def picture(backend: Backend, id: Number) -> Response:
    item = _present(backend, id)
    if item.file_kind.is_picture and item.suffix in SHOWN_AS_IT_IS:
        return FileResponse(item.path, headers=UNCHANGING, media_type=SHOWN_AS_IT_IS[item.suffix])
    return _jpeg(backend, item.id, CONVERTED_SIDE)


def original(backend: Backend, id: Number) -> Response:
    """Always a download, so that a filed HTML or SVG file never runs as part of the page."""
    path = _present(backend, id).path
    return FileResponse(path, headers=INERT, media_type="application/octet-stream", filename=path.name)


def add(backend: Backend, upload: bytes, name: str = "", modified: Milliseconds = None) -> Changed:
    now, key = time.time(), uuid4().hex
    item = backend.archive.intake.take_file(
        upload, name, key=key, route=None, received_at=now, modified_at=modified
    )
    if not backend.archive.intake.is_repeat(key):
        return Changed(Receipt("archive", f"已收到 {ITEMS}", (item.id,)))
    if item.filed_by:
        return Changed(filing_receipt(item, "已存档过"), is_repeat=True)
    return Changed(Receipt("archive", f"已收到过 {ITEMS}", (item.id,), marked=False), is_repeat=True)


def move(backend: Backend, ids: Ticked, category: str = "") -> Changed:
    """A tick may be out of sight, on an item that has since been deleted elsewhere."""
    gone = [each for each in ids if backend.archive.get(each).deleted_at]
    moved = carry_out(backend, actions.move(ids=[e for e in ids if e not in gone] or ids, category=category))
    left = f"\n{listed(gone)} 已经删除了，没有移动。" if gone else ""
    return replace(moved, receipt=replace(moved.receipt, detail=moved.receipt.detail + left))


def delete(backend: Backend, ids: Ticked) -> Changed:
    return carry_out(backend, actions.delete(ids=ids))


def restore(backend: Backend, ids: Ticked) -> Changed:
    return carry_out(backend, actions.restore(ids=ids))


def _jpeg(backend: Backend, number: int, side: int) -> Response:
    return Response(
        backend.archive.display.thumbnail(number, side), headers=UNCHANGING, media_type="image/jpeg"
    )


def _present(backend: Backend, id: Number) -> Item:
    item = backend.archive.get(id)
    if not item.path.is_file():
        raise Refusal(f"#{item.id} 的文件不在存档文件夹里了，可能被移走或删掉了。")
    return item
