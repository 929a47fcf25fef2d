"""What the file and shell tools share."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from kairos.config import Home, Settings
from kairos.db import Database
from kairos.files import write_atomically
from kairos.owner import Kind, Owner
from kairos.owner.bundles import zipped
from kairos.tools.registry import Call
from kairos.tools.workspace import sheets
from kairos.tools.workspace.changes import Changes
from kairos.tools.workspace.linting import lint
from kairos.tools.workspace.places import Places
from kairos.tools.workspace.sandbox import Sandbox
from kairos.tools.workspace.texts import visible

LONGEST_PREVIEW = 3000
_PREVIEW_BESIDE_A_FILE = 1000


class Workspace:
    def __init__(self, home: Home, settings: Settings, db: Database, owner: Owner) -> None:
        self.places = Places(home, settings.workspace.folders)
        self.changes = Changes(self.places, home.backups / "files", db, owner.journal)
        self.sandbox = Sandbox(self.places)
        self._spool = home.spool / "out"
        self._outbox = owner.outbox

    @property
    def sandbox_problem(self) -> str | None:
        """Why commands run with no sandbox, or None when it works."""
        return self.sandbox.problem

    def lint(self) -> list[str]:
        """ruff's findings for the Python files in `workspace/`."""
        return lint(self.places.workspace, self.places.workspace)

    def send(self, path: Path, call: Call) -> None:
        """A copy goes, since the file may change before the channel is free."""
        copy = self._outgoing(call.key, path.name)
        if not copy.exists():
            write_atomically(copy, _for_the_phone(path))
        self._outbox.send(path.name, route=call.route, kind=Kind.REPLY, key=call.key, file=copy)

    def send_zip(self, paths: Sequence[Path], name: str, call: Call) -> None:
        packed = self._outgoing(call.key, name)
        if not packed.exists():
            write_atomically(packed, zipped((path.name, _for_the_phone(path)) for path in paths))
        self._outbox.send(name, route=call.route, kind=Kind.REPLY, key=call.key, file=packed)

    def show(self, preview: str, call: Call) -> str:
        """The text of an approval. One too long for a message goes ahead whole, as a file."""
        preview = visible(preview)
        if len(preview) <= LONGEST_PREVIEW:
            return preview
        name = f"待确认-{hashlib.sha256(preview.encode()).hexdigest()[:12]}.txt"
        key = f"{call.key}:{name}"
        write_atomically(file := self._outgoing(key, name), preview.encode())
        self._outbox.send(name, route=call.route, kind=Kind.REPLY, key=key, file=file)
        return f"{preview[:_PREVIEW_BESIDE_A_FILE]}\n…\n（共 {len(preview)} 字，完整内容见文件 {name}）"

    def _outgoing(self, key: str, name: str) -> Path:
        folder = self._spool / hashlib.sha256(key.encode()).hexdigest()[:24]
        folder.mkdir(parents=True, exist_ok=True)
        return folder / name


def _for_the_phone(path: Path) -> bytes:
    """A command may have written a CSV file with no BOM."""
    data = path.read_bytes()
    return sheets.for_excel(data) if sheets.is_csv(path) else data
