"""Released forms that differ from today's by more than a name. `names.py` says where each is served.

Most return a receipt as text. A function here that takes `self` is served as a method.
"""

import re
from abc import ABC
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import Any

from kairos import network
from kairos.agent import claims
from kairos.agent.receipt_log import receipt_from
from kairos.archive import Archive, Dependencies, Item
from kairos.gateway.commands.registry import Commands, Request, awaited
from kairos.llm.client import Model
from kairos.llm.endpoint import Endpoint
from kairos.memory import Entry, Memory, Part
from kairos.memory.entries import Source
from kairos.owner import Journal, Questions, Receipt, Route
from kairos.owner.receipts import text_of
from kairos.tools.registry import Call, Done, Output, Toolbox
from kairos.tools.services import Services
from kairos.when.clocks import CLOCK, PERIOD
from kairos.when.future import LONGEST_TEXT, folded_in_place

# The archive


@dataclass(frozen=True)
class ArchiveSurroundings:
    text_model: Model | None
    vision_model: Model | None
    embedding: Endpoint | None
    core: Callable[[], str]
    wait_for_memory: Callable[[float, float], bool]
    on_filed: Callable[[Item], None]
    offer_reminder: Callable[[str, str, Route], tuple[str, int] | None]

    core_digest = Dependencies.core_digest

    def on_receipt(self, item: Item) -> None:
        self.on_filed(item)


def move(self: Archive, ids: Sequence[int], category: str) -> str:
    return self.edit.move(ids, category).text


def retitle(self: Archive, number: int, title: str) -> str:
    return self.edit.retitle(number, title).text


def annotate(self: Archive, number: int, note: str) -> str:
    return self.edit.annotate(number, note).text


def caption(self: Archive, number: int, text: str) -> None:
    self.edit.caption(number, text)


def delete(self: Archive, ids: Sequence[int]) -> str:
    return self.edit.delete(ids).on_page.replace("在回收站恢复", "用 /restore 恢复")


def restore(self: Archive, ids: Sequence[int]) -> str:
    return self.edit.restore(ids).text


def rename_category(self: Archive, old: str, new: str) -> str:
    return self.edit.rename_category(old, new).text


def send(self: Archive, ids: Sequence[int], *, key: str, route: Route) -> str:
    return self.send_items(ids, key=key, route=route).text


# The models


def _sdk_client(self: Endpoint) -> Any:
    import openai

    return openai.OpenAI(
        base_url=self.settings.base_url,
        api_key=self.settings.api_key.get_secret_value() or "none",
        timeout=openai.Timeout(self.settings.timeout, connect=10),
        max_retries=0,
        http_client=network.client(follow_redirects=True),
    )


sdk_client = cached_property(_sdk_client)
sdk_client.__set_name__(Endpoint, "client")


# The memory


@dataclass(frozen=True)
class Stored:
    receipt: str
    alike: tuple[str, ...] = ()


def remember(
    self: Memory, text: str, replaces: str = "", *, key: str, source: Source = "command", words: str = ""
) -> Stored:
    receipt = self.edit.remember(text, replaces, key=key, source=source, words=words, part=Part.CORE)
    return Stored(receipt.text, tuple(self.edit.similar_to(text)))


def forget(self: Memory, text: str, *, key: str, source: Source = "command", words: str = "") -> str:
    return self.edit.forget(text, key=key, source=source, words=words).text


def add(self: Memory, part: Part, text: str, title: str = "", *, key: str) -> str:
    return self.edit.add(part, text, title, key=key).text


def revise(self: Memory, entry: Entry, text: str, *, key: str) -> str:
    return self.edit.revise(entry, text, key=key).text


def erase(self: Memory, entry: Entry, *, key: str) -> str:
    return self.edit.erase(entry, key=key).text


def undo_memory(self: Memory, key: str) -> str:
    return self.edit.undo(key).text


def end_turn(self: Memory, turn: int, *, mine: bool) -> None:
    self.finish_turn(turn, extract=mine)


# The agenda and the owner


@dataclass(frozen=True)
class AgendaReceipt(ABC):
    text: str
    foreign: bool = False


AgendaReceipt.register(Receipt)


def undo(self: Journal, key: str, number: int | None = None) -> str:
    return self.take_back(key, number).text


def answer(self: Questions, number: int, yes: bool, *, key: str, feedback: str = "") -> str:
    return text_of(self.resolve(number, yes, key=key, feedback=feedback))


# Tools, commands and the reply check


def run_tool(self: Toolbox, name: str, arguments: Mapping[str, Any], call: Call) -> Output:
    output = self.bind(name, arguments, call)()
    return replace(output, receipt=text_of(output.receipt)) if isinstance(output, Done) else output


def run_command(self: Commands, name: str, request: Request) -> str:
    return text_of(awaited(self.bind(name, request)()))


def call(self: Services, function: Callable[..., Any], context: object, arguments: Mapping[str, Any]) -> Any:
    return self.bind(function, context, arguments)()


def unbacked(
    reply: str, changes: Collection[str], earlier: Callable[[], Sequence[str]], words: str
) -> list[claims.Claim]:
    parse = import_module("kairos.db.migrations.versions.0006_receipts").receipt_of
    return claims.find_unbacked(
        reply, changes, lambda: [receipt_from(parse(each)) for each in earlier()], words
    )


# Time phrases


def lacks_time_of_day(text: str) -> bool:
    return not re.search(f"{PERIOD}|[早晚夜时]|{CLOCK}", folded_in_place(text[:LONGEST_TEXT]))


# The page


def without_commands(text: str) -> str:
    """For a receipt that is only text. `Receipt.on_page` needs no parsing."""
    for pattern, instead in (
        (r"(?<=天内可以)用 /restore 恢复$", "在回收站恢复"),
        (r"(?:发 /restore \d+ 可以恢复|说“恢复\d+号”可以找回)。$", "可以在回收站恢复。"),
        (r"(?<=例如：)/[a-z]+ ", ""),
        (r"，[发用] /[a-z]+ [^。]*。$", "。"),
        (r"(?<=。)[发用] /[a-z]+ [^。]*。$", ""),
    ):
        text = re.sub(pattern, instead, text)
    return text
