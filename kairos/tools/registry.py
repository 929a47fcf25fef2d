"""An action is one typed function. Its tool, its slash command and their help all come from it.

A parameter typed as one of Kairos's own classes is supplied by code. A keyword-only one is for the owner's
own surfaces, and is neither shown to the model nor taken from it.
"""

import inspect
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from types import ModuleType
from typing import Any, Literal

from pydantic import BaseModel

from kairos.errors import Refusal
from kairos.llm.messages import ToolSpec
from kairos.owner import Route
from kairos.tools.arguments import shape_of, validated
from kairos.tools.outputs import Done, Foreign, Output
from kairos.tools.services import is_service, parameters

__all__ = ["Call", "Consent", "Done", "Foreign", "Request", "Slash", "Tool", "Toolbox", "covering", "tool"]

Replay = Literal["safe", "atomic", "never"]
"""What a crash in mid-call means. `safe`: running it twice does no harm, so it runs again. `atomic`: it
is quick and only writes rows, so it commits together with its result. `never`: its outcome is unknown."""


@dataclass(frozen=True)
class Consent:
    """What a task may write in `workspace/` with no further yes: new files, and perhaps more."""

    changes: bool = False
    """Whether it may change files too, since the owner confirmed its plan or said yes to all."""
    plan: str = ""
    """The plan as the owner saw it."""


@dataclass(frozen=True)
class Call:
    """The circumstances in which an action runs."""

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
    by_owner: bool = False
    """Whether the owner made it, and so is its reader. If not, a model did."""
    turn: int | None = None
    """The turn of the conversation whose reply will carry its receipts."""
    group: str = ""
    """One undo takes back all the calls of a group. By default, each call is its own."""
    seen: Mapping[str, str] = field(default_factory=dict)
    """For an editor: the fields as it showed them."""


@dataclass(frozen=True)
class Slash:
    """One way to type an action. `slash.py` reads it."""

    names: str
    """Separated by spaces. The help shows the first."""
    usage: str = ""
    example: str = ""
    verbs: str = ""
    """One of these follows the name, as in `/todo done`."""
    given: Mapping[str, Any] = field(default_factory=dict)
    """The arguments that are not typed."""
    split: Callable[..., Mapping[str, Any]] | None = None
    """Cuts what was `Typed` into arguments, where they do not simply follow one another."""


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    description: str
    run: Callable[..., Any]
    changes: str | None = None
    approval: Callable[..., str | None] | None = None
    replay: Replay = "safe"
    schema: Mapping[str, Any] | None = None
    """For a tool defined elsewhere, as by an MCP server. Its functions take one parameter, `arguments`."""
    model: bool | str = True
    """Whether the model is offered it, or the name under which it is."""
    slash: Sequence[Slash] = ()
    slow: bool = False
    """It may wait, as for the network, so the chat goes on meanwhile."""
    cumulative: bool = False
    """People send it twice on purpose, which is not to be taken for WeChat's own repeat."""
    covers: bool = False
    """`run` only chooses other actions."""
    secrets: Literal["keep", "hide", "ask"] | None = None
    """What becomes of a secret in a model's arguments. By default an action that changes nothing gets the
    placeholder, one that runs a program needs a yes, and one that stores something keeps the value."""

    def __call__(self, **arguments: Any) -> "Request":
        return Request(self, arguments)

    @cached_property
    def inputs(self) -> dict[str, inspect.Parameter]:
        return {each.name: each for each in parameters(self.run) if not is_service(each)}

    @cached_property
    def spec(self) -> ToolSpec:
        name = self.model if isinstance(self.model, str) else self.name
        return ToolSpec(name, self.description.replace("\n\n", ""), self.schema or self._offered_schema())

    def read(self, arguments: Mapping[str, Any], now: datetime) -> dict[str, Any]:
        return (
            validated(self._shape, arguments, now) if self.schema is None else {"arguments": dict(arguments)}
        )

    @cached_property
    def _shape(self) -> type[BaseModel]:
        return shape_of(self.name, self.inputs.values())

    def _offered_schema(self) -> dict[str, Any]:
        """Only what a model needs: titles and defaults would cost tokens in every request."""
        schema, properties = self._shape.model_json_schema(), {}
        for name, spec in schema["properties"].items():
            if self.inputs[name].kind is not inspect.Parameter.KEYWORD_ONLY:
                spec = {**spec, **spec.get("anyOf", [{}])[0]}
                properties[name] = {k: spec[k] for k in ("type", "items", "enum", "description") if k in spec}
        required = {"required": schema["required"]} if "required" in schema else {}
        return {"type": "object", "properties": properties, **required}


@dataclass(frozen=True)
class Request:
    """The call of an action, which is all that a surface makes. Its arguments are JSON, as yet unchecked."""

    action: Tool
    arguments: Mapping[str, Any]

    @property
    def stored(self) -> dict[str, Any]:
        return {"action": self.action.name, "arguments": dict(self.arguments)}


def tool(
    *, slash: str | Slash | Sequence[Slash] = (), **traits: Any
) -> Callable[[Callable[..., Output]], Tool]:
    """Make an action of a function, with the traits of a `Tool`. It raises `Refusal` for what it did not do.

    The docstring's first paragraph is its help. `approval` takes any of the same parameters, and runs before
    a model's call. It raises `Refusal` if the call may not run at all, returns exactly what will happen if
    the owner must agree, and None otherwise.
    """
    forms = [Slash(slash)] if isinstance(slash, str) else [slash] if isinstance(slash, Slash) else slash
    return lambda run: Tool(run.__name__, inspect.getdoc(run) or "", run, slash=forms, **traits)


def covering(**traits: Any) -> Callable[[Callable[..., Sequence[Request]]], Tool]:
    """For a function that picks among actions: one tool for several keeps the prompt small."""
    return tool(covers=True, **traits)  # type: ignore[return-value]


class Toolbox:
    """Every action, in a fixed order so that a provider's prefix cache hits."""

    def __init__(self, modules: Iterable[ModuleType] = ()) -> None:
        self._actions: dict[str, Tool] = {}
        for module in modules:
            self.add(each for each in vars(module).values() if isinstance(each, Tool))

    def add(self, actions: Iterable[Tool]) -> None:
        self._actions = self._actions | {each.name: each for each in actions}

    def remove(self, names: Collection[str]) -> None:
        self._actions = {name: each for name, each in self._actions.items() if name not in names}

    def changes_of(self, name: str) -> str:
        """The kind of change that a model's tool makes, if any."""
        return next((each.changes or "" for each in self.tools() if each.spec.name == name), "")

    def __contains__(self, name: str) -> bool:
        return name in self._actions

    def __getitem__(self, name: str) -> Tool:
        return self._actions[name]

    def actions(self) -> list[Tool]:
        return list(self._actions.values())

    def tools(self) -> list[Tool]:
        """Those that the model is offered."""
        return [each for each in self._actions.values() if each.model]

    def called(self, name: str, arguments: Mapping[str, Any]) -> Request:
        """A model's tool call."""
        if not (chosen := next((each for each in self.tools() if each.spec.name == name), None)):
            raise Refusal(f"没有 {name} 这个工具。")
        offered = arguments if chosen.schema else chosen.spec.parameters["properties"]
        return Request(chosen, {key: value for key, value in arguments.items() if key in offered})

    def restored(self, stored: Mapping[str, Any]) -> Request:
        return Request(self._actions[stored["action"]], stored["arguments"])
