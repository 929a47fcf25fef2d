"""The shell tool. Whether a command may run, and whether to ask first, are decided apart."""

import sys
from itertools import islice

from kairos.errors import Refusal
from kairos.owner import Receipt
from kairos.tools.outputs import visible
from kairos.tools.registry import Call, Done, Foreign, tool
from kairos.workspace import Workspace, process
from kairos.workspace.readonly import is_read_only
from kairos.workspace.screening import screen
from kairos.workspace.texts import plain

LONGEST_COMMAND = 8000
_LONGEST_IN_RECEIPT = 60
_MOST_WATCHED = 5000


def _question(workspace: Workspace, command: str) -> str | None:
    if not command.strip():
        raise Refusal("命令是空的。")
    if len(command) > LONGEST_COMMAND:
        raise Refusal(f"命令太长（上限 {LONGEST_COMMAND} 字）。先用 write_file 写成脚本再运行。")
    if visible(command) != command:
        raise Refusal("命令里有看不见的控制字符，请去掉，或者写成转义形式。")
    screen(command, workspace.places)
    if problem := workspace.sandbox.problem:
        return f"运行命令（{problem}，它能碰到这台电脑上的任何东西）：\n{command}"
    return None if is_read_only(command) else f"运行命令（可以改文件、联网，不能撤销）：\n{command}"


def _running(workspace: Workspace, call: Call, command: str) -> str | None:
    question = _question(workspace, plain(command))
    return question and workspace.show(question, call)


@tool(changes="run", approval=_running, replay="never")
def run_shell(workspace: Workspace, call: Call, command: str) -> Done | Foreign:
    """在工作区运行一条 shell 命令，限 30 秒。python3 只有标准库。"""
    command = plain(command)
    must_ask = _question(workspace, command) is not None
    if must_ask and not call.approved:
        raise Refusal("这条命令要主人同意才能运行。")
    line = process.in_shell(command)
    if not workspace.sandbox.problem:
        line = workspace.sandbox.around(line, approved=must_ask)
    before = _stamps(workspace)
    ending = process.run(
        command if sys.platform == "win32" else line, workspace.places.workspace, call.stopped
    )
    output = ending.output or "（没有输出）"
    if not call.approved:
        return Foreign(f"{output}\n（{ending.failure}）" if ending.failure else output, bool(ending.failure))
    short = " ".join(command.split())
    short = short[:_LONGEST_IN_RECEIPT] + "…" * (len(short) > _LONGEST_IN_RECEIPT)
    if ending.failure:
        receipt = Receipt("run", f"命令没有成功（{ending.failure}）", detail=f"：{short}", outcome="failed")
    else:
        changed = sorted({name for name, _ in before ^ _stamps(workspace)})
        names = visible("、".join(changed[:3])) + f" 等 {len(changed)} 个文件" * (len(changed) > 3)
        receipt = Receipt("run", "已运行命令", detail=f"，有变动的是 {names}" if changed else f"：{short}")
    return Done(receipt, output, foreign=bool(ending.output))


def _stamps(workspace: Workspace) -> set[tuple[str, int]]:
    """Of a large workspace, only the first files."""
    paths = islice(workspace.places.workspace.rglob("*"), _MOST_WATCHED)
    return {(each.name, each.stat().st_mtime_ns) for each in paths if each.is_file()}
