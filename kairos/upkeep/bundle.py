"""The backup file: a plain ZIP of a home's files, with a manifest of their checksums.

A daily backup's ZIP holds only what changes daily. Its other files lie beside it in a pool, each once.
"""

import hashlib
import os
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Literal

from pydantic import BaseModel, Field

from kairos import __version__
from kairos.config import Home
from kairos.files import checksum, drafted

FORMAT = 2
"""1 has no pool, and is still written where there is none."""
POOL = "files"
MANIFEST = "manifest.json"
DATABASE, SETTINGS = "kairos.db", "kairos.toml"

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
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    modified_at: float = Field(ge=0, lt=2**33)
    executable: bool = False
    is_pooled: bool = False


class Manifest(BaseModel):
    format: int
    release: str = __version__
    scope: Scope
    made_at: float = Field(ge=0, lt=2**33)
    files: dict[str, Member] = {}


def pooled(pool: Path, sha256: str) -> Path:
    return pool / sha256[:2] / sha256


class Bundle:
    def __init__(self, file: zipfile.ZipFile, scope: Scope, scratch: Path, pool: Path | None) -> None:
        self._zip = file
        self._pool = pool
        self.manifest = Manifest(format=FORMAT if pool else 1, scope=scope, made_at=time.time())
        self.scratch = scratch

    def __contains__(self, name: str) -> bool:
        return name in self.manifest.files

    def add(self, name: str, source: BufferedIOBase) -> None:
        """Store an open file, which may be renamed meanwhile."""
        status = os.fstat(source.fileno())
        if self._pool and name.partition("/")[0] not in (*STATE, SETTINGS):
            self._list(name, self._put_in_pool(self._pool, source, status), status, is_pooled=True)
            return
        entry = zipfile.ZipInfo(name, time.localtime()[:6])
        entry.file_size = status.st_size
        if Path(name).suffix.lower() not in _PACKED_ALREADY:
            entry.compress_type = zipfile.ZIP_DEFLATED
        with self._zip.open(entry, "w") as stored:
            self._list(name, _copy(source, stored), status, is_pooled=False)

    def add_file(self, name: str, path: Path) -> None:
        with path.open("rb") as source:
            self.add(name, source)

    def add_from_pool(self, name: str, sha256: str) -> bool:
        """False unless the pool has it whole. A file that is lost or damaged at home keeps its good copy."""
        if not self._pool or checksum(path := pooled(self._pool, sha256)) != sha256:
            return False
        self._list(name, sha256, path.stat(), is_pooled=True)
        self.manifest.files[name].executable = False  # On exFAT, every file seems to be.
        return True

    def _put_in_pool(self, pool: Path, source: BufferedIOBase, status: os.stat_result) -> str:
        if checksum(pooled(pool, sha256 := _copy(source, None))) == sha256:
            return sha256
        with (draft := self.scratch / "copy").open("wb") as copy:
            sha256 = _copy(source, copy)
            copy.flush()
            os.fsync(copy.fileno())
        if checksum(draft) != sha256:
            raise OSError("写进去的文件读出来不一样")
        os.utime(draft, (status.st_atime, status.st_mtime))
        pooled(pool, sha256).parent.mkdir(parents=True, exist_ok=True)
        draft.replace(pooled(pool, sha256))
        return sha256

    def _list(self, name: str, sha256: str, status: os.stat_result, *, is_pooled: bool) -> None:
        self.manifest.files[name] = Member(
            sha256=sha256,
            modified_at=min(max(status.st_mtime, 0), time.time()),
            executable=bool(status.st_mode & 0o100),
            is_pooled=is_pooled,
        )


def _copy(source: BufferedIOBase, copy: IO[bytes] | None) -> str:
    """Returns the checksum of what was read."""
    digest = hashlib.sha256()
    source.seek(0)
    while chunk := source.read(2**20):
        digest.update(chunk)
        if copy:
            copy.write(chunk)
    return digest.hexdigest()


@contextmanager
def writing(destination: Path, scope: Scope, *, with_pool: bool = False) -> Iterator[Bundle]:
    """The file appears whole or not at all, and only its owner can read it."""
    with drafted(destination) as draft, zipfile.ZipFile(draft, "w") as file:
        bundle = Bundle(file, scope, draft.parent, destination.with_name(POOL) if with_pool else None)
        yield bundle
        file.writestr(MANIFEST, bundle.manifest.model_dump_json(), zipfile.ZIP_DEFLATED)
        if with_pool and file.testzip():
            raise OSError("写进去的文件读出来不一样")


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
