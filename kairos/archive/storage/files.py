"""Where the files lie.

A move is first committed as a row's `target`, and only then made. It is made inside a transaction, which
keeps every other thread and process away, and it is safe to make again after a crash.
"""

import errno
import filecmp
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from loguru import logger
from sqlalchemy import select, update

from kairos.archive.storage.items import KEPT, MOVING, Item, items
from kairos.archive.storage.listing import is_there, subfolders, walk
from kairos.archive.storage.names import file_name
from kairos.config import Home
from kairos.db import Database
from kairos.errors import TemporaryRefusal
from kairos.files import write_atomically

AWAY = "archive.away"


class FileStore:
    def __init__(self, home: Home, db: Database) -> None:
        self._home = home
        self._db = db
        self.incoming = home.archive / ".incoming"
        self.held = home.spool / "incoming"
        """Where arriving files wait while the archive's folder is absent or takes no writes."""
        self.trash = home.archive / ".trash"
        self.copies = home.spool / "copies"
        self._stuck: set[Path] = set()

    def relative(self, path: Path) -> str:
        return path.relative_to(self._home.root).as_posix()

    def save(self, name: str, data: bytes) -> Path:
        """Keep an arriving file, and return where it is."""
        if not self._is_unmounted():
            try:
                write_atomically(self.incoming / name, data)
                return self.incoming / name
            except OSError as error:
                logger.warning("cannot write in the archive: {}", error)
        write_atomically(self.held / name, data)
        return self.held / name

    def set_aside(self, path: Path) -> str:
        """Take a file that is about to be replaced out of the archive, and say where it is kept."""
        kept = self._home.spool / "refused" / secrets.token_hex(3) / path.name
        kept.parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # One that cannot be read or removed stays where it is.
            shutil.copyfile(path, kept)
            path.unlink()
        return self.relative(path if is_there(path) else kept)

    def is_away(self) -> bool:
        """Whether the files are absent all together. Unlike `looks_emptied`, it lists no category."""
        return bool(self._db.get(AWAY)) or self._is_unmounted()

    def is_out_of_reach(self, item: Item) -> bool:
        return self.is_away() and not self.is_held(item)

    def looks_emptied(self) -> bool:
        """Whether every file has gone, as with an unplugged drive or a cloud's placeholders."""
        expected = self._some_expected()
        if any(map(is_there, expected)):
            return False
        if len(expected) < 2:
            return self._is_unmounted()
        return not any(walk(self._home.archive / name)[0] for name in subfolders(self._home.archive))

    def is_held(self, item: Item) -> bool:
        return item.path.parent == self.held

    def place_of(self, item: Item) -> Path:
        """Where an item belongs. It stays in a subfolder of its category that the owner put it in."""
        if not (item.filed_by or item.deleted_at):
            return item.path
        folder = (self.trash if item.deleted_at else self._home.archive) / item.category
        if item.path.is_relative_to(folder):
            folder = item.path.parent
        return folder / file_name(item.id, item.title, item.suffix)

    def plan(self, item: Item) -> None:
        with self._db.write() as connection:
            now = self.locate(item.id)
            wanted = self.place_of(item)
            names = (wanted.with_stem(f"{wanted.stem} ({n})") if n > 1 else wanted for n in count(1))
            free = next(each for each in names if not _taken(each, now))
            target = None if str(free) == str(now) else self.relative(free)
            this_item = update(items).where(items.c.id == item.id)
            connection.execute(this_item.values(path=self.relative(now), target=target))

    def moving(self) -> list[int]:
        with self._db.read() as connection:
            return list(connection.scalars(select(items.c.id).where(MOVING)))

    def stuck(self) -> list[int]:
        """The items in the archive whose file this process has tried to move, and could not."""
        with self._db.read() as connection:
            moving = select(items.c.id, items.c.path).where(MOVING, items.c.path.like("archive/%"))
            rows = connection.execute(moving).all()
        return sorted(number for number, path in rows if self._home.root / path in self._stuck)

    def apply_moves(self, *numbers: int) -> None:
        """Make the moves that were planned for these items. One that cannot be made now stays planned."""
        with self._db.write() as connection:
            for number in numbers:
                planned = connection.scalar(select(items.c.target).where(items.c.id == number))
                if planned and (now := self._rename(self.locate(number), self._home.root / planned)):
                    this_item = update(items).where(items.c.id == number)
                    connection.execute(this_item.values(path=self.relative(now), target=None))

    def copy(self, number: int, destination: Path) -> None:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            shutil.copyfile(self.locate(number), destination)
            return
        # It may have moved just then. While this transaction is open, it cannot.
        with self._db.write():
            path = self.locate(number)
            if not path.exists():
                raise TemporaryRefusal(
                    f"#{number} 的文件不在存档文件夹里了，可能是磁盘没接上，或者被移走了。"
                )
            shutil.copyfile(path, destination)

    @contextmanager
    def borrow(self, item: Item) -> Iterator[Path]:
        """A copy for slow work, since the original can move at any moment."""
        path = self.copies / f"{secrets.token_hex(8)}{item.suffix}"
        try:
            self.copy(item.id, path)
            yield path
        finally:
            path.unlink(missing_ok=True)

    def _is_unmounted(self) -> bool:
        """Not even Kairos's own folders are there. What was written now would be hidden by the mount."""
        has_folders = is_there(self.incoming) or is_there(self.trash) or subfolders(self._home.archive)
        return not has_folders and bool(self._some_expected())

    def _some_expected(self) -> list[Path]:
        in_archive = items.c.path.like("archive/%") & ~items.c.path.like("archive/.trash/%")
        with self._db.read() as connection:
            paths = connection.scalars(select(items.c.path).where(KEPT, in_archive).limit(5)).all()
        return [self._home.root / each for each in paths]

    def _rename(self, path: Path, target: Path) -> Path | None:
        """Where the file is afterwards, or None to try again: Windows moves no file that is open."""
        if self._is_unmounted():
            return None
        try:
            if path == target:
                return path
            if not path.exists():
                return None if self.is_away() else path
            if _taken(target, path):
                # A crash in a move between drives leaves the file on both.
                if not (path.parent == self.held and filecmp.cmp(path, target, shallow=False)):
                    return path
                target.unlink()
            target.parent.mkdir(parents=True, exist_ok=True)
            _move(path, target)
        except OSError as error:
            if path not in self._stuck:
                logger.warning("cannot move {} yet: {}", path, error)
            self._stuck.add(path)
            return None
        self._stuck.discard(path)
        if path.parent not in (self.incoming, self.held):
            with suppress(OSError):
                path.parent.rmdir()
        return target

    def locate(self, number: int) -> Path:
        with self._db.read() as connection:
            row = connection.execute(select(items.c.path, items.c.target).where(items.c.id == number)).one()
        path: Path = self._home.root / row.path
        moved = row.target and not is_there(path) and is_there(self._home.root / row.target)
        return self._home.root / row.target if moved else path


def _move(path: Path, target: Path) -> None:
    try:
        path.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        # To another drive. `shutil.move` would leave half a file there after a crash.
        write_atomically(target, path.read_bytes())
        path.unlink()


def _taken(place: Path, own: Path) -> bool:
    return place != own and is_there(place) and not (own.exists() and place.samefile(own))
