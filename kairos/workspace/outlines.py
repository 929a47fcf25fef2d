"""A file's parts with their line numbers."""

import ast
import re
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from kairos.errors import Refusal

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_CHARACTERS = 500_000
MOST_PARTS = 150
_DEEPEST = 3
_LONGEST_LABEL = 120


class Part(NamedTuple):
    line: int
    depth: int
    label: str


def outline_of(text: str, suffix: str) -> str:
    """`text` is plain. Too many parts lose their deepest level first."""
    if suffix.lower() not in _READERS:
        raise Refusal("只有 Python、Markdown、JSON、YAML、SQL 和 JavaScript 有大纲。请用 read_file。")
    if len(text) > MOST_CHARACTERS:
        raise Refusal(f"文件超过 {MOST_CHARACTERS} 字，不做大纲。请用 read_file。")
    try:
        parts = list(_READERS[suffix.lower()](text))
    except (RecursionError, MemoryError):
        raise Refusal("文件嵌套太深，做不出大纲。请用 read_file。") from None
    total = len(parts)
    while len(parts) > MOST_PARTS and len(depths := {part.depth for part in parts}) > 1:
        shallower = [part for part in parts if part.depth < max(depths)]
        if len(shallower) < MOST_PARTS // 10:
            break
        parts = shallower
    shown = [
        f"{line}: {'  ' * depth}{' '.join(label[: _LONGEST_LABEL * 4].split())[:_LONGEST_LABEL]}"
        for line, depth, label in parts[:MOST_PARTS]
    ]
    if total > len(shown):
        shown.append(f"（还有 {total - len(shown)} 项没有列出）")
    return "\n".join(shown) or "（没有可列出的结构）"


def _broken(line: int | None) -> Refusal:
    return Refusal(f"第 {line or 1} 行附近有语法错误，做不出大纲。请用 read_file 看那里。")


def _python(text: str) -> Iterator[Part]:
    def walk(parent: ast.AST, depth: int) -> Iterator[Part]:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.ClassDef):
                bases = f"({', '.join(map(ast.unparse, node.bases))})" if node.bases else ""
                yield Part(node.lineno, depth, f"class {node.name}{bases}")
                yield from walk(node, depth + 1)
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                word = "def" if isinstance(node, ast.FunctionDef) else "async def"
                yield Part(node.lineno, depth, f"{word} {node.name}({ast.unparse(node.args)})")
            elif not isinstance(node, ast.expr):
                yield from walk(node, depth)

    try:
        with warnings.catch_warnings(action="ignore"):
            return walk(ast.parse(text), 0)
    except SyntaxError as error:
        raise _broken(error.lineno) from None


def _markdown(text: str) -> Iterator[Part]:
    from markdown_it import MarkdownIt

    # Front matter would read as a heading underlined with dashes.
    text = re.sub(r"\A---\n\w+:.*?\n---\n", lambda found: "\n" * found[0].count("\n"), text, flags=re.DOTALL)
    tokens = MarkdownIt().disable("inline").parse(text)
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            yield Part(token.map[0] + 1, int(token.tag[1]) - 1, tokens[index + 1].content)


def _yaml(text: str) -> Iterator[Part]:
    import yaml

    seen: set[int] = set()  # An alias is listed once, or ten lines could unfold into millions.

    def walk(node: yaml.Node, depth: int) -> Iterator[Part]:
        if depth >= _DEEPEST or id(node) in seen:
            return
        seen.add(id(node))
        if isinstance(node, yaml.SequenceNode) and node.value:
            yield Part(node.start_mark.line + 1, depth, f"[{len(node.value)} 项]")
            yield from walk(node.value[0], depth + 1)
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                yield Part(key.start_mark.line + 1, depth, key.value if isinstance(key.value, str) else "?")
                yield from walk(value, depth + 1)

    try:
        for document in yaml.compose_all(text, yaml.SafeLoader):
            yield from walk(document, 0)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise _broken(mark.line + 1 if mark else None) from None


def _script_tree(text: str) -> "Node":
    import tree_sitter_javascript
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_javascript.language())).parse(text.encode()).root_node


def _source(node: "Node | None") -> str:
    return (node.text or b"").decode() if node else ""


def _members(node: "Node") -> list["Node"]:
    return [each for each in node.named_children if each.type != "comment"]


def _json(text: str) -> Iterator[Part]:
    """Read as JavaScript, which gives line numbers and takes comments and trailing commas too."""

    def walk(node: "Node", depth: int) -> Iterator[Part]:
        if depth >= _DEEPEST:
            return
        if node.type == "array" and (items := _members(node)):
            yield Part(node.start_point[0] + 1, depth, f"[{len(items)} 项]")
            yield from walk(items[0], depth + 1)
        for pair in _members(node) if node.type == "object" else ():
            yield Part(pair.start_point[0] + 1, depth, _source(pair.child_by_field_name("key")).strip('"'))
            yield from walk(pair.child_by_field_name("value") or pair, depth + 1)

    root = _script_tree(f"[{text}\n]")
    if root.has_error:
        while inner := [each for each in root.children if each.has_error]:
            root = inner[0]
        raise _broken(root.start_point[0] + 1)
    for value in _members(root.children[0].children[0]):
        yield from walk(value, 0)


def _javascript(text: str) -> Iterator[Part]:
    source = text.encode()
    naming = ("variable_declarator", "assignment_expression", "pair", "field_definition", "export_statement")
    named = (
        "function_declaration",
        "generator_function_declaration",
        "class_declaration",
        "method_definition",
    )
    unnamed = ("arrow_function", "function_expression", "generator_function", "class")
    pending = [(child, "", 0, 0) for child in reversed(_script_tree(text).named_children)]
    while pending:
        node, parent, parent_start, depth = pending.pop()
        body = node.child_by_field_name("body")
        if body and (node.type in named or (node.type in unnamed and parent in naming)):
            start = node.start_byte if node.type in named else parent_start
            yield Part(node.start_point[0] + 1, depth, source[start : body.start_byte].decode())
            depth += 1
        pending += [(child, node.type, node.start_byte, depth) for child in reversed(node.named_children)]


def _sql(text: str) -> Iterator[Part]:
    """Each statement's opening words. A run of like ones, as in a dump, is listed once."""
    from pygments.lexers.sql import SqlLexer  # type: ignore[import-untyped]
    from pygments.token import Comment  # type: ignore[import-untyped]

    line, start, words, previous = 1, 0, "", ""
    for _, kind, token in SqlLexer().get_tokens_unprocessed(f"{text}\n;"):
        if token == ";":
            label = re.split(r"(?i)\(|\b(?:values|as|set|where)\b", words)[0].strip()
            if start and label != previous:
                yield Part(start, 0, label)
            start, words, previous = 0, "", label
        elif kind not in Comment and (start or token.strip()):
            start = start or line
            words += token if len(words) < _LONGEST_LABEL else ""
        line += token.count("\n")


_READERS: dict[str, Callable[[str], Iterator[Part]]] = {
    **dict.fromkeys((".py", ".pyi", ".pyw"), _python),
    **dict.fromkeys((".md", ".markdown"), _markdown),
    **dict.fromkeys((".json", ".jsonc"), _json),
    **dict.fromkeys((".yaml", ".yml"), _yaml),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), _javascript),
    ".sql": _sql,
}
