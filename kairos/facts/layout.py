"""An item's text with its layout put into words: each value behind its label, and wrapped lines joined."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from kairos.facts.cues import compiled, cue
from kairos.reading.content import Content
from kairos.text.folding import fold

PAGE_BREAK = "\n\f\n"
_SHORTEST_WRAPPED = 13


class Cell(NamedTuple):
    text: str
    left: float
    right: float


def laid_out(content: Content, *, is_typed: bool) -> str:
    """A text that `is_typed` has no lines that were wrapped, and no status bar."""
    pages = content.page_texts() or [content.text]
    rows = [page.replace("\f", " ").strip("\n").split("\n") for page in pages]
    boxes = content.signals.get("cells", ())
    laid = []
    for lines in rows:
        is_placed = len(boxes) == len(lines) and len(rows) == 1
        cells = [_cells(line, boxes[at] if is_placed else ()) for at, line in enumerate(lines)]
        if "flat" in content.signals and cue("status_bar").search(fold(lines[0])):
            cells = cells[1:]
        labelled = _labelled(cells, is_placed=is_placed, is_typed=is_typed)
        if not is_typed:
            labelled = _unwrapped(
                [*labelled[:3], *takewhile(lambda e: not cue("upsell").match(e), labelled[3:])]
            )
        laid.append("\n".join(labelled))
    return PAGE_BREAK.join(laid)


def page_at(text: str, position: int) -> int:
    """From 1, or 0 in a text of one page."""
    return text.count("\f", 0, position) + 1 if "\f" in text else 0


def _cells(line: str, boxes: Sequence[Sequence[int]]) -> list[Cell]:
    """Each box is a phrase's length and its edges. Without any, a cell's place is its number in the row."""
    cells, start = [], 0
    for length, left, right in boxes:
        cells.append(Cell(line[start : start + length], left, right))
        start += length + 1
    return cells or [Cell(text, at, at + 1) for at, text in enumerate(line.replace(" | ", " ").split())]


def _labelled(rows: list[list[Cell]], *, is_placed: bool, is_typed: bool) -> list[str]:
    """A label stands to the left of its value, or above it."""
    lines: list[str] = []
    heading: list[Cell] = []
    for before, row in zip([[], *rows], rows, strict=False):
        labels = [_is_label(each.text) for each in row]
        is_heading = sum(labels) > 0.6 * len(row) and not any(re.search(r"\d", each.text) for each in row)
        fits = len(row) == len(heading) or (is_placed and 1 < len(row) <= len(heading) + 1 > 2)
        if row and fits and not is_heading and not labels[0] and not re.match(r"\D+[:：]", row[0].text):
            if before is heading:
                lines.pop()
            lines.append(" ".join(f"{_above(each, heading)}：{each.text}" for each in row))
            heading = heading if len(heading) > 2 else []
            continue
        heading = row if is_heading and (len(row) > 1 or not is_typed) else []
        follows = [
            is_label and not next_is for is_label, next_is in zip(labels, [*labels[1:], True], strict=False)
        ]
        cells = zip(row, follows, strict=True)
        lines.append(
            "".join(
                e.text.rstrip(":：") + "：" if is_label else e.text + " " for e, is_label in cells
            ).strip()
        )
    return lines


def _is_label(text: str) -> bool:
    return bool(compiled("<label>").fullmatch(fold(text).rstrip(":")))


def _above(cell: Cell, heading: list[Cell]) -> str:
    label = max(heading, key=lambda each: min(each.right, cell.right) - max(each.left, cell.left))
    return label.text.rstrip(":：")


def _unwrapped(lines: list[str]) -> list[str]:
    """A long line of prose that does not end its sentence goes on in the next."""
    joined: list[str] = []
    for before, line in zip(["", *lines], lines, strict=False):
        is_full = len(before.encode()) >= max(2.5 * _SHORTEST_WRAPPED, 0.8 * len(line.encode()))
        is_prose = (
            is_full
            and before.count("：") < 3
            and re.search("[，。！？【]|[一-鿿],", joined[-1] + line)
            and before[-1] not in "。！？"
        )
        if is_prose and not (cue("new_line").match(fold(line)) or cue("stamp").fullmatch(fold(line))):
            joined[-1] += line
        else:
            joined.append(line)
    return joined
