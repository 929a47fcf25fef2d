"""A message's Markdown as HTML. It may quote a password or a path, so a lone `*` or `_` is only text."""

from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup

from kairos.text.patterns import regex

_BOLD = regex(r"\*\*[^\s*](?:[^\n]{0,300}?[^\s*])??\*\*")
_UNMARKED = {"paragraph_open", "paragraph_close", "inline", "text", "softbreak", "hardbreak"}


def _bold(state: StateInline, silent: bool) -> bool:
    """CommonMark's own rule wants a space after `**注意：**`, which Chinese does not have."""
    if not (match := _BOLD.match(state.src, state.pos, end := state.posMax)):
        return False
    if not silent:
        state.pos, state.posMax = match.start() + 2, match.end() - 2
        state.push("strong_open", "strong", 1)
        state.md.inline.tokenize(state)
        state.push("strong_close", "strong", -1)
    state.pos, state.posMax = match.end(), end
    return True


# With no rule for raw HTML or images, both stay text.
_parser = MarkdownIt("zero", {"breaks": True}).enable(
    ["heading", "list", "table", "fence", "blockquote", "hr", "backticks", "link", "newline"]
)
_parser.inline.ruler.push("bold", _bold)


@lru_cache(2000)
def rendered(text: str) -> Markup:
    """Empty for a text that has no marks."""
    blocks = _parser.parse(text)
    tokens = [*blocks, *(each for block in blocks for each in block.children or ())]
    for token in tokens:
        token.attrs.pop("style", None)  # A column's alignment, which the content policy would block.
        if token.type == "link_open":
            token.attrs |= {"target": "_blank", "rel": "noreferrer", "title": token.attrs["href"]}
        elif token.type == "list_item_open" and token.info:
            token.attrs["value"] = token.info  # A browser would count for itself.
    is_marked = any(each.type not in _UNMARKED for each in tokens)
    return Markup(_parser.renderer.render(blocks, _parser.options, {}) if is_marked else "")
