"""An item's text with its layout put into words: each value behind its label, and wrapped lines joined."""

import csv
import re
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from kairos.facts.cues import compiled, cue
from kairos.reading.content import Content
from kairos.text.folding import fold
from kairos.text.patterns import regex

PAGE_BREAK = "\n\f\n"
_COLUMNS = regex(r" \| |\S\t")  # A tab before any text only indents.
_COLUMN_END = regex(r" \| |\t")
_SHORTEST_WRAPPED = 13
_INDENT = 3.5
"""In characters."""


class Cell(NamedTuple):
    text: str
    left: float
    right: float

    @property
    def size(self) -> float:
        """The width of a Chinese character in it."""
        return (self.right - self.left) / (sum(0.55 if each.isascii() else 1 for each in self.text) or 1)


def laid_out(content: Content, *, is_typed: bool, is_csv: bool = False) -> str:
    """A text that `is_typed` has no lines that were wrapped, and no status bar."""
    pages = content.page_texts() or [content.text]
    rows = [page.replace("\f", " ").strip("\n").split("\n") for page in pages]
    if is_csv:
        rows = [[_with_tabs(line) for line in lines] for lines in rows]
    boxes = content.signals.get("cells", ())
    laid = []
    for lines in rows:
        is_placed = len(boxes) == len(lines) and len(rows) == 1
        cells = [_cells(line, boxes[at] if is_placed else ()) for at, line in enumerate(lines)]
        if "flat" in content.signals and cue("status_bar").search(fold(lines[0])):
            cells = cells[1:]
        if is_placed and cells and (arrow := cue("back").match(top := _line(cells[0]))):
            cells[0] = [cells[0][0]._replace(text=top[arrow.end() :])]
        if not is_typed:
            own = [*cells[:3], *takewhile(lambda row: not cue("upsell").match(_line(row)), cells[3:])]
            cells = _unwrapped(own, is_placed=is_placed)
        has_columns = is_placed or any(map(_COLUMNS.search, lines))
        laid.append("\n".join(_labelled(cells, is_placed=has_columns, is_typed=is_typed)))
    return PAGE_BREAK.join(laid)


def page_at(text: str, position: int) -> int:
    """From 1, or 0 in a text of one page."""
    return text.count("\f", 0, position) + 1 if "\f" in text else 0


def _with_tabs(line: str) -> str:
    return "\t".join(next(csv.reader([line[: csv.field_size_limit()].replace("\r", " ")]), ()))


def _cells(line: str, boxes: Sequence[Sequence[int]]) -> list[Cell]:
    """Each box is a phrase's length and its edges. Without any, a cell's place is its number in the row."""
    cells, start = [], 0
    for length, left, right in boxes:
        cells.append(Cell(line[start : start + length], left, right))
        start += length + 1
    words = _COLUMN_END.split(line) if _COLUMNS.search(line) else cue("cell").findall(line)
    return cells or [Cell(text, at, at + 1) for at, text in enumerate(words) if text]


def _labelled(rows: list[list[Cell]], *, is_placed: bool, is_typed: bool) -> list[str]:
    """A label stands to the left of its value or above it, or below a row of bare figures."""
    lines: list[str] = []
    heading: list[Cell] = []
    is_first, rest = False, deque(rows)
    while rest:
        row, below = rest.popleft(), rest[0] if rest else []
        is_namesake = len(row) == 2 and cue("namesake").search(_line(row))
        labels = [True, False] if is_namesake else [_is_label(each.text) for each in row]
        is_heading = sum(labels) > 0.6 * len(row) or (_are_figures(below) and _names_columns(row, below))
        may_have_gaps = is_placed and any(re.search(r"\d", each.text) for each in row)
        fits = len(row) == len(heading) or (may_have_gaps and 1 < len(row) <= len(heading) + 1 > 2)
        if is_heading and is_first and fits and all(each.text.isascii() for each in row):
            continue  # The same heading in English.
        is_pair = labels[:1] == [True] and (len(row) < 3 or len(row) != len(heading) or labels[2])
        if row and fits and not (is_heading or is_pair or re.match(r"\D+[:：]", row[0].text)):
            if is_first:  # 共3晚, between 入住 and 离店, is no label.
                lines[-1:] = [each.text for each in heading if re.search(r"\d", each.text)]
            lines.append(" ".join(_behind(_nearest(each, heading), each.text) for each in row))
            is_first, heading = False, heading if len(heading) > 2 else []
            continue
        if is_placed and _are_figures(row) and _names_columns(below, row):
            lines.append(" ".join(_behind(a.text, b.text) for a, b in zip(rest.popleft(), row, strict=True)))
            is_first, heading = False, []
            continue
        is_heading |= is_placed and _names_columns(row, _with_gaps(below, row))
        heading = row if is_heading and (len(row) > 1 or not is_typed) else []
        is_first, texts = bool(heading), [each.text for each in row]
        if is_placed and len(row) == 2 and not (heading or cue("stamp").fullmatch(_line(row))):
            labels[0] |= _is_word(texts[0]) and bool(below or re.search(r"[\d，]", texts[1]))  # Or buttons.
        for at in reversed(range(len(row) - 1)):
            if labels[at] and not labels[at + 1]:
                texts[at : at + 2] = [_behind(*texts[at : at + 2])]
        lines.append(" ".join(texts))
    return lines


@lru_cache(1024)
def _is_label(text: str) -> bool:
    return bool(compiled("<label>").fullmatch(fold(_named(text)[0])))


def _is_word(text: str) -> bool:
    return bool(cue("word").fullmatch(fold(_named(text)[0])))


def _are_figures(row: list[Cell]) -> bool:
    return all(cue("figure").fullmatch(each.text) for each in row)


def _names_columns(row: list[Cell], values: list[Cell]) -> bool:
    """Words that no list knows are labels by their place. Two must be in smaller type, or over figures."""
    if not (len(row) == len(values) > 1 and all(_is_word(each.text) for each in row)):
        return False
    has_digit = [bool(re.search(r"\d", each.text)) for each in values]
    if len(row) == 2:
        is_flush = abs(row[1].left - values[1].left) < row[1].size / 2 and not _is_label(values[0].text)
        is_smaller = sum(each.size for each in values) > 1.08 * sum(each.size for each in row)
        return (is_flush and is_smaller) or (has_digit[0] and (has_digit[1] or _is_label(row[0].text)))
    return any(has_digit) or any(_is_label(each.text) for each in row)


def _with_gaps(values: list[Cell], heading: list[Cell]) -> list[Cell]:
    """A sheet's row with its empty cells put back."""
    empty = {each.left: each._replace(text="") for each in heading}
    has_gaps = values[1:] and {each[1:] for each in values} < {each[1:] for each in heading}
    return list((empty | {each.left: each for each in values}).values()) if has_gaps else values


def _nearest(cell: Cell, heading: list[Cell]) -> str:
    if cell.left < len(heading) and (above := heading[int(cell.left)])[1:] == cell[1:]:
        return above.text  # In a sheet, without comparing it with every column.
    return max(heading, key=lambda each: min(each.right, cell.right) - max(each.left, cell.left)).text


@lru_cache(1024)
def _named(label: str) -> tuple[str, str]:
    """Its name with no translation, and its unit."""
    parts = cue("annotated").fullmatch(label := label.rstrip(":："))
    return (parts["name"], parts["unit"] or "") if parts else (label, "")


def _behind(label: str, value: str) -> str:
    name, unit = _named(label)
    return f"{name}：{value}{unit * value[-1:].isdigit()}"


def _line(row: list[Cell]) -> str:
    return " ".join(each.text for each in row)


def _unwrapped(rows: list[list[Cell]], *, is_placed: bool) -> list[list[Cell]]:
    """A long line of prose that does not end its sentence goes on in the next, if that starts below it."""
    joined: list[list[Cell]] = []
    for above, row in zip([[], *rows], rows, strict=False):
        before, line = _line(above), _line(row)
        is_full = row and len(before.encode()) >= max(2.5 * _SHORTEST_WRAPPED, 0.8 * len(line.encode()))
        goes_on = is_full and before.count("：") < 3 and before[-1] not in "。！？"
        if goes_on and is_placed:
            goes_on = not row[1:] and abs(row[0].left - above[-1].left) < _INDENT * above[-1].size
        is_new = cue("new_line").match(fold(line)) or (not is_placed and cue("stamp").fullmatch(fold(line)))
        if goes_on and not is_new and re.search("[，。！？【]|[一-鿿],", joined[-1][-1].text + before + line):
            last = joined[-1].pop()
            joined[-1] += [last._replace(text=last.text + row[0].text), *row[1:]]
        else:
            joined.append([*row])
    return joined
