"""Which writes need no yes. Each lies in `workspace/`, and can be undone."""

from pathlib import Path

from kairos.text.folding import fold
from kairos.tools.registry import Call
from kairos.workspace.facade import Workspace

DOCUMENTS = (".txt", ".md", ".csv", ".tsv", ".xlsx", ".docx", ".json", ".ics")
_CREATING = "要助理写出或生成文件，如表格、文档、清单、报告、笔记，或者同意这样做"
_CHANGING = "要助理修改已有的文件"


def needs_no_yes(workspace: Workspace, call: Call, file: Path) -> bool:
    if not call.consent or not file.is_relative_to(workspace.places.workspace):
        return False
    inside = file.relative_to(workspace.places.workspace)
    # A hidden file, such as .git/config, can steer a command that runs unasked.
    if any(part.startswith(".") for part in inside.parts):
        return False
    is_new, is_own = not file.exists(), workspace.changes.is_own(file)
    if not (is_new or is_own or call.consent.changes):
        return False
    if not call.tainted:
        return True
    # A yes to `python x.py` shows nothing of x.py, so a script that outside text may have shaped is shown.
    if file.suffix.lower() not in DOCUMENTS:
        return False
    is_named = fold(file.name) in fold(f"{call.words}\n{call.consent.plan}")
    if is_own or (call.consent.changes and (is_new or is_named)):
        return True
    return bool(call.requests(_CREATING if is_new else _CHANGING))
