"""Text as WeChat can show it. Outside a code fence, it hides the rest of a line after a "<"."""

import re

from kairos.text.patterns import regex

MOST_NEW_FENCES = 25
"""Each adds up to eight characters to a text that was already split to fit."""

_FENCED = regex(r"(^ *```[^`\n]*\n.*?^ *```[ \t\r]*$)", re.MULTILINE | re.DOTALL)
_INLINE_CODE = regex(r"(`[^`\n]+`)")
_CODE_SPAN = regex(r"(?<!`)(`{1,3})(?!`)([^\n]+?)(?<!`)\1(?!`)")
_SMALL_HEADING = regex(r"^#{5,6} +", re.MULTILINE)
_IMAGE = regex(r"!(?=\[[^\]\n]*\]\([^)\n]*\))")
_BOLD_ITALIC = regex(r"(?<!\*)(\*\*\*|\b___)(?=\S)([^*_\n]+)(?<=\S)\1(?![*_])")
# Marks that follow a letter stay, because 单价*数量*折扣 and 发票_三月_1.png are not emphasis.
_ITALIC = regex(r"(?<![\w*/\\)）])([*_])(?=\w)([^*_\n]+)(?<=\S)\1(?![*_A-Za-z0-9]|\.\w)")
_CJK = regex(r"[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff]")


def fence_code(text: str) -> str:
    """Inline code that holds a "<" gets a fence, so that it can be seen whole and copied as it is."""
    parts = _FENCED.split(text)
    needed = sum(len(_spans_to_fence(prose)) for prose in parts[::2])
    parts[::2] = map(_fence_each if needed <= MOST_NEW_FENCES else _fence_together, parts[::2])
    return "".join(parts)


def _spans_to_fence(prose: str) -> list[re.Match[str]]:
    return [span for span in _CODE_SPAN.finditer(prose) if "<" in span[2]]


def _fence_each(prose: str) -> str:
    for span in reversed(_spans_to_fence(prose)):
        prose = _with_fence(prose[: span.start()], span[2].strip(), prose[span.end() :])
    return prose


def _fence_together(prose: str) -> str:
    if not (spans := _spans_to_fence(prose)):
        return prose
    start, end = spans[0].start(), spans[-1].end()
    return _with_fence(prose[:start], prose[start:end], prose[end:])


def _with_fence(before: str, code: str, after: str) -> str:
    before, after = before.rstrip(" "), after.lstrip(" ")
    opening = "```" if not before or before.endswith("\n") else "\n```"
    closing = "```" if not after or after.startswith("\n") else "```\n"
    return f"{before}{opening}\n{code}\n{closing}{after}"


def showable(text: str) -> str:
    """Without the marks that WeChat would not render. It never grows."""
    parts = _FENCED.split(text)
    parts[::2] = map(_prose, parts[::2])
    return "".join(parts)


def _prose(text: str) -> str:
    parts = _INLINE_CODE.split(_SMALL_HEADING.sub("", text.replace("<", "＜")))
    parts[::2] = map(_without_unshown_marks, parts[::2])
    return "".join(parts)


def _without_unshown_marks(text: str) -> str:
    text = _IMAGE.sub("", text)
    text = _BOLD_ITALIC.sub(lambda found: f"**{found[2]}**" if _CJK.search(found[2]) else found[0], text)
    return _ITALIC.sub(lambda found: found[2] if _CJK.search(found[2]) else found[0], text)
