"""The three file formats. An edit touches its own entry and keeps whatever else the file holds."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

from pydantic_core import to_json

from kairos.errors import TemporaryRefusal
from kairos.memory.entries import Edit, MemoryLine, Part, Place
from kairos.text.patterns import regex
from kairos.text.terms import LINES_CACHED

SECTIONS = ("user", "preferences", "projects", "knowledge")

_BULLET = regex(
    # With no space after it, a mark may belong to the text: -5 度, -rf, *.log, *重点*.
    r"(?:[-*+－＊](?:\s+|$)|[-－](?![\d-]|[a-z]{1,2}(?![a-z]))|[*＊](?![!-~]|.*[*＊])|[•·●・‧▪■◆○◦①-⑳]|[–—]\s"
    r"|\d{1,3}(?:[.．、](?!\d)|[)）])|[(（]\d{1,3}[)）]"
    r"|[(（][一二三四五六七八九十]{1,3}[)）]|[一二三四五六七八九十]{1,3}、(?![一二三四五六七八九十]))"
    r"\s*(?:\[[ xX]\]\s+)?"
)
_NUMBER = regex(r"\d{1,3}[.．、]")
_LAYOUT = regex(r"[#＃]+(?![\d#＃]).*|[-=*_\s]{3,}|<!--.*-->")
_LINE = regex(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def one_line(text: str) -> str:
    return " ".join(text.replace("\ufeff", "").split())


def unbulleted(line: str) -> str:
    line = one_line(line)
    return line[match.end() :] if (match := _BULLET.match(line)) else line


@lru_cache(8)
def parse(file: str, content: str) -> tuple[MemoryLine, ...]:
    """Each entry once. One change asks several times about the same content."""
    if Part.of(file) is Part.PROFILE:
        return tuple(dict.fromkeys(entry for entry, _ in _profile_entries(file, _profile(content))))
    return tuple(dict.fromkeys(filter(None, _line_entries(file, _LINE.findall(content)))))


def edited(content: str, edit: Edit) -> str:
    ending = "\r\n" if "\r\n" in content else "\n"
    if Part.of(edit.file) is Part.PROFILE:
        return _edited_profile(content, edit, ending)
    lines = _LINE.findall(content)
    entries = _line_entries(edit.file, lines)
    gone = [number for number, entry in enumerate(entries) if entry and entry == edit.old]
    if edit.new and edit.new not in entries:
        line = (edit.place.line if edit.place else _written(edit.new)) + ending
        if not gone:
            return "".join(_inserted(lines or _head(edit.new), line, edit.place, ending))
        lines[gone.pop(0)] = line
    return "".join(line for number, line in enumerate(lines) if number not in gone)


def place_of(content: str, entry: MemoryLine) -> Place | None:
    if entry.part is Part.PROFILE:
        profile = _profile(content)
        for found, key in _profile_entries(entry.file, profile):
            if found == entry:
                held = profile[found.detail["section"]]
                return Place(list(held).index(key) if isinstance(held, dict) else key)
        return None
    lines = [line.rstrip("\r\n") for line in _LINE.findall(content)]
    entries = _line_entries(entry.file, lines)
    if entry not in entries:
        return None
    index = entries.index(entry)
    return Place(index, lines[index], lines[index - 1] if index else "")


def _head(entry: MemoryLine) -> list[str]:
    """The first lines of a new file."""
    if entry.part is not Part.TOPIC:
        return []
    purpose = entry.detail.get("purpose")
    return [f"# {entry.title}\n", "\n", *([f"{purpose}\n", "\n"] if purpose else [])]


def _inserted(lines: list[str], line: str, place: Place | None, ending: str) -> list[str]:
    """At the end, or back in its place: after the same line as before, if that is still there."""
    index = min(place.index, len(lines)) if place else len(lines)
    if place and place.previous_line.strip():
        after = [n for n, each in enumerate(lines, 1) if each.rstrip("\r\n") == place.previous_line]
        index = min(after, key=lambda n: abs(n - place.index), default=index)
    if index and not lines[index - 1].endswith(("\r", "\n")):
        lines[index - 1] += ending
    return [*lines[:index], line, *lines[index:]]


def unreadable_line(file: str, content: str) -> int | None:
    """The number of the first line of an episode file that is no episode."""
    lines = enumerate(_LINE.findall(content), 1)
    return next((number for number, line in lines if line.strip() and not _episode(file, line)), None)


def _line_entries(file: str, lines: list[str]) -> list[MemoryLine | None]:
    if Part.of(file) is Part.EPISODE:
        return [_episode(file, line) for line in lines]
    is_numbered = any(map(_is_numbered, lines))
    return [
        None if following.startswith("===") else _line_entry(file, line, is_numbered)
        for line, following in pairwise([*lines, ""])
    ]


@lru_cache(LINES_CACHED)
def _is_numbered(line: str) -> bool:
    return bool(_NUMBER.match(one_line(line)) and _BULLET.match(one_line(line)))


@lru_cache(LINES_CACHED)
def _line_entry(file: str, line: str, is_numbered: bool) -> MemoryLine | None:
    if _LAYOUT.fullmatch(line := one_line(line)):
        return None
    # 2、3.5寸… is the second item of a numbered list, where 1、2月的账单… alone is no item at all.
    text = unbulleted(re.sub(r"^\d{1,3}、", "- ", line) if is_numbered else line)
    return MemoryLine(file, text) if text else None


def _episode(file: str, line: str) -> MemoryLine | None:
    try:
        record = json.loads(line)
        return MemoryLine(file, one_line(record["summary"]), record)
    except (ValueError, TypeError, KeyError, AttributeError):
        return None


def _written(entry: MemoryLine) -> str:
    if entry.part is Part.EPISODE:
        return json.dumps({**entry.detail, "summary": entry.text}, ensure_ascii=False)
    return f"- {entry.text}"


def _profile(content: str) -> dict[str, Any]:
    try:
        profile = json.loads((content.strip() and content) or "{}")
    except json.JSONDecodeError as error:
        raise TemporaryRefusal(
            f"memory/profile.json 第 {error.lineno} 行格式有误："
            "标点要用半角，最后一项后面不加逗号，也不能有注释。改好之前我不读也不写它。"
        ) from None
    if not isinstance(profile, dict):
        raise TemporaryRefusal("memory/profile.json 第 1 行：最外层要用 { }。改好之前我不读也不写它。")
    return profile


def _profile_entries(file: str, profile: dict[str, Any]) -> Iterator[tuple[MemoryLine, Any]]:
    """Each entry with its place in its section, which may be an object, a list or one value."""
    for section in SECTIONS:
        held = profile.get(section)
        places: Any = held.items() if isinstance(held, dict) else enumerate(_listed(held))
        for place, value in places:
            if text := _said(value):
                name = place if isinstance(place, str) and place != text else None
                detail = {"section": section, "name": name, "value": value}
                if isinstance(value, dict):
                    detail |= {key: value[key] for key in ("confidence", "reason") if key in value}
                yield MemoryLine(file, one_line(f"{name}：{text}" if name else text), detail), place


def _listed(held: Any) -> list[Any]:
    return held if isinstance(held, list) else [held] if held else []


def _said(value: Any) -> str:
    if isinstance(value, dict):
        if "fact" in value:
            return _said(value["fact"])
        return "，".join(f"{key}：{text}" for key, each in value.items() if (text := _said(each)))
    if isinstance(value, list):
        return "、".join(filter(None, map(_said, value)))
    return "" if value is None else str(value).strip()


def _edited_profile(content: str, edit: Edit, ending: str) -> str:
    profile = _profile(content) or {"user": {}, "preferences": {}, "projects": [], "knowledge": []}
    found = _profile_entries(edit.file, profile) if edit.old else ()
    gone = [(entry.detail["section"], place) for entry, place in found if entry == edit.old]
    new = None if edit.new in parse(edit.file, content) else edit.new
    if not gone and not new:
        return content
    for section, place in reversed(gone):
        if isinstance(profile[section], dict | list):
            del profile[section][place]
        else:
            profile[section] = []
    if new:
        place = edit.place or (place_of(content, edit.old) if edit.old else None)
        _add_to_profile(profile, new, place)
    return (to_json(profile, indent=2).decode() + "\n").replace("\n", ending)


def _add_to_profile(profile: dict[str, Any], entry: MemoryLine, place: Place | None) -> None:
    section, name = entry.detail.get("section", "knowledge"), entry.detail.get("name")
    if not entry.text.startswith(f"{name}："):
        name = None
    text = entry.text.removeprefix(f"{name}：") if name else entry.text
    value = entry.detail.get("value")
    if one_line(_said(value)) != text:
        grounds = {key: entry.detail[key] for key in ("confidence", "reason") if key in entry.detail}
        value = text if name and not grounds else {"fact": text, **grounds}
    held = profile.get(section) or ({} if name else [])
    members = list(held.items()) if isinstance(held, dict) else _listed(held)
    added = (name or text, value) if isinstance(held, dict) else value
    index = place.index if place else len(members)
    members = [*members[:index], added, *members[index:]]
    profile[section] = dict(members) if isinstance(held, dict) else members
