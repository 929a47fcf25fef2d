"""A command is one function. Like a tool, it names the parts that it needs in its signature."""

import inspect
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import ModuleType

from kairos.errors import Refusal
from kairos.owner import Route
from kairos.owner.receipts import Answer
from kairos.text.folding import fold
from kairos.tools.services import Services

MOST_NUMBERS = 5000
# `*+` and `++` never give back what they took, which keeps a long run of spaces or letters linear.
_TYPED = re.compile(r"[/／]\s*+([^\s#＃\d/／]++)(?![^\s]*[/／])\s*+(.*)", re.DOTALL)
_PAUSES = ":：,，。!！?？"
_NUMBER = re.compile(r"[\s,，、]*+[#＃]?\s*+(\d{1,15})号?(?=$|[\s,，、#＃])")


@dataclass(frozen=True)
class Request:
    text: str
    """What follows the command's name, as typed."""
    key: str
    """The same when the command is replayed after a crash, and unique otherwise."""
    route: Route = Route.TERMINAL
    about: tuple[int, ...] = ()
    """The archive numbers of the message that the owner quoted."""
    latest: Callable[[], Sequence[int]] | None = None
    """Gives the newest item, or raises `Refusal`."""
    quoted: str = ""
    """The text of the message that the owner quoted."""

    def numbers(self, most: int | None = None) -> tuple[list[int], str]:
        """The leading numbers, such as `＃９, 10`, and the text after them."""
        found: list[int] = []
        position = 0
        while len(found) != most and (match := _NUMBER.match(self.text, position)):
            found.append(int(unicodedata.normalize("NFKC", match[1])))
            position = match.end()
            if len(found) > MOST_NUMBERS:
                raise Refusal(f"编号太多（一次最多 {MOST_NUMBERS} 个），这次没有执行。请分几次发。")
        return found, re.sub(r"^[\s,，、]+", "", self.text[position:]).strip()


@dataclass(frozen=True)
class Deferred:
    """Returned by a command whose answer takes a while, as over the network, so that the chat goes on."""

    answer: Callable[[], Answer]


@dataclass(frozen=True)
class Command:
    names: tuple[str, ...]
    usage: str
    description: str
    run: Callable[..., Answer | Deferred]
    atomic: bool
    cumulative: bool


def command(
    *names: str, usage: str = "", atomic: bool = False, cumulative: bool = False
) -> Callable[[Callable[..., Answer | Deferred]], Command]:
    """Make a command of a function that returns a text or the `Receipt` of its change, or raises `Refusal`.

    After a crash it runs again. If that would repeat a change, make it `atomic`: it then commits together
    with its answer, and must be quick and write only rows. Such a command, and a `cumulative` one, does
    more each time it is sent, and so ignores WeChat's own repeats.
    """
    return lambda run: Command(names, usage, inspect.getdoc(run) or "", run, atomic, atomic or cumulative)


def parse(text: str) -> tuple[str, str] | None:
    """A command's folded name and its arguments. A path such as `/etc/hosts` is no command."""
    match = _TYPED.fullmatch(text.strip())
    return (fold(match[1]), match[2]) if match else None


class Commands:
    def __init__(self, services: Services, modules: Iterable[ModuleType]) -> None:
        self.services = services
        self.all = [each for module in modules for each in vars(module).values() if isinstance(each, Command)]
        self._by_name = {name: each for each in self.all for name in each.names}
        self._longest_name = max(map(len, self._by_name), default=0)

    def read(self, text: str) -> tuple[str, str] | None:
        """Like `parse`, for Chinese as it is typed: in `/找发票` no space ends the name."""
        if not (typed := self._read_one(text)):
            return None
        later = filter(None, map(self._read_one, set(text.strip().splitlines()[1:])))
        if any(name in self._by_name for name, _ in later):
            raise Refusal("一条消息只能有一个命令，这次都没有执行。请分开发。")
        return typed

    def _read_one(self, text: str) -> tuple[str, str] | None:
        if not (typed := parse(text)) or typed[0] in self._by_name:
            return typed
        body = text.strip()[1:].lstrip()
        for end in range(min(len(body) - 1, self._longest_name), 0, -1):
            name, rest = fold(body[:end]), body[end:].lstrip(_PAUSES).strip()
            is_mid_word = re.fullmatch("[a-z]{2}", fold(body[end - 1 : end + 1]))
            if name in self._by_name and not is_mid_word and (self._by_name[name].usage or not rest):
                return name, rest
        return typed

    def get(self, name: str) -> Command:
        if name not in self._by_name:
            raise Refusal(f"没有 /{name} 这个命令，发 /help 看看有哪些。")
        return self._by_name[name]

    def bind(self, name: str, request: Request) -> Callable[[], Answer | Deferred]:
        """The command, ready to run, with its services loaded."""
        return self.services.bind(self.get(name).run, request, {})


def awaited(answer: Answer | Deferred) -> Answer:
    return answer.answer() if isinstance(answer, Deferred) else answer
