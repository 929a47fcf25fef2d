"""What the file and shell tools share."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from kairos.config import Home, Settings
from kairos.db import Database
from kairos.files import write_atomically
from kairos.owner import Kind, Owner
from kairos.tools.outputs import visible
from kairos.tools.registry import Call
from kairos.workspace import sheets
from kairos.workspace.changes import Changes
from kairos.workspace.linting import lint
from kairos.workspace.places import Places
from kairos.workspace.sandbox import Sandbox

LONGEST_PREVIEW = 3000
_PREVIEW_BESIDE_A_FILE = 1000


class Workspace:
    def __init__(self, home: Home, settings: Settings, db: Database, owner: Owner) -> None:
        self.places = Places(home, settings.workspace.folders)
        self.changes = Changes(self.places, home.backups / "files", db, owner.journal)
        self.sandbox = Sandbox(self.places)
        self._home = home
        self._outbox = owner.outbox

    def lint(self) -> list[str]:
        """ruff's findings for the Python files in `workspace/`."""
        return lint(self.places.workspace, self.places.workspace)

    def show(self, preview: str, call: Call) -> str:
        """The text of an approval. One too long for a message goes ahead whole, as a file."""
        preview = visible(preview)
        if len(preview) <= LONGEST_PREVIEW:
            return preview
        name = f"待确认-{hashlib.sha256(preview.encode()).hexdigest()[:12]}.txt"
        self.send(call, f"{call.key}:{name}", name, preview.encode)
        return f"{preview[:_PREVIEW_BESIDE_A_FILE]}\n…\n（共 {len(preview)} 字，完整内容见文件 {name}）"

    def send(self, call: Call, key: str, name: str, content: Callable[[], bytes]) -> None:
        """A copy goes, since the file may change meanwhile. A replay with the same `key` sends no second."""
        file = self._home.outgoing(key) / name
        if not file.exists():
            write_atomically(file, content())
        self._outbox.send(name, route=call.route, kind=Kind.REPLY, key=key, file=file)


def for_the_phone(path: Path) -> bytes:
    """A command may have written a CSV file with no BOM."""
    data = path.read_bytes()
    return sheets.for_excel(data) if sheets.is_csv(path) else data
