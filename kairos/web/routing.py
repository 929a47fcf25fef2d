"""A view is a plain function of the parts and of typed parameters. It runs off the event loop.

Each parameter is read from the field of its name, in the path, the query or the form; an empty field is
none. A dataclass is made of all the fields, `form` gets them as they came, and `upload` gets the body.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from functools import lru_cache
from typing import Any
from uuid import uuid4

from anyio import CapacityLimiter, to_thread
from loguru import logger
from pydantic import BaseModel, ValidationError
from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from kairos.errors import Refusal, explain
from kairos.owner import Receipt
from kairos.owner import Route as Origin
from kairos.owner.receipts import merged
from kairos.tools.arguments import shape_of
from kairos.tools.registry import Call, Tool
from kairos.tools.registry import Request as ActionCall
from kairos.tools.services import parameters
from kairos.web.backend import Backend
from kairos.web.error_pages import refusal

LONGEST_FORM = 2**20


@dataclass(frozen=True)
class Changed:
    receipt: Receipt
    undo: int | None = None
    """The change's entry in the undo journal."""
    is_repeat: bool = False
    """For a file that was in the archive already."""


def get_route(path: str, view: Callable[..., Response], *, at_once: int = 8) -> Route:
    return _route("GET", path, view, CapacityLimiter(at_once))


def post_route(path: str, change: Callable[..., Changed | Receipt], *, upload: int = 0) -> Route:
    """With `upload`, the body is a file of at most that many bytes, and not a form."""
    return _route("POST", path, change, CapacityLimiter(2), upload)


def action_route(path: str, action: Tool, **given: object) -> Route:
    """A form's fields are the action's arguments. Each `old_` field is what an editor first showed."""

    def change(backend: Backend, form: dict[str, str]) -> Changed:
        seen = {name.removeprefix("old_"): value for name, value in form.items() if name.startswith("old_")}
        return carry_out(backend, action(**{**form, **given}), seen)

    return post_route(path, change)


def carry_out(backend: Backend, request: ActionCall, seen: Mapping[str, str] | None = None) -> Changed:
    call = Call(uuid4().hex, Origin.PAGE, by_owner=True, seen=seen or {})
    [receipt, *_] = merged(backend.executor.for_owner(request, call))
    return Changed(receipt, backend.owner.journal.latest(call.key))


def _route(
    method: str, path: str, view: Callable[..., Any], limiter: CapacityLimiter, upload: int = 0
) -> Route:
    def respond(backend: Backend, fields: dict[str, str], body: bytes) -> Response:
        answer = view(backend, **_arguments(view, fields, body))
        return answer if isinstance(answer, Response) else _told(answer)

    async def endpoint(request: Request) -> Response:
        try:
            body = await _body(request, upload)
            form = QueryParams("" if upload else body.decode(errors="replace"))
            fields = {**request.query_params, **form, **request.path_params}
            return await to_thread.run_sync(respond, request.app.state.backend, fields, body, limiter=limiter)
        except Refusal as error:
            return refusal(request, error.on_page, 400)
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:
            logger.exception("the page failed at {}", path)
            return refusal(request, explain(error), 500)

    return Route(path, endpoint, methods=[method])


async def _body(request: Request, upload: int) -> bytes:
    body, limit = bytearray(), upload or LONGEST_FORM
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise Refusal(f"{'文件' if upload else '内容'}太大（上限 {limit >> 20} MB），没有保存。")
    return bytes(body)


@lru_cache(256)
def _shape(view: Callable[..., Any]) -> type[BaseModel]:
    return shape_of(view.__name__, parameters(view)[1:])


def _arguments(view: Callable[..., Any], fields: dict[str, str], body: bytes) -> dict[str, Any]:
    shape, filled = _shape(view), {name: value for name, value in fields.items() if value}
    wholes = {name: filled for name, field in shape.model_fields.items() if is_dataclass(field.annotation)}
    try:
        return dict(shape.model_validate({**filled, **wholes, "form": fields, "upload": body}))
    except ValidationError as error:
        problem = error.errors()[0]
        what = (
            f"给出 {problem['loc'][-1]}"
            if problem["type"] == "missing"
            else f"“{problem['input']!s:.20}”这一项"
        )
        raise Refusal(f"没有{what}。请刷新后再试。") from None


def _told(answer: Changed | Receipt) -> Response:
    changed = Changed(answer) if isinstance(answer, Receipt) else answer
    told = {"receipt": changed.receipt.on_page, "undo": changed.undo, "repeat": changed.is_repeat}
    return JSONResponse(told | {"failed": changed.receipt.outcome != "done"})
