"""File writes that survive a crash, and the prompts that ship beside the code."""

import os
import tempfile
from functools import cache
from importlib import resources
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """Leave either the old content or the new. A new file is readable by its owner alone."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".tmp")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@cache
def prompt(package: str, name: str) -> str:
    """The text of `<name>.md` in the package's `prompts` folder."""
    return (resources.files(package) / "prompts" / f"{name}.md").read_text(encoding="utf-8").strip()
