"""What a file would hold after a write or an edit, and how that differs from now."""

import difflib
import io
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from kairos.errors import Refusal
from kairos.text.charsets import BOM, Decoded, decode_text
from kairos.text.patterns import regex
from kairos.workspace import sheet_edits, sheets
from kairos.workspace.texts import LINE_END, decoded, plain, require_file

MOST_MEGABYTES = 2
MOST_OFFICE_MEGABYTES, MOST_UNPACKED_MEGABYTES = 20, 50
_MOST_COMPARED = 2000  # lines; comparing takes quadratic time
_CONTEXT = 2
_NOT_TEXT = (".xls", ".doc", ".pptx", ".pdf", ".zip")
_OFFICE = {".xlsx": "sheets", ".docx": "word"}
_NOT_IN_XML = regex("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Revision:
    path: Path
    before: bytes | None
    after: bytes
    source: str | None = None
    """For an Office file that is written anew, the text that it is made from."""
    encoding: str = "utf_8"

    def __post_init__(self) -> None:
        if self.before == self.after:
            raise Refusal("文件已经是这个内容，不用改。")

    def preview(self, name: str) -> str:
        if self.source is None and self.before and is_office(self.path):
            texts = (office_text(self.path, each) for each in (self.before, self.after))
            return f"修改 {name}：\n{_difference(*texts)}"
        after = plain(self.after.decode(self.encoding)) if self.source is None else self.source
        if self.before is None:
            return f"新建 {name}：\n{after}" if after else f"新建空文件 {name}"
        if self.source is not None:
            return f"覆盖 {name}（原有的内容、格式和公式都不保留），写入：\n{after}"
        try:
            before = plain(decoded(self.before, name).text)
        except Refusal:
            return f"覆盖 {name}（原来不是文本，{len(self.before)} 字节），写入：\n{after}"
        return f"修改 {name}：\n{_difference(before, after) or '只统一换行符和 BOM'}"


def is_office(path: Path) -> bool:
    return path.suffix.lower() in _OFFICE


def office_text(path: Path, data: bytes) -> str:
    with _office(path, data) as kind:
        return str(kind.text_in(data))


def office_outline(path: Path) -> str:
    """What the file holds, in a few words."""
    with _office(path, data := path.read_bytes()) as kind:
        return str(kind.outline(data))


def with_cells(path: Path, at: str, content: str, action: sheet_edits.Action) -> Revision:
    if not sheets.is_workbook(path):
        raise Refusal("edit_sheet 只能改 .xlsx 文件。")
    _encode(content)
    with _office(path, before := _read(path)):
        return Revision(path, before, sheet_edits.edited(before, at, plain(content), action))


def rewritten(path: Path, content: str) -> Revision:
    """A file that exists keeps its encoding, its BOM and its kind of line ending."""
    before = _read(path) if path.exists() else None
    if not next(each for each in path.parents if each.exists()).is_dir():
        raise Refusal("路径中间有一段是文件，不是文件夹。请换个位置。")
    if path.suffix.lower() in _NOT_TEXT:
        raise Refusal(f"写不了 {path.suffix} 文件。表格用 .xlsx，文档用 .docx。")
    _encode(content)  # refuses broken or overlong text
    if is_office(path):
        source = _NOT_IN_XML.sub("", plain(content))
        kept = before if sheets.is_workbook(path) and sheets.keeps_other_sheets(source) else None
        with _office(path, kept) as kind:
            made = sheets.workbook_of(source, kept) if kind is sheets else kind.document_of(source)
        return Revision(path, before, made, None if kept else source)
    if before is None:
        encoded = _encode(sheets.formulas_as_text(path, content))
        return Revision(path, None, sheets.for_excel(encoded) if sheets.is_csv(path) else encoded)
    was = decode_text(before) or Decoded("", "utf_8")
    mark = BOM if was.text.startswith(BOM) else ""
    text = mark + plain(content).replace("\n", _ending(was.text))
    after = _encode(sheets.formulas_as_text(path, text, was.text), was.encoding)
    return Revision(path, before, after, encoding=was.encoding)


def edited(path: Path, old: str, new: str, every: bool = False) -> Revision:
    """Every byte outside the one match stays as it is, unless the edit makes a formula of a table's cell."""
    if sheets.is_workbook(path):
        raise Refusal("改表格请用 edit_sheet。")
    before, old = _read(path), plain(old)
    if is_office(path):
        _encode(new)
        with _office(path, before) as word:
            _position(text := word.text_in(before), old, every)
            changed = text.replace(old, _NOT_IN_XML.sub("", plain(new)))
            return Revision(path, before, before if changed == text else word.reworded(before, changed))
    was = decoded(before, path.name)
    text = was.text
    start = _position(plain(text), old)
    start, end = _offset(text, start), _offset(text, start + len(old))
    replacement = plain(new).replace("\n", _ending(text[start:], text))
    changed = sheets.formulas_as_text(path, text[:start] + replacement + text[end:], text)
    after = _encode(changed, was.encoding)
    return Revision(path, before, after, encoding=was.encoding)


@contextmanager
def _office(path: Path, data: bytes | None) -> Iterator[Any]:
    """The module for its format, which is slow to import."""
    try:
        if data is not None:
            with zipfile.ZipFile(io.BytesIO(data)) as packed:
                if sum(each.file_size for each in packed.infolist()) > MOST_UNPACKED_MEGABYTES << 20:
                    raise Refusal(f"{path.name} 太大（解压后上限 {MOST_UNPACKED_MEGABYTES} MB），请先拆小。")
        yield import_module(f"kairos.workspace.{_OFFICE[path.suffix.lower()]}")
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
        program = "Excel" if sheets.is_workbook(path) else "Word"
        raise Refusal(f"{path.name} 不是能打开的 {program} 文件，可能加了密或者损坏了。") from None


def _position(text: str, old: str, may_repeat: bool = False) -> int:
    if not old:
        raise Refusal("old 不能为空。要写整个文件请用 write_file。")
    if (start := text.find(old)) < 0:
        raise Refusal("old 在文件里匹配到 0 处。先读文件，照原文抄，缩进要一致，不带行号。")
    if not may_repeat and text.find(old, start + 1) >= 0:
        count = max(2, text.count(old))
        raise Refusal(f"old 在文件里匹配到 {count} 处，必须正好 1 处。请多带几行上下文。")
    return start


def _offset(text: str, position: int) -> int:
    """Where a position in `plain(text)` lies in `text`."""
    position += text.startswith(BOM)
    for pair in re.finditer("\r\n", text):
        if pair.start() >= position:
            break
        position += 1
    return position


def _ending(*texts: str) -> str:
    return next((found[0] for found in map(LINE_END.search, texts) if found), "\n")


def _read(path: Path) -> bytes:
    require_file(path, MOST_OFFICE_MEGABYTES if is_office(path) else MOST_MEGABYTES)
    if not os.access(path, os.W_OK):
        raise Refusal(f"{path.name} 是只读文件，没有改。")
    return path.read_bytes()


def _encode(text: str, encoding: str = "utf_8") -> bytes:
    try:
        data = text.encode(encoding)
    except UnicodeEncodeError:
        raise Refusal("内容里有残缺的 Unicode 字符，请去掉再写。") from None
    if len(data) > MOST_MEGABYTES << 20:
        raise Refusal(f"内容太长（上限 {MOST_MEGABYTES} MB），请分成几个文件。")
    return data


def _difference(before: str, after: str) -> str:
    old, new = before.split("\n"), after.split("\n")
    if not (old[-1] or new[-1]):
        del old[-1], new[-1]
    head = max(0, _shared(old, new) - _CONTEXT)
    tail = max(0, _shared(old[head:][::-1], new[head:][::-1]) - _CONTEXT)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old) + len(new) > _MOST_COMPARED:
        return "\n".join(
            [f"第 {head + 1} 行起", *(f"-{each}" for each in old), *(f"+{each}" for each in new)]
        )
    shown = []
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        shown.append(f"第 {head + group[0][1] + 1} 行起")
        for kind, old_start, old_end, new_start, new_end in group:
            shown += [f"{' ' if kind == 'equal' else '-'}{each}" for each in old[old_start:old_end]]
            shown += [f"+{each}" for each in new[new_start:new_end] if kind != "equal"]
    return "\n".join(shown)


def _shared(old: list[str], new: list[str]) -> int:
    differing = (index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(old), len(new)))
