"""Shell text as the simple commands in it, wherever they are nested."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from string import Template
from typing import TYPE_CHECKING

from kairos.text.patterns import regex

if TYPE_CHECKING:
    from tree_sitter import Node

# With nothing but these, what runs is exactly what is written.
_PLAIN = {
    *("program", "list", "pipeline", "command", "command_name", "redirected_statement", "comment"),
    *("word", "number", "string", "string_content", "raw_string", "concatenation"),
    *("file_redirect", "file_descriptor", '"', ";", "&&", "||", "|", "<", ">", ">>", ">&", "&>"),
}
# The grammar takes these for spaces between words, and bash does not.
_MISREAD = regex(r"[\0-\x08\x0b-\x1f]|[^\S \t\n]|[\ufeff\u2060\u200b]|\\[\t\n]|(?<![\w.)-])\\ ")
_QUOTED = regex(r"""\\.|'[^']*'|"(?:\\.|[^"\\$`]|\$(?="))*\"""", re.DOTALL)
_CONTINUATION = regex(r"((?:^|\s)#.*|\\\\)|\\\n")
_LONGEST_VALUE = 4096


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    """Without their quotes. A variable that the same text sets is filled in."""
    fed: str = ""
    """A here-document or here-string."""
    piped: bool = False
    """Whether it reads another command's output."""


@dataclass(frozen=True)
class Script:
    commands: tuple[Command, ...]
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    """Where redirections point."""
    plain: bool
    """No substitution, variable, loop, function, background job or syntax error."""
    forks_itself: bool


def parse(text: str) -> Script:
    root = _tree(text)
    plain, forks_itself = not (root.has_error or _MISREAD.search(text)), False
    commands, variables = [], dict[str, str]()
    reads, writes = list[str](), list[str]()
    for node in _descend(root):
        plain = plain and _is_plain(node)
        if node.type == "command":
            commands.append(_command(node, variables))
        elif node.type == "variable_assignment" and (value := node.child_by_field_name("value")):
            variables[_text(node.children[0])] = _value(value, variables)[:_LONGEST_VALUE]
        elif node.type == "file_redirect" and (targets := node.children_by_field_name("destination")):
            operator = next(each.type for each in node.children if not each.is_named)
            target = _value(targets[0], variables)
            if not (operator.endswith("&") and target.isdigit()):
                (writes if ">" in operator else reads).append(target)
        elif node.type == "function_definition":
            name = re.escape(_text(node.child_by_field_name("name") or node))
            forks_itself |= bool(re.search(rf"(?<![\w-]){name}\s*[|&]\s*{name}(?![\w-])", _text(node)))
    return Script(tuple(commands), tuple(reads), tuple(writes), plain, forks_itself)


def _tree(text: str) -> "Node":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    parser = Parser(Language(tree_sitter_bash.language()))
    source = _CONTINUATION.sub(r"\1", text.replace("\r\n", "\n")).encode(errors="replace")
    while True:
        root = parser.parse(source).root_node
        gaps = sorted(gap for node in _descend(root) for gap in _missed_line_ends(node, source))
        if not gaps:
            return root
        repaired = bytearray(source)
        for start, end in reversed(gaps):
            repaired[start:end] = b"; "
        source = bytes(repaired)


def _missed_line_ends(node: "Node", source: bytes) -> Iterator[tuple[int, int]]:
    """After a long pipeline, or before a backslash, the grammar reads the next line as more arguments."""
    if node.type in ("command", "file_redirect", "redirected_statement"):
        for left, right in pairwise(each for each in node.children if each.type != "comment"):
            opening = source[right.start_byte : right.end_byte]
            start = right.end_byte - len(opening.lstrip())
            if b"\n" in source[left.end_byte : start]:
                yield left.end_byte, start


def _descend(root: "Node") -> Iterator["Node"]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def _is_plain(node: "Node") -> bool:
    if node.type == "file_redirect":
        return len(node.children_by_field_name("destination")) == 1
    if node.type == "command":
        # The grammar may split one word in two, as at the backslash of `'a'\b`.
        return all(a.end_byte < b.start_byte or b.type == "file_redirect" for a, b in pairwise(node.children))
    if node.type in ("word", "string", "concatenation"):
        bare = _QUOTED.sub("", _text(node)).replace("{}", "")
        return not re.search(r"""[$`{}"'\s\\]""", bare, re.ASCII)
    return node.type in _PLAIN or node.type == "$"


def _command(node: "Node", variables: dict[str, str]) -> Command:
    parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
    redirects, piped = node.children_by_field_name("redirect"), False
    # The grammar hangs a redirection, and any words after it, on the whole list that this command ends.
    outer = node
    while (parent := outer.parent) and parent.type in ("list", "pipeline", "redirected_statement"):
        if parent.type == "redirected_statement":
            redirects += parent.children_by_field_name("redirect")
        else:
            piped |= parent.type == "pipeline" and parent.children[0] != outer
            if parent.children[-1] != outer:
                break
        outer = parent
    fed = []
    for redirect in redirects:
        parts += redirect.children_by_field_name("destination")[1:]
        parts += redirect.children_by_field_name("argument")
        if redirect.type == "herestring_redirect":
            fed.append(_value(redirect.children[-1], variables))
        fed += [_text(each) for each in redirect.children if each.type == "heredoc_body"]
    words: list[str] = []
    end = -1
    for part in parts:
        value = (words.pop() if words and part.start_byte == end else "") + _value(part, variables)
        end = part.end_byte
        words += value.split() if re.match(r"\$[\w{]", _text(part)) else [value]
    return Command(tuple(words), "\n".join(fed), piped)


def _value(node: "Node", variables: dict[str, str]) -> str:
    text = _text(node)
    if text.startswith("$'"):
        return text[2:-1].encode().decode("unicode_escape", "replace")
    try:
        unquoted = " ".join(shlex.split(text))
    except ValueError:
        unquoted = text
    return Template(unquoted).safe_substitute(variables) if variables else unquoted


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")
