"""Tools for files. What a file says is `Foreign`; refusals and receipts hold none of it."""

import filecmp
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pathvalidate import sanitize_filename

from kairos.archive import Archive
from kairos.archive.originals import OWN_WORK
from kairos.archive.secrecy import is_meant
from kairos.archive.storage.names import file_name
from kairos.errors import Refusal
from kairos.owner import Receipt
from kairos.owner.bundles import zipped
from kairos.owner.receipts import ITEMS, listed
from kairos.tools.outputs import visible
from kairos.tools.registry import Call, Done, Foreign, tool
from kairos.workspace import Workspace, sheet_edits, sheets
from kairos.workspace.consent import needs_no_yes
from kairos.workspace.facade import for_the_phone
from kairos.workspace.linting import lint
from kairos.workspace.outlines import outline_of
from kairos.workspace.places import COPIES, known_as
from kairos.workspace.revisions import (
    Revision,
    edited,
    is_office,
    office_outline,
    office_text,
    rewritten,
    with_cells,
)
from kairos.workspace.texts import decoded, lines_of, plain, require_file

MOST_READ_MEGABYTES = 20
MOST_SENT_MEGABYTES = 50
MOST_COPIES = 100
LONGEST_READ = 12_000
_FIRST_LINES = 40
_FIRST_CHARACTERS = 3000
_MOST_LISTED = 200
_MOST_FINDINGS = 20
_ABOUT_FORMULAS = '公式的主要结果请算好写在回答里。百分比要写成 TEXT(…,"0.0%")，否则显示成小数。'
_NO_PREVIEW = "（表里的公式要用 Excel 或 WPS 打开才算得出，微信预览里看不到。）"


@tool(secrets="keep")
def read_file(workspace: Workspace, path: str, start: int = 0, end: int = 0) -> Foreign:
    """读工作区的文本、docx、xlsx（可只读 start 到 end 行），或列出文件夹。"""
    file = workspace.places.locate(path)
    if file.is_dir():
        return Foreign(_listing(workspace, file))
    text = _text(file)
    lines = lines_of(text)
    if start or end:
        if not 1 <= (start or 1) <= min(end or start, len(lines)):
            raise Refusal(f"行号不对：文件共 {len(lines)} 行，start 从 1 数起，且不大于 end。")
        return Foreign(_numbered(lines, start or 1, end or len(lines), LONGEST_READ))
    if len(text) <= LONGEST_READ:
        return Foreign(text or "（空文件）")
    try:
        parts = f"大纲：\n{outline_of(text, file.suffix)}\n"
    except Refusal:
        parts = ""
    opening = _numbered(lines, 1, _FIRST_LINES, _FIRST_CHARACTERS)
    return Foreign(f"文件较大，共 {len(lines)} 行，其余用 start、end 读。\n{parts}开头：\n{opening}")


@tool(secrets="keep")
def outline(workspace: Workspace, path: str) -> Foreign:
    """代码或文本的大纲。"""
    file = workspace.places.locate(path)
    return Foreign(outline_of(_text(file), file.suffix))


def _writing(workspace: Workspace, call: Call, path: str, content: str) -> str | None:
    return _question(workspace, call, rewritten(workspace.places.locate(path), content))


@tool(changes="file", approval=_writing)
def write_file(workspace: Workspace, call: Call, path: str, content: str) -> Done:
    """新建或覆盖文件。.docx 写 Markdown；.xlsx 写 CSV，“# 表名”一行开始一个工作表。"""
    file = workspace.places.locate(path)
    return _change(workspace, call, file, lambda: rewritten(file, content))


def _editing(workspace: Workspace, call: Call, path: str, old: str, new: str, every: bool) -> str | None:
    return _question(workspace, call, edited(workspace.places.locate(path), old, new, every))


@tool(changes="file", approval=_editing)
def edit_file(workspace: Workspace, call: Call, path: str, old: str, new: str, every: bool = False) -> Done:
    """把文本或 docx 里唯一的 old（照 read_file 抄）换成 new；docx 可 every 全换。"""
    file = workspace.places.locate(path)
    return _change(workspace, call, file, lambda: edited(file, old, new, every), is_edit=True)


def _editing_cells(
    workspace: Workspace, call: Call, path: str, at: str, content: str, action: sheet_edits.Action
) -> str | None:
    return _question(workspace, call, with_cells(workspace.places.locate(path), at, content, action))


@tool(changes="file", approval=_editing_cells)
def edit_sheet(
    workspace: Workspace,
    call: Call,
    path: str,
    at: str,
    content: str = "",
    action: sheet_edits.Action = "set",
) -> Done:
    """改 xlsx。at 如 表名!B3、5:6 行、C 列；content 是从那里写起的 CSV。"""
    file = workspace.places.locate(path)
    return _change(workspace, call, file, lambda: with_cells(file, at, content, action), is_edit=True)


@tool(changes="send")
def send_file(
    archive: Archive | None,
    workspace: Workspace,
    call: Call,
    path: str,
    others: list[str] | None = None,
    name: str = "",
) -> Done:
    """把文件发给主人，name 可另起文件名；有 others 则打成 zip。"""
    files = list(dict.fromkeys(map(workspace.places.locate, [path, *(others or ())])))
    for file in files:
        require_file(file, MOST_SENT_MEGABYTES)
        if not file.stat().st_size:
            raise Refusal(f"{file.name} 是空文件，没有发。")
    if sum(file.stat().st_size for file in files) > MOST_SENT_MEGABYTES << 20:
        raise Refusal(f"这些文件加起来太大（上限 {MOST_SENT_MEGABYTES} MB），请分几次发。")
    first, suffix = known_as(files[0]), ".zip" if files[1:] else files[0].suffix
    stem = sanitize_filename(name, "_").removesuffix(suffix)[:60].strip(". ")
    name = (stem or (f"{first.stem[:40]}等{len(files)}个文件" if files[1:] else first.stem)) + suffix
    if files[1:]:
        members = ((known_as(each).name, for_the_phone(each)) for each in files)
        workspace.send(call, call.key, name, lambda: zipped(members))
    else:
        workspace.send(call, call.key, name, lambda: for_the_phone(files[0]))
    numbers = tuple(
        archive.intake.take_file(
            for_the_phone(file),
            known_as(file).name if files[1:] else name,
            key=f"{OWN_WORK}{call.key}:{position}",
            route=None,
            received_at=time.time(),
        ).id
        for position, file in enumerate(files)
        if archive and workspace.changes.is_own(file)
    )
    receipt = (
        Receipt("send", "已存档为", numbers, f" {listed(numbers)}") if numbers else Receipt("send", "已发送")
    )
    return Done(receipt, f"主人收到的是 {name}")


@tool(changes="file")
def copy_to_workspace(archive: Archive, workspace: Workspace, call: Call, ids: list[int]) -> Done:
    """把存档复制进工作区，以便修改。"""
    items = [archive.get(number) for number in dict.fromkeys(ids)]
    if not 0 < len(items) <= MOST_COPIES:
        raise Refusal(f"一次要给 1 到 {MOST_COPIES} 个编号。")
    if gone := next((item for item in items if item.deleted_at or not item.path.is_file()), None):
        raise Refusal(f"#{gone.id} 在回收站里，或者原件不在了。一个都没有复制。")
    for item in (archive.secrecy.checked(each, may_wait=True) for each in items):
        if item.secret and not is_meant(item, call.words, call.pointed_at):
            raise Refusal(f"#{item.id} 是保密的，主人说出它的编号才能进工作区。一个都没有复制。")
    names = [f"{COPIES}/{file_name(item.id, item.title, item.suffix)}" for item in items]
    copies = [workspace.places.locate(name) for name in names]
    for item, copy in zip(items, copies, strict=True):
        if copy.exists() and not filecmp.cmp(copy, item.path, shallow=False):
            raise Refusal(f"{COPIES}/ 里已经有 #{item.id} 的副本，而且改过。一个都没有复制。")
    for item, copy in zip(items, copies, strict=True):
        workspace.changes.copy(f"{call.key}:{item.id}", item.path, copy, f"复制 #{item.id} 到工作区")
    receipt = Receipt("file", f"已把 {ITEMS} 复制到工作区", tuple(item.id for item in items))
    return Done(receipt, "\n".join(names), foreign=True)  # a title may come from an image


def _change(
    workspace: Workspace, call: Call, file: Path, revise: Callable[[], Revision], *, is_edit: bool = False
) -> Done:
    """After an edit, what is said of the file may quote parts that the model did not write."""
    receipt = workspace.changes.make(call.key, file, revise)
    if is_office(file):
        receipt = replace(receipt, detail=f"（{office_outline(file) or '空的'}）")
        if sheets.is_workbook(file) and any(map(sheets.formulas_in, sheets.opened(file.read_bytes()))):
            return Done(replace(receipt, footnote=_NO_PREVIEW), _ABOUT_FORMULAS, is_edit)
        return Done(receipt, foreign=is_edit)
    findings = _findings(file)
    return Done(receipt, findings, foreign=is_edit and bool(findings))


def _question(workspace: Workspace, call: Call, revision: Revision) -> str | None:
    if needs_no_yes(workspace, call, revision.path):
        return None
    return workspace.show(revision.preview(workspace.places.name(revision.path)), call)


def _text(file: Path) -> str:
    require_file(file, MOST_READ_MEGABYTES)
    data = file.read_bytes()
    return office_text(file, data) if is_office(file) else plain(decoded(data, file.name).text)


def _numbered(lines: list[str], start: int, end: int, room: int) -> str:
    shown: list[str] = []
    for number, line in enumerate(lines[start - 1 : end], start):
        entry = f"{number}: {line}"
        if len(entry) > room:
            if shown:
                return "\n".join([*shown, f"（太长，请从第 {number} 行接着读）"])
            return f"{entry[:room]}\n（第 {number} 行有 {len(line)} 字，只显示了开头）"
        shown.append(entry)
        room -= len(entry) + 1
    return "\n".join(shown)


def _listing(workspace: Workspace, folder: Path) -> str:
    entries = sorted(folder.iterdir())
    shown = [visible(each.name) + "/" * each.is_dir() for each in entries[:_MOST_LISTED]] or ["（空文件夹）"]
    if len(entries) > _MOST_LISTED:
        shown.append(f"（还有 {len(entries) - _MOST_LISTED} 项没有列出）")
    if folder == workspace.places.workspace:
        shown += [f"另可访问：{each}" for each in workspace.places.roots() if each != folder]
    return "\n".join(shown)


def _findings(file: Path) -> str:
    findings = lint(file, file.parent) if file.suffix.lower() == ".py" else []
    return "\n".join([f"ruff 发现 {len(findings)} 处问题：", *findings[:_MOST_FINDINGS]]) if findings else ""
