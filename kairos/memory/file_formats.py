"""The three file formats. An edit touches its own entry and keeps whatever else the file holds."""

import json
import re
from collections.abc import Iterator
from typing import Any

from kairos.errors import TemporaryRefusal
from kairos.memory.entries import Edit, Entry, Part

SECTIONS = ("user", "preferences", "projects", "knowledge")

_BULLET = re.compile(
    r"(?:[-*+－＊](?:\s+|$)|[-－](?![\d-])|[*＊](?!.*[*＊])|[•·●・‧▪■◆○◦①-⑳]|[–—]\s"
    r"|\d{1,3}(?:[.．、](?!\d)|[)）])|[(（]\d{1,3}[)）]"
    r"|[(（][一二三四五六七八九十]{1,3}[)）]|[一二三四五六七八九十]{1,3}、(?![一二三四五六七八九十]))"
    r"\s*(?:\[[ xX]\]\s+)?"
)
_NUMBER = re.compile(r"\d{1,3}[.．、]")
_LAYOUT = re.compile(r"[#＃]+(?![\d#＃]).*|[-=*_\s]{3,}|<!--.*-->")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def one_line(text: str) -> str:
    return " ".join(text.replace("\ufeff", "").split())


def unbulleted(line: str) -> str:
    line = one_line(line)
    return line[match.end() :] if (match := _BULLET.match(line)) else line


def parse(file: str, content: str) -> list[Entry]:
    if Part.of(file) is Part.PROFILE:
        return [entry for entry, _ in _profile_entries(file, _profile(content))]
    return [entry for entry in _line_entries(file, _LINE.findall(content)) if entry]


def edited(content: str, edit: Edit) -> str:
    ending = "\r\n" if "\r\n" in content else "\n"
    if Part.of(edit.file) is Part.PROFILE:
        return _edited_profile(content, edit, ending)
    lines = _LINE.findall(content)
    entries = _line_entries(edit.file, lines)
    gone = [number for number, entry in enumerate(entries) if entry and entry == edit.old]
    if edit.new and edit.new not in entries:
        if gone:
            lines[gone.pop(0)] = _written(edit.new) + ending
        else:
            if not lines and edit.new.part is Part.TOPIC:
                lines = [f"# {edit.new.title}\n\n"]
                lines += [f"{purpose}\n\n"] if (purpose := edit.new.detail.get("purpose")) else []
            if lines and not lines[-1].endswith(("\r", "\n")):
                lines[-1] += ending
            lines.append(_written(edit.new) + ending)
    return "".join(line for number, line in enumerate(lines) if number not in gone)


def unreadable_line(file: str, content: str) -> int | None:
    """The number of the first line of an episode file that is no episode."""
    lines = enumerate(_LINE.findall(content), 1)
    return next((number for number, line in lines if line.strip() and not _episode(file, line)), None)


def _line_entries(file: str, lines: list[str]) -> list[Entry | None]:
    if Part.of(file) is Part.EPISODE:
        return [_episode(file, line) for line in lines]
    entries: list[Entry | None] = []
    # 2、3.5寸… is the second item of a numbered list, where 1、2月的账单… alone is no item at all.
    is_numbered = any(_NUMBER.match(line) and _BULLET.match(line) for line in map(one_line, lines))
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        is_layout = _LAYOUT.fullmatch(one_line(line)) or following.startswith("===")
        if is_numbered:
            line = re.sub(r"^\d{1,3}、", "- ", one_line(line))
        text = "" if is_layout else unbulleted(line)
        entries.append(Entry(file, text) if text else None)
    return entries


def _episode(file: str, line: str) -> Entry | None:
    try:
        record = json.loads(line)
        return Entry(file, one_line(record["summary"]), record)
    except (ValueError, TypeError, KeyError, AttributeError):
        return None


def _written(entry: Entry) -> str:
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


def _profile_entries(file: str, profile: dict[str, Any]) -> Iterator[tuple[Entry, Any]]:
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
                yield Entry(file, one_line(f"{name}：{text}" if name else text), detail), place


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
    found = list(_profile_entries(edit.file, profile))
    gone = [(entry.detail["section"], place) for entry, place in found if entry == edit.old]
    new = edit.new if all(entry != edit.new for entry, _ in found) else None
    if not gone and not new:
        return content
    for section, place in reversed(gone):
        if isinstance(profile[section], dict | list):
            del profile[section][place]
        else:
            profile[section] = []
    if new:
        _add_to_profile(profile, new)
    return (json.dumps(profile, ensure_ascii=False, indent=2) + "\n").replace("\n", ending)


def _add_to_profile(profile: dict[str, Any], entry: Entry) -> None:
    section, name = entry.detail.get("section", "knowledge"), entry.detail.get("name")
    text = entry.text.removeprefix(f"{name}：") if name else entry.text
    value = entry.detail.get("value")
    if one_line(_said(value)) != text:
        grounds = {key: entry.detail[key] for key in ("confidence", "reason") if key in entry.detail}
        value = text if name and not grounds else {"fact": text, **grounds}
    held = profile.get(section) or ({} if name else [])
    if isinstance(held, dict):
        profile[section] = {**held, name or text: value}
    else:
        profile[section] = [*_listed(held), value]
