"""What a file would hold after a write or an edit, and how that differs from now."""

import difflib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from kairos.errors import Refusal
from kairos.text.charsets import BOM, Decoded, decode_text
from kairos.workspace import sheets
from kairos.workspace.texts import LINE_END, decode, decoded, plain, require_file

MOST_MEGABYTES = 2
_MOST_COMPARED = 2000  # lines; comparing takes quadratic time
_CONTEXT = 2
_NOT_TEXT = (".xls", ".doc", ".docx", ".pptx", ".pdf", ".zip")


@dataclass(frozen=True)
class Revision:
    path: Path
    before: bytes | None
    after: bytes
    table: str | None = None
    """For a workbook, the CSV text that it is made from."""
    encoding: str = "utf_8"

    def __post_init__(self) -> None:
        if self.before == self.after:
            raise Refusal("文件已经是这个内容，不用改。")

    def preview(self, name: str) -> str:
        after = plain(self.after.decode(self.encoding)) if self.table is None else self.table
        if self.before is None:
            return f"新建 {name}：\n{after}" if after else f"新建空文件 {name}"
        if self.table is not None:
            return f"覆盖 {name}（原有的格式、公式和其他工作表都不保留），写入：\n{after}"
        try:
            before = plain(decode(self.before, name))
        except Refusal:
            return f"覆盖 {name}（原来不是文本，{len(self.before)} 字节），写入：\n{after}"
        return f"修改 {name}：\n{_difference(before, after) or '只统一换行符和 BOM'}"


def rewritten(path: Path, content: str) -> Revision:
    """A file that exists keeps its encoding, its BOM and its kind of line ending."""
    before = _read(path) if path.exists() else None
    if not next(each for each in path.parents if each.exists()).is_dir():
        raise Refusal("路径中间有一段是文件，不是文件夹。请换个位置。")
    if path.suffix.lower() in _NOT_TEXT:
        raise Refusal(f"写不了 {path.suffix} 文件。表格用 .xlsx，文档用 .txt 或 .md。")
    _encode(content)  # refuses broken or overlong text
    if sheets.is_workbook(path):
        return Revision(path, before, sheets.workbook_of(plain(content)), table=plain(content))
    if before is None:
        encoded = _encode(sheets.formulas_as_text(path, content))
        return Revision(path, None, sheets.for_excel(encoded) if sheets.is_csv(path) else encoded)
    was = decode_text(before) or Decoded("", "utf_8")
    mark = BOM if was.text.startswith(BOM) else ""
    text = mark + plain(content).replace("\n", _ending(was.text))
    after = _encode(sheets.formulas_as_text(path, text, was.text), was.encoding)
    return Revision(path, before, after, encoding=was.encoding)


def edited(path: Path, old: str, new: str) -> Revision:
    """Every byte outside the one match stays as it is, unless the edit makes a formula of a table's cell."""
    if sheets.is_workbook(path):
        raise Refusal("表格不能局部修改，请用 write_file 整个重写。")
    before = _read(path)
    was = decoded(before, path.name)
    text = was.text
    flat, old = plain(text), plain(old)
    if not old:
        raise Refusal("old 不能为空。要写整个文件请用 write_file。")
    start = flat.find(old)
    if start < 0:
        raise Refusal("old 在文件里匹配到 0 处。先读文件，照原文抄，缩进要一致，不带行号。")
    if flat.find(old, start + 1) >= 0:
        count = max(2, flat.count(old))
        raise Refusal(f"old 在文件里匹配到 {count} 处，必须正好 1 处。请多带几行上下文。")
    start, end = _offset(text, start), _offset(text, start + len(old))
    replacement = plain(new).replace("\n", _ending(text[start:], text))
    changed = sheets.formulas_as_text(path, text[:start] + replacement + text[end:], text)
    after = _encode(changed, was.encoding)
    return Revision(path, before, after, encoding=was.encoding)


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
    require_file(path, MOST_MEGABYTES)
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
