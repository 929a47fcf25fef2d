"""Tools for files. What a file says is `Foreign`; refusals and receipts hold none of it."""

from pathlib import Path

from kairos.errors import Refusal
from kairos.owner import Receipt
from kairos.tools.registry import Call, Done, Foreign, tool
from kairos.tools.workspace import Workspace
from kairos.tools.workspace.linting import lint
from kairos.tools.workspace.outlines import outline_of
from kairos.tools.workspace.revisions import edited, rewritten
from kairos.tools.workspace.texts import decode, lines_of, plain, require_file, visible

MOST_READ_MEGABYTES = 20
MOST_SENT_MEGABYTES = 50
LONGEST_READ = 12_000
_FIRST_LINES = 40
_FIRST_CHARACTERS = 3000
_MOST_LISTED = 200
_MOST_FINDINGS = 20


@tool()
def read_file(workspace: Workspace, path: str) -> Foreign:
    """读文本文件或列出文件夹，相对路径从工作区算起。大文件只给大纲和开头。"""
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


@tool()
def read_file_lines(workspace: Workspace, path: str, start: int, end: int) -> Foreign:
    """读文件的第 start 到 end 行，从 1 数起。"""
    lines = lines_of(_text(workspace.places.locate(path)))
    start = start or 1
    if not 1 <= start <= min(end, len(lines)):
        raise Refusal(f"行号不对：文件共 {len(lines)} 行，start 从 1 数起，且不大于 end。")
    return Foreign(_numbered(lines, start, end, LONGEST_READ))


@tool()
def outline(workspace: Workspace, path: str) -> Foreign:
    """列出代码或文档的结构和行号。"""
    file = workspace.places.locate(path)
    return Foreign(outline_of(_text(file), file.suffix))


def _writing(workspace: Workspace, call: Call, path: str, content: str) -> str:
    file = workspace.places.locate(path)
    return workspace.show(rewritten(file, content).preview(workspace.places.name(file)), call)


@tool(changes="file", approval=_writing)
def write_file(workspace: Workspace, call: Call, path: str, content: str) -> Done:
    """新建或整个覆盖一个文本文件。"""
    file = workspace.places.locate(path)
    receipt = workspace.changes.make(call.key, file, lambda: rewritten(file, content))
    return Done(receipt, _findings(file))


def _editing(workspace: Workspace, call: Call, path: str, old: str, new: str) -> str:
    file = workspace.places.locate(path)
    return workspace.show(edited(file, old, new).preview(workspace.places.name(file)), call)


@tool(changes="file", approval=_editing)
def edit_file(workspace: Workspace, call: Call, path: str, old: str, new: str) -> Done:
    """把文件里的 old 换成 new，old 必须正好出现一次。"""
    file = workspace.places.locate(path)
    receipt = workspace.changes.make(call.key, file, lambda: edited(file, old, new))
    findings = _findings(file)  # They quote parts of the file that the model did not write.
    return Done(receipt, findings, foreign=bool(findings))


@tool(changes="send")
def send_file(workspace: Workspace, call: Call, path: str) -> Done:
    """把工作区的文件发给主人。"""
    file = workspace.places.locate(path)
    require_file(file, MOST_SENT_MEGABYTES)
    if not file.stat().st_size:
        raise Refusal(f"{file.name} 是空文件，没有发。")
    workspace.send(file, call)
    return Done(Receipt("send", "已发送", detail=f" {file.name}"))


def _text(file: Path) -> str:
    require_file(file, MOST_READ_MEGABYTES)
    return plain(decode(file.read_bytes(), file.name))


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
