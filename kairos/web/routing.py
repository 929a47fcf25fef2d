"""A view is a plain function of the parts and the request's fields. It runs off the event loop."""

from collections.abc import Callable
from dataclasses import dataclass
from uuid import uuid4

from anyio import CapacityLimiter, to_thread
from loguru import logger
from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from kairos.errors import Refusal, explain
from kairos.owner import Receipt
from kairos.owner import Route as Origin
from kairos.owner.receipts import merged
from kairos.tools.registry import Call, Tool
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

    def number(self, name: str) -> int:
        return _number(self[name])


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


def action_route(path: str, action: Tool, **given: object) -> Route:
    """A form's fields are the action's arguments. Each `old_` field is what an editor first showed."""

    def change(backend: Backend, fields: Fields) -> Changed:
        seen = {name.removeprefix("old_"): value for name, value in fields.items() if name.startswith("old_")}
        arguments: dict[str, object] = {**fields, **_numbers_in(fields)}
        # Where the action takes only what changes, a field that is as it was is left out.
        for name in (each for each in seen if each in action.inputs and action.inputs[each].default is None):
            arguments[name] = None if fields[name] == seen[name] else fields[name]
        if "ids" in action.inputs and not arguments["ids"]:
            raise Refusal("没有给出编号。")
        if len(fields["ids"].split()) > MOST_AT_ONCE:
            raise Refusal(f"一次最多处理 {MOST_AT_ONCE} 项，没有改动。")
        call = Call(uuid4().hex, Origin.PAGE, by_owner=True, seen=seen)
        [receipt, *_] = merged(backend.executor.for_owner(action(**arguments | given), call))
        return Changed(receipt, backend.owner.journal.latest(call.key))

    return post_route(path, change)


def _numbers_in(fields: Fields) -> dict[str, object]:
    """Whatever a form calls the things that it is about, under each name that an action may have for them."""
    named = fields["ids"] or fields["id"] or fields["number"]
    return {"ids": named or None, "id": named or None}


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
