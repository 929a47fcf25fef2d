"""The backup file: a plain ZIP of a home's files, with a manifest of their checksums."""

import hashlib
import os
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from kairos import __version__
from kairos.config import Home

FORMAT = 1
MANIFEST = "manifest.json"
DATABASE, SETTINGS = "kairos.db", "kairos.toml"
DRAFT = ".kairos-draft-"

STATE = (DATABASE, "memory")
"""What a snapshot holds."""
FILES = (SETTINGS, "archive", "workspace", "backups/files", "spool/incoming", "spool/out", "spool/refused")
ITEM_PLACES = ("archive", "spool/incoming")
"""Where an item's file can be."""
KEYS = (".env", "secrets")
CHECKOUT = ("archive/README.md", "memory/README.md")
"""These belong to the source code, where a checkout is the home."""

Scope = Literal["snapshot", "home", "home and keys"]
PLACES: dict[Scope, tuple[str, ...]] = {
    "snapshot": STATE,
    "home": (*STATE, *FILES),
    "home and keys": (*STATE, *FILES, *KEYS),
}
_PACKED_ALREADY = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".pdf", ".zip"}


class Member(BaseModel):
    sha256: str
    modified_at: float = Field(ge=0, lt=2**33)
    executable: bool = False


class Manifest(BaseModel):
    format: int = FORMAT
    release: str = __version__
    scope: Scope
    made_at: float = Field(ge=0, lt=2**33)
    files: dict[str, Member] = {}


class Bundle:
    def __init__(self, file: zipfile.ZipFile, scope: Scope, scratch: Path) -> None:
        self._zip = file
        self.manifest = Manifest(scope=scope, made_at=time.time())
        self.scratch = scratch

    def __contains__(self, name: str) -> bool:
        return name in self.manifest.files

    def add(self, name: str, source: BufferedIOBase) -> str:
        """Store an open file, which may be renamed meanwhile. Returns its checksum."""
        status, digest = os.fstat(source.fileno()), hashlib.sha256()
        entry = zipfile.ZipInfo(name, time.localtime()[:6])
        entry.file_size = status.st_size
        if Path(name).suffix.lower() not in _PACKED_ALREADY:
            entry.compress_type = zipfile.ZIP_DEFLATED
        source.seek(0)
        with self._zip.open(entry, "w") as stored:
            while chunk := source.read(2**20):
                digest.update(chunk)
                stored.write(chunk)
        self.manifest.files[name] = Member(
            sha256=digest.hexdigest(),
            modified_at=min(max(status.st_mtime, 0), time.time()),
            executable=bool(status.st_mode & 0o100),
        )
        return digest.hexdigest()

    def add_file(self, name: str, path: Path) -> None:
        with path.open("rb") as source:
            self.add(name, source)


@contextmanager
def writing(destination: Path, scope: Scope) -> Iterator[Bundle]:
    """The file appears whole or not at all, and only its owner can read it."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=DRAFT) as scratch:
        draft = Path(scratch, "bundle")
        draft.touch(mode=0o600)
        with draft.open("wb") as raw:
            with zipfile.ZipFile(raw, "w") as file:
                bundle = Bundle(file, scope, Path(scratch))
                yield bundle
                file.writestr(MANIFEST, bundle.manifest.model_dump_json(), zipfile.ZIP_DEFLATED)
            raw.flush()
            os.fsync(raw.fileno())
        draft.replace(destination)


def names_under(
    home: Home,
    place: str,
    *,
    follow_links: bool = False,
    skip: Callable[[str], bool] = lambda name: False,
    unreadable: list[str] | None = None,
) -> Iterator[str]:
    """The names, relative to the home, of all at that place but real folders.

    A folder that cannot be listed is an error, unless there is an `unreadable` to add it to.
    """

    def on_error(error: OSError) -> None:
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            return
        if unreadable is None:
            raise error
        unreadable.append(Path(error.filename).relative_to(home.root).as_posix())

    top = home.root / place
    if top.is_file():
        yield place
    for folder, inner, files in os.walk(top, onerror=on_error, followlinks=follow_links):
        inner[:] = [each for each in inner if not skip(each)]
        files = [each for each in files if not skip(each)]
        prefix = Path(folder).relative_to(home.root).as_posix()
        links = [] if follow_links else [each for each in inner if Path(folder, each).is_symlink()]
        yield from (name for each in sorted(files + links) if (name := f"{prefix}/{each}") not in CHECKOUT)
