"""A view is a plain function of the parts and the request's fields. It runs off the event loop."""

from collections.abc import Callable
from dataclasses import dataclass

from anyio import CapacityLimiter, to_thread
from loguru import logger
from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from kairos.errors import Refusal, explain
from kairos.owner import Receipt
from kairos.web.backend import Backend
from kairos.web.error_pages import refusal

LONGEST_FORM = 2**20
MOST_AT_ONCE = 500
"""A change to many items is one transaction, which every other writer waits for."""


class Fields(dict[str, str]):
    """From the path, the query and the form. One that is missing is empty."""

    upload = b""

    def __missing__(self, name: str) -> str:
        return ""

    def replacing(self, name: str, stored: str) -> str:
        """An editor's field, unless what the owner started from has been changed elsewhere since."""
        if self.get(f"old_{name}", stored).split() != stored.split():
            raise Refusal("这里刚在别处改过，没有保存。点“取消”可以看到新的内容。")
        return self[name]

    def number(self, name: str) -> int:
        return _number(self[name])

    def numbers(self, name: str) -> list[int]:
        if len(given := self[name].split()) > MOST_AT_ONCE:
            raise Refusal(f"一次最多处理 {MOST_AT_ONCE} 项，没有改动。")
        return list(map(_number, given))


@dataclass(frozen=True)
class Changed:
    receipt: Receipt
    undo: int | None = None
    """The change's entry in the undo journal."""
    is_repeat: bool = False
    """For a file that was in the archive already."""


View = Callable[[Backend, Fields], Response]
Change = Callable[[Backend, Fields], Changed]


def get_route(path: str, view: View, *, at_once: int = 8) -> Route:
    return _route("GET", path, view, CapacityLimiter(at_once))


def post_route(path: str, change: Change, *, upload: int = 0) -> Route:
    """With `upload`, the body is a file of at most that many bytes, and not a form."""

    def view(backend: Backend, fields: Fields) -> Response:
        changed = change(backend, fields)
        answer = {"receipt": changed.receipt.on_page, "undo": changed.undo, "repeat": changed.is_repeat}
        return JSONResponse(answer | {"failed": changed.receipt.outcome != "done"})

    return _route("POST", path, view, CapacityLimiter(2), upload)


def undoable(backend: Backend, act: Callable[[], Receipt]) -> Changed:
    """One transaction, so that the newest entry in the journal cannot be another thread's."""
    with backend.db.write():
        before = backend.owner.journal.latest()
        receipt = act()
        after = backend.owner.journal.latest()
    return Changed(receipt, after if after != before else None)


def _route(method: str, path: str, view: View, limiter: CapacityLimiter, upload: int = 0) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            fields = await _fields(request, upload)
            return await to_thread.run_sync(view, request.app.state.backend, fields, limiter=limiter)
        except Refusal as error:
            return refusal(request, error.on_page, 400)
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:
            logger.exception("the page failed at {}", path)
            return refusal(request, explain(error), 500)

    return Route(path, endpoint, methods=[method])


async def _fields(request: Request, upload: int) -> Fields:
    body, limit = bytearray(), upload or LONGEST_FORM
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise Refusal(f"{'文件' if upload else '内容'}太大（上限 {limit >> 20} MB），没有保存。")
    form = QueryParams("" if upload else body.decode(errors="replace"))
    fields = Fields({**request.query_params, **form, **request.path_params})
    fields.upload = bytes(body) if upload else b""
    return fields


def _number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 18):
        raise Refusal(f"“{text[:20]}”不是编号。请刷新后再试。")
    return int(text)
