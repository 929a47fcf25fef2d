"""Reads a slash command into the request that it stands for."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from kairos.errors import Refusal
from kairos.text.folding import fold, folded_in_place
from kairos.text.patterns import regex
from kairos.tools.arguments import Numbered, leading_numbers
from kairos.tools.registry import Request, Slash, Tool, Toolbox
from kairos.tools.services import Services

# `*+` and `++` never give back what they took, which keeps a long run of spaces or letters linear.
# A Chinese keyboard types 、 for the slash.
_COMMAND = regex(r"(?:[/／]|、(?=[a-zA-Z]{3}))\s*+([^\s#＃\d/／]++)(?![^\s]*[/／])\s*+(.*)", re.DOTALL)
_PAUSES = ":：,，。!！?？"


class Mismatch(Refusal):
    """The text does not fit this way of typing the command. It may fit another."""


@dataclass(frozen=True)
class Typed:
    text: str
    """What follows the command's name."""
    quoted: Sequence[int] = ()
    """The archive items of the message that the owner quoted."""
    quoted_text: str = ""
    latest: Callable[[], Sequence[int]] | None = None
    """Gives the newest item, or raises `Refusal`. None under a quote."""

    def numbers(self, marked: Numbered) -> tuple[list[int], str]:
        """The leading numbers, or else the quoted item's, and the text after them."""
        quoted = list(self.quoted) if marked.of_items else []
        # Under a quote, digits that run into words are part of them.
        found, rest = leading_numbers(self.text, marked.most, may_run_on=marked.of_items and not quoted)
        # There, `/title 2026 年度账单` is about the quoted item, not about #2026.
        if len(quoted) == marked.most == 1 and rest and found != quoted and self.text[0] not in "#＃":
            return quoted, self.text
        if not found and len(quoted) > 1:
            raise Mismatch("引用的消息里有好几项，请写上编号。")
        return found or quoted, rest


def parse(text: str) -> tuple[str, str] | None:
    """A command's folded name and what follows it. A path such as `/etc/hosts` is no command."""
    match = _COMMAND.fullmatch(text.strip())
    return (fold(match[1]), match[2]) if match else None


def in_order(action: Tool, typed: Typed, given: Mapping[str, Any]) -> dict[str, Any]:
    """Each parameter takes its numbers or one word, and the last takes the rest."""
    wanted = [e for e in action.inputs.values() if e.name not in given and e.kind is not e.KEYWORD_ONLY]
    arguments: dict[str, Any] = {}
    for each in wanted:
        marked = next(
            (m for m in getattr(each.annotation, "__metadata__", ()) if isinstance(m, Numbered)), None
        )
        value: Sequence[int] | str
        if marked:
            value, rest = typed.numbers(marked)
        else:
            value, rest = [*typed.text.split(maxsplit=int(each is not wanted[-1])), "", ""][:2]
        if value:
            arguments[each.name] = fold(str(value)) if each.annotation in (int, float) else value
        elif each.default is each.empty:
            raise Mismatch("缺少编号。" if marked else "还缺内容。")
        typed = replace(typed, text=rest)
    if typed.text:
        raise Mismatch(f"“{typed.text[:20]}”没看懂，这次没有执行。")
    return arguments


class Commands:
    def __init__(self, toolbox: Toolbox, services: Services) -> None:
        self.toolbox = toolbox
        self._services = services
        self.all = [(action, form) for action in toolbox.actions() for form in action.slash]
        self._by_name: dict[str, list[tuple[Tool, Slash]]] = {}
        for action, form in sorted(self.all, key=lambda each: not each[1].verbs):
            for name in form.names.split():
                self._by_name.setdefault(name, []).append((action, form))

    def read(self, message: Typed) -> Request | None:
        """None for a message that is no command."""
        if not (command := self._command_in(message.text)):
            return None
        later = filter(None, map(self._command_in, set(message.text.strip().splitlines()[1:])))
        if any(name in self._by_name for name, _ in later):
            raise Refusal("一条消息只能有一个命令，这次都没有执行。请分开发。")
        name, text = command
        if not (forms := self._by_name.get(name)):
            close = "".join(
                f"是 /{each} 吗？" for each in get_close_matches(name[:30], self._by_name, 1, 0.75)
            )
            raise Refusal(f"没有 /{name} 这个命令，发 /help 看看有哪些。{close}")
        problem = "写法：" + "；".join(usage_of(form) for _, form in forms)
        for action, form in forms if text.strip() not in ("?", "？") else ():
            if (rest := _after_verb(form, text.strip())) is None:
                continue
            try:
                return action(**form.given, **self._split(action, form, replace(message, text=rest)))
            except Mismatch as mismatch:
                problem = f"{mismatch}写法如：{usage_of(form, form.example)}"
                # `/todo 完成3份报告` may be a todo. `/todo done` and `/todo done 3 x` cannot be.
                if form.verbs and (not rest or leading_numbers(rest)[0]):
                    break
        raise Refusal(problem)

    def _split(self, action: Tool, form: Slash, typed: Typed) -> Mapping[str, Any]:
        if form.split:
            return self._services.bind(form.split, typed, {})()
        return in_order(action, typed, form.given)

    def _command_in(self, text: str) -> tuple[str, str] | None:
        """Like `parse`, for Chinese as it is typed: in `/找发票` no space ends the name."""
        if not (command := parse(text)) or command[0] in self._by_name:
            return command
        body = text.strip()[1:].lstrip()
        for end in range(min(len(body) - 1, max(map(len, self._by_name))), 0, -1):
            name, rest = fold(body[:end]), body[end:].lstrip(_PAUSES).strip()
            is_mid_word = re.fullmatch("[a-z]{2}", fold(body[end - 1 : end + 1]))
            forms = self._by_name.get(name, ())
            if forms and not is_mid_word and (not rest or any(action.inputs for action, _ in forms)):
                return name, rest
        return command


def usage_of(form: Slash, arguments: str = "") -> str:
    return " ".join([f"/{form.names.split()[0]}", *form.verbs.split()[:1], arguments or form.usage]).strip()


def help_of(action: Tool) -> str:
    return action.description.partition("\n")[0].removesuffix("。")


def _after_verb(form: Slash, text: str) -> str | None:
    if not form.verbs:
        return text
    verb = re.match(f"(?:{'|'.join(form.verbs.split())})(?![a-z])[\\s:?]*", folded_in_place(text[:50]))
    return text[verb.end() :] if verb else None
