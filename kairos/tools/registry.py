"""A tool is one typed function: its schema comes from the signature, its description from the docstring."""

import inspect
import json
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import ModuleType
from typing import Annotated, Any, Literal, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, create_model

from kairos.errors import Refusal
from kairos.llm.messages import ToolSpec
from kairos.owner import Receipt, Route
from kairos.owner.receipts import Answer, receipts_in
from kairos.tools.services import Services, is_service, parameters

Change = Literal[
    "remember", "forget", "move", "label", "delete", "send", "reminder", "todo", "file", "run", "plan", "undo"
]
"""The built-in kinds of change. Each backs only its own claims in a reply; any other kind backs them all."""

Replay = Literal["safe", "atomic", "never"]
"""What a crash in mid-call means. `safe`: running it twice does no harm, so it runs again. `atomic`: it
is quick and only writes rows, so it commits together with its result. `never`: its outcome is unknown."""


@dataclass(frozen=True)
class Done:
    """A change was made. The owner sees `receipt`; the model sees it and `detail`."""

    receipt: Answer
    """A string is shown as it is, as a receipt of the tool's own kind of change."""
    detail: str = ""
    foreign: bool = False
    """Whether either holds outside text, as in `Foreign`."""
    secret: bool = False
    """Whether the call touched a secret memo, as in `Foreign`."""


@dataclass(frozen=True)
class Foreign:
    """Text from an image, a page, a file or a command. While it is in the prompt, more needs approval."""

    text: str
    failed: bool = field(default=False, compare=False)
    """Whether it is the output of something that did not succeed."""
    secret: bool = field(default=False, compare=False)
    """Whether it quotes a secret memo. What the model saw and said leaves the prompt when the turn ends."""


Output = str | Done | Foreign


@dataclass(frozen=True)
class Consent:
    """What a task may write in `workspace/` with no further yes: new files, and perhaps more."""

    changes: bool = False
    """Whether it may change files too, since the owner confirmed its plan or said yes to all."""
    plan: str = ""
    """The plan as the owner saw it."""


@dataclass(frozen=True)
class Call:
    """The circumstances of a tool call."""

    key: str
    """The same when the call is replayed after a crash, and unique otherwise."""
    route: Route = Route.OWNER
    words: str = ""
    """What the owner wrote in this turn."""
    all_words: str = ""
    """Everything of the owner's that is in the prompt."""
    tainted: bool = False
    """Whether outside text is in the prompt."""
    approved: bool = False
    stopped: threading.Event = field(default_factory=threading.Event)
    """Set by `/stop`; a slow tool gives up."""
    requests: Callable[[str], Sequence[str]] = lambda action: ()
    """What `words` ask for, of the kind of action that is described. See `owner_requests.py`."""
    pointed_at: tuple[int, ...] = ()
    """The archive items that 这张 meant when the owner last spoke."""
    consent: Consent | None = None
    """With none, every write asks."""
    changes_made: Mapping[str, str] = field(default_factory=dict)
    """The kind of change that each earlier call of this turn made, by its key."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    run: Callable[..., Output]
    changes: str | None = None
    approval: Callable[..., str | None] | None = None
    replay: Replay = "safe"
    schema: Mapping[str, Any] | None = None
    """For a tool defined elsewhere, as by an MCP server. Its functions take one parameter, `arguments`."""

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, self.schema or _trim(self._shape.model_json_schema()))

    def receipts(self, output: Output) -> list[Receipt]:
        found = receipts_in(output.receipt) if isinstance(output, Done) else []
        return [replace(each, change=each.change or self.changes or "") for each in found]

    def read(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        if self.schema is not None:
            return {"arguments": dict(arguments)}
        try:
            return dict(self._shape.model_validate({k: v for k, v in arguments.items() if v is not None}))
        except ValidationError as error:
            problems = "；".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())
            raise Refusal(f"参数有误：{problems}") from None

    @cached_property
    def _shape(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            each.name: (_lenient(each.annotation), ... if each.default is each.empty else each.default)
            for each in parameters(self.run)
            if not is_service(each)
        }
        return create_model(self.name, __config__=ConfigDict(coerce_numbers_to_str=True), **fields)


def tool(
    *,
    changes: str | None = None,
    approval: Callable[..., str | None] | None = None,
    replay: Replay = "safe",
) -> Callable[[Callable[..., Output]], Tool]:
    """Make a tool of a function. It raises `Refusal` for whatever it did not do.

    `approval` takes any of the same parameters and runs first. It raises `Refusal` if the call may not run
    at all, returns exactly what will happen if the owner must agree, and None otherwise.
    """
    return lambda run: Tool(run.__name__, inspect.getdoc(run) or "", run, changes, approval, replay)


class Toolbox:
    """The tools on offer, in a fixed order so that a provider's prefix cache hits."""

    def __init__(self, services: Services, modules: Iterable[ModuleType] = ()) -> None:
        self._services = services
        self._tools: dict[str, Tool] = {}
        for module in modules:
            self.add(each for each in vars(module).values() if isinstance(each, Tool))

    def add(self, tools: Iterable[Tool]) -> None:
        self._tools = self._tools | {each.name: each for each in tools}

    def remove(self, names: Collection[str]) -> None:
        self._tools = {name: each for name, each in self._tools.items() if name not in names}

    def read_only(self) -> "Toolbox":
        narrowed = Toolbox(self._services)
        narrowed.add(each for each in self._tools.values() if each.changes is None)
        return narrowed

    def tools(self) -> list[Tool]:
        return list(self._tools.values())

    def get(self, name: str) -> Tool:
        if name not in self._tools:
            raise Refusal(f"没有 {name} 这个工具。")
        return self._tools[name]

    def approval(self, name: str, arguments: Mapping[str, Any], call: Call) -> str | None:
        chosen = self.get(name)
        values = chosen.read(arguments)
        return self._services.bind(chosen.approval, call, values)() if chosen.approval else None

    def bind(self, name: str, arguments: Mapping[str, Any], call: Call) -> Callable[[], Output]:
        """The call, ready to run. Its services are loaded by now, so a transaction need not wait for them."""
        chosen = self.get(name)
        return self._services.bind(chosen.run, call, chosen.read(arguments))


def _lenient(annotation: Any) -> Any:
    """Models put a list inside a string, or give one value for a list of one."""
    return Annotated[annotation, BeforeValidator(_as_list)] if get_origin(annotation) is list else annotation


def _as_list(value: Any) -> Any:
    if isinstance(value, str) and value.startswith("["):
        value = json.loads(value)
    return value if isinstance(value, list) else [value]


def _trim(schema: dict[str, Any]) -> dict[str, Any]:
    """Keep what a model needs: titles and defaults would cost tokens in every request."""
    properties = {}
    for name, spec in schema["properties"].items():
        spec = {**spec, **spec.get("anyOf", [{}])[0]}
        properties[name] = {key: spec[key] for key in ("type", "items", "enum", "description") if key in spec}
    required = {"required": schema["required"]} if "required" in schema else {}
    return {"type": "object", "properties": properties, **required}
