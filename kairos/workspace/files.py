"""Tools for files. What a file says is `Foreign`; refusals and receipts hold none of it."""

import filecmp
from pathlib import Path

from kairos.archive import Archive
from kairos.archive.secrecy import is_meant
from kairos.archive.storage.names import file_name
from kairos.errors import Refusal
from kairos.owner import Receipt
from kairos.owner.receipts import ITEMS
from kairos.tools.outputs import visible
from kairos.tools.registry import Call, Done, Foreign, tool
from kairos.workspace import Workspace, sheets
from kairos.workspace.consent import needs_no_yes
from kairos.workspace.linting import lint
from kairos.workspace.outlines import outline_of
from kairos.workspace.revisions import Revision, edited, rewritten
from kairos.workspace.texts import decode, lines_of, plain, require_file

MOST_READ_MEGABYTES = 20
MOST_SENT_MEGABYTES = 50
MOST_COPIES = 100
COPIES = "存档副本"
LONGEST_READ = 12_000
_FIRST_LINES = 40
_FIRST_CHARACTERS = 3000
_MOST_LISTED = 200
_MOST_FINDINGS = 20


@tool(secrets="keep")
def read_file(workspace: Workspace, path: str) -> Foreign:
    """读文本、xlsx 或列出文件夹，相对路径从工作区算起。大文件只给大纲和开头。"""
    file = workspace.places.locate(path)
    if file.is_dir():
        return Foreign(_listing(workspace, file))
    text = _text(file)
    if len(text) <= LONGEST_READ:
        return Foreign(text or "（空文件）")
    lines = lines_of(text)
    try:
        parts = f"大纲：\n{outline_of(text, file.suffix)}\n"
    except Refusal:
        parts = ""
    opening = _numbered(lines, 1, _FIRST_LINES, _FIRST_CHARACTERS)
    return Foreign(f"文件较大，共 {len(lines)} 行，其余用 read_file_lines 读。\n{parts}开头：\n{opening}")


@tool(secrets="keep")
def read_file_lines(workspace: Workspace, path: str, start: int, end: int) -> Foreign:
    """读文件的第 start 到 end 行，从 1 数起。"""
    lines = lines_of(_text(workspace.places.locate(path)))
    start = start or 1
    if not 1 <= start <= min(end, len(lines)):
        raise Refusal(f"行号不对：文件共 {len(lines)} 行，start 从 1 数起，且不大于 end。")
    return Foreign(_numbered(lines, start, end, LONGEST_READ))


@tool(secrets="keep")
def outline(workspace: Workspace, path: str) -> Foreign:
    """列出代码或文档的结构和行号。"""
    file = workspace.places.locate(path)
    return Foreign(outline_of(_text(file), file.suffix))


def _writing(workspace: Workspace, call: Call, path: str, content: str) -> str | None:
    return _question(workspace, call, rewritten(workspace.places.locate(path), content))


@tool(changes="file", approval=_writing)
def write_file(workspace: Workspace, call: Call, path: str, content: str) -> Done:
    """新建或覆盖文本文件。要 Excel 就用 .xlsx 路径，content 写 CSV。"""
    file = workspace.places.locate(path)
    receipt = workspace.changes.make(call.key, file, lambda: rewritten(file, content))
    return Done(receipt, _findings(file))


def _editing(workspace: Workspace, call: Call, path: str, old: str, new: str) -> str | None:
    return _question(workspace, call, edited(workspace.places.locate(path), old, new))


@tool(changes="file", approval=_editing)
def edit_file(workspace: Workspace, call: Call, path: str, old: str, new: str) -> Done:
    """把文件里的 old 换成 new，old 必须正好出现一次。"""
    file = workspace.places.locate(path)
    receipt = workspace.changes.make(call.key, file, lambda: edited(file, old, new))
    findings = _findings(file)  # They quote parts of the file that the model did not write.
    return Done(receipt, findings, foreign=bool(findings))


@tool(changes="send")
def send_file(workspace: Workspace, call: Call, path: str, others: list[str] | None = None) -> Done:
    """把工作区的文件发给主人；给出 others 则一起打成 zip。"""
    files = list(dict.fromkeys(map(workspace.places.locate, [path, *(others or ())])))
    for file in files:
        require_file(file, MOST_SENT_MEGABYTES)
        if not file.stat().st_size:
            raise Refusal(f"{file.name} 是空文件，没有发。")
    if sum(file.stat().st_size for file in files) > MOST_SENT_MEGABYTES << 20:
        raise Refusal(f"这些文件加起来太大（上限 {MOST_SENT_MEGABYTES} MB），请分几次发。")
    if len(files) == 1:
        workspace.send(files[0], call)
        return Done(Receipt("send", "已发送", detail=f" {files[0].name}"))
    name = f"{files[0].stem[:40]}等{len(files)}个文件.zip"
    workspace.send_zip(files, name, call)
    return Done(Receipt("send", "已发送", detail=f" {name}"))


@tool(changes="file")
def copy_to_workspace(archive: Archive, workspace: Workspace, call: Call, ids: list[int]) -> Done:
    """把存档的原件复制进工作区，以便处理或打包。"""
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


def _question(workspace: Workspace, call: Call, revision: Revision) -> str | None:
    if needs_no_yes(workspace, call, revision.path):
        return None
    return workspace.show(revision.preview(workspace.places.name(revision.path)), call)


def _text(file: Path) -> str:
    require_file(file, MOST_READ_MEGABYTES)
    return sheets.table_in(file) if sheets.is_workbook(file) else plain(decode(file.read_bytes(), file.name))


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
