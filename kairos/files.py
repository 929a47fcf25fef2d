"""File writes that survive a crash, and the prompts that ship beside the code."""

import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib import resources
from pathlib import Path

from filelock import FileLock
from loguru import logger

DRAFT = ".kairos-draft-"
_LONGEST_LOG = 10 * 2**20


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A private folder that goes when the block ends or, if the process is killed, at the next `sweep`."""
    parent.mkdir(parents=True, exist_ok=True)
    sweep(parent)
    folder = Path(tempfile.mkdtemp(dir=parent, prefix=DRAFT))
    try:
        with FileLock(folder / "lock"):
            (folder / "work").mkdir()
            yield folder / "work"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def sweep(parent: Path) -> None:
    """Remove the scratch folders whose lock nobody holds, and the drafts that a crash has left."""
    with suppress(OSError):
        for folder in list(parent.glob(f"{DRAFT}*")):
            with suppress(OSError):  # A lock's `Timeout` is one.
                if folder.is_file() and folder.stat().st_mtime < time.time() - 60:
                    folder.unlink()
                # A new one with no `work` yet may be about to be locked.
                elif (folder / "work").exists() or folder.stat().st_mtime < time.time() - 3600:
                    with FileLock(folder / "lock", timeout=0):
                        pass
                    shutil.rmtree(folder)


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A private file to write, which takes the place of `path` once it is whole and on the disk."""
    path = path.resolve()
    with scratch_folder(path.parent) as folder:
        (draft := folder / "draft").touch(0o600)
        yield draft
        _put_in_place(draft, path)


def write_atomically(path: Path, data: bytes) -> None:
    """Leave either the old content or the new. A new file is readable by its owner alone."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    sweep(path.parent)
    (draft := path.with_name(DRAFT + os.urandom(8).hex())).touch(0o600, exist_ok=False)
    try:
        draft.write_bytes(data)
        _put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _put_in_place(draft: Path, path: Path) -> None:
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    if path.exists():
        draft.chmod(path.stat().st_mode)
    draft.replace(path)


def write_together(journal: Path, contents: Mapping[Path, bytes]) -> None:
    """Write all of these files or none. Whoever reads them calls `roll_back` first."""
    old = {os.path.relpath(path, journal.parent): _bytes_of(path).hex() for path in contents}
    try:
        with FileLock(journal.with_suffix(".lock")):
            write_atomically(journal, json.dumps(old).encode())
            _write_changed(contents)
            journal.unlink()
    finally:
        roll_back(journal)


def roll_back(journal: Path) -> None:
    """Undo a `write_together` that failed or was killed. One that is under way is waited for."""
    if journal.exists():
        with FileLock(journal.with_suffix(".lock")), suppress(FileNotFoundError):
            old = json.loads(journal.read_bytes())
            _write_changed({journal.parent / name: bytes.fromhex(data) for name, data in old.items()})
            journal.unlink()


def _write_changed(contents: Mapping[Path, bytes]) -> None:
    for path, data in contents.items():
        if data != _bytes_of(path):
            write_atomically(path, data)


def _bytes_of(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def checksum(path: Path) -> str | None:
    """Its SHA-256, or None if it cannot be read."""
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def log_to(path: Path) -> None:
    """Loguru's own file sink prints a traceback for each line that a full disk refuses."""

    def append(line: str) -> None:
        with suppress(OSError):
            with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(line)
            if path.stat().st_size > _LONGEST_LOG:
                path.replace(path.with_suffix(".old.log"))

    logger.remove()
    # `diagnose` would write variables, and so keys, into the log.
    logger.add(append, level="INFO", diagnose=False)


@cache
def prompt(package: str, name: str) -> str:
    """The text of `<name>.md` in the package's `prompts` folder."""
    return (resources.files(package) / "prompts" / f"{name}.md").read_text(encoding="utf-8").strip()
