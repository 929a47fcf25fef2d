"""Cuts a long text where a reader would."""

import re

from kairos.text.patterns import regex

FENCE = "```"
_FENCES = regex(r"^ *```", re.MULTILINE)
_BREAKS = ("\n\n", "\n", "。", "！", "？", ". ", "；", "，", " ")


def length(text: str) -> int:
    """In UTF-16 units, as WeChat counts."""
    return len(text.encode("utf-16-le")) // 2


def next_piece(text: str, start: int, room: int) -> tuple[str, int]:
    """The piece from `start` that fits in `room`, and where it ends. A code block is fenced in each piece."""
    opening = f"{FENCE}\n" if _inside_code(text[:start]) else ""
    if length(whole := opening + text[start : start + room + 1]) <= room:
        return whole, len(text)
    room -= length(opening) + len(FENCE) + 1
    fitting = text[start : start + room].encode("utf-16-le")[: 2 * room].decode("utf-16-le", "ignore")
    cuts = (at + len(mark) for mark in _BREAKS if (at := fitting.rfind(mark)) > len(fitting) // 2)
    end = start + _before_inline_code(fitting, next(cuts, len(fitting)))
    closing = f"\n{FENCE}" if _inside_code(text[:end]) else ""
    return opening + text[start:end].rstrip("\n") + closing, end


def _before_inline_code(text: str, cut: int) -> int:
    """Half a command in backticks is no longer shown as code."""
    line = text[:cut].rpartition("\n")[2]
    opening = text.rfind("`", 0, cut)
    is_inside = line.count("`") % 2 == 1 and FENCE not in line
    return opening if is_inside and opening > cut // 2 else cut


def _inside_code(text: str) -> bool:
    return len(_FENCES.findall(text)) % 2 == 1
