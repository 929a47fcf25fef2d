"""The model client. It cannot be built without memory, which it reads anew for every request."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from kairos.config import ModelSettings, Settings
from kairos.db import Database
from kairos.llm import wire
from kairos.llm.endpoint import Endpoint
from kairos.llm.messages import Message, ToolSpec, quoted, well_formed
from kairos.llm.providers import BLIND_MODELS, Fault, ModelError, quirk_in, resolve
from kairos.llm.usage import Usage
from kairos.privacy.gate import Gate
from kairos.workers import in_background

Shape = TypeVar("Shape", bound=BaseModel)
SectionName = Literal["model", "vision", "review", "embedding"]

# No job asks for so many, and the repair of a model that repeats `{` without end would take many seconds.
_MOST_OBJECTS = 2000


class Model:
    """Every method raises `ModelError`, whose text is fit for the owner."""

    def __init__(self, role: str, endpoint: Endpoint, memory: Callable[[], str]) -> None:
        self.role = role
        self.settings = endpoint.settings
        self._endpoint = endpoint
        self._memory = memory

    def system_prompt(self, task: str) -> str:
        return f"{task}\n\n{self._memory()}".strip()

    def chat(self, task: str, messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> Message:
        """The next message, with the secrets back in the place of their placeholders."""
        answer, restored = self._answer(task, messages, tools), self._endpoint.gate.restored
        calls = tuple(replace(each, arguments=restored(each.arguments)) for each in answer.calls)
        return replace(answer, content=restored(answer.content), calls=calls)

    def _answer(self, task: str, messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> Message:
        """An empty answer is asked for once more."""
        if self.settings.name in BLIND_MODELS and any(message.images for message in messages):
            raise ModelError(Fault.NO_VISION)
        quirks = self._endpoint.quirks
        was_empty = False
        while True:
            tried = set(quirks)
            body = wire.request(self.settings, self.system_prompt(task), messages, tools, tried)
            try:
                answer = self._endpoint.post(self.role, "/chat/completions", body)
                return wire.answer(answer, self.settings.base_url, messages)
            except ModelError as error:
                if error.fault is Fault.BAD_ANSWER and not was_empty:
                    was_empty = True
                elif (quirk := quirk_in(error.detail)) and quirk not in tried:
                    quirks.add(quirk)
                else:
                    raise

    def ask(self, task: str, material: str, images: Sequence[bytes] = ()) -> str:
        """A one-off job. Its material goes as one quoted block: given a history, a model starts to chat."""
        return self.chat(task, [Message("user", quoted(material), images=tuple(images))]).text

    def ask_json(self, task: str, material: str, shape: type[Shape], images: Sequence[bytes] = ()) -> Shape:
        """Like `ask`, for a `task` that describes the JSON that it wants."""
        answer = self._answer(task, [Message("user", quoted(material), images=tuple(images))])
        return read_json(whole_text(answer), shape, self._endpoint.gate.restored)


def whole_text(answer: Message) -> str:
    """For JSON, whose repair would make half a value look whole."""
    if answer.is_cut:
        raise wire.broke_off("length", Fault.BAD_ANSWER)
    return answer.text


def read_json(text: str, shape: type[Shape], restored: Callable[[Any], Any] = lambda data: data) -> Shape:
    """The first JSON object of this shape in a model's answer, whatever prose or fences surround it."""
    import json_repair

    if text.count("{") > _MOST_OBJECTS:
        raise ModelError(Fault.BAD_ANSWER, text[:500])
    try:
        found = restored(well_formed(json_repair.loads(text)))
    except (ValueError, RecursionError):  # nested too deeply
        found = []
    for candidate in found if isinstance(found, list) else [found]:
        try:
            return shape.model_validate(candidate)
        except ValidationError:
            continue
    raise ModelError(Fault.BAD_ANSWER, text[:500])


class Models:
    """The endpoints that the owner has set."""

    def __init__(self, settings: Settings, db: Database) -> None:
        self.usage, self.gate = Usage(db), Gate(db)
        self._endpoints = {
            section: self.connect(resolved)
            for section in get_args(SectionName)
            if (resolved := resolve(section, getattr(settings, section), settings.model))
        }

    def connect(self, settings: ModelSettings) -> Endpoint:
        return Endpoint(settings, self.usage, self.gate)

    def warm(self) -> None:
        """Loads the SDK in the background, so that the first message does not wait for it."""
        if self._endpoints:
            in_background("sdk", lambda: [each.sdk for each in self._endpoints.values()])

    def endpoint(self, section: SectionName) -> Endpoint | None:
        return self._endpoints.get(section)

    def client(self, role: str, memory: Callable[[], str], section: SectionName = "model") -> Model | None:
        """A client whose calls are counted under `role`, or None if that section is not set."""
        endpoint = self.endpoint(section)
        return Model(role, endpoint, memory) if endpoint else None
