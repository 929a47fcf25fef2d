"""Text as WeChat can show it. It never grows, so what was split to fit still fits."""

import re

_FENCED = re.compile(r"(^ {0,3}```[^`\n]*\n.*?^ {0,3}```[ \t\r]*$)", re.MULTILINE | re.DOTALL)
_INLINE_CODE = re.compile(r"(`[^`\n]+`)")
_SMALL_HEADING = re.compile(r"^#{5,6} +", re.MULTILINE)
_IMAGE = re.compile(r"!(?=\[[^\]\n]*\]\([^)\n]*\))")
_BOLD_ITALIC = re.compile(r"(?<!\*)(\*\*\*|\b___)(?=\S)([^*_\n]+)(?<=\S)\1(?![*_])")
# Marks that follow a letter stay, because 单价*数量*折扣 and 发票_三月_1.png are not emphasis.
_ITALIC = re.compile(r"(?<![\w*/\\)）])([*_])(?=\w)([^*_\n]+)(?<=\S)\1(?![*_A-Za-z0-9]|\.\w)")
_CJK = re.compile(r"[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff]")


def showable(text: str) -> str:
    parts = _FENCED.split(text)
    parts[::2] = map(_prose, parts[::2])
    return "".join(parts)


def _prose(text: str) -> str:
    # WeChat hides the rest of a line after a bare "<".
    parts = _INLINE_CODE.split(_SMALL_HEADING.sub("", text.replace("<", "＜")))
    parts[::2] = map(_without_unshown_marks, parts[::2])
    return "".join(parts)


def _without_unshown_marks(text: str) -> str:
    text = _IMAGE.sub("", text)
    text = _BOLD_ITALIC.sub(lambda found: f"**{found[2]}**" if _CJK.search(found[2]) else found[0], text)
    return _ITALIC.sub(lambda found: found[2] if _CJK.search(found[2]) else found[0], text)
