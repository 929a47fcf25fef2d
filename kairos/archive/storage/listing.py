"""Listing folders. Every way into the archive skips the same litter."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from kairos.archive.storage.names import storable
from kairos.text.patterns import regex

_LITTER_NAMES = {
    *("thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "system volume information"),
    *("lost+found", "#recycle", "#snapshot", "__macosx", "icon\r"),
}
_LITTER_STARTS = (".", "~$", "~syncthing~", "@eadir")
_UNFINISHED_ENDS = (
    *(".tmp", ".part", ".partial", ".filepart", ".crdownload", ".opdownload", ".download", ".crswap"),
    *(".downloading", ".downloading.cfg", ".uploading.cfg", ".!qb", ".!ut", ".aria2", ".xltd", ".xltd.cfg"),
    *(".td", ".td.cfg"),
)
# With the extension, since a category or a title may itself end in a tilde.
_EDITOR_BACKUP = regex(r"\.[a-z]+~$")


def is_litter(name: str) -> bool:
    """Whether a file or folder is hidden, a system's own, unfinished, an editor's backup or a conflict."""
    name = name.lower()
    return (
        name in _LITTER_NAMES
        or name.startswith(_LITTER_STARTS)
        or name.endswith(_UNFINISHED_ENDS)
        or bool(_EDITOR_BACKUP.search(name))
        or ".sync-conflict-" in name
    )


def subfolders(folder: Path) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [each.name for each in entries if _is_wanted(each.name) and each.is_dir()]
    return []


def walk(folder: Path, unreadable: list[Path] | None = None) -> tuple[list[str], dict[Path, int | None]]:
    """The files under a folder, and each folder's stamp from before it was listed.

    The files are strings, since making 100,000 `Path` objects takes seconds. A folder that cannot be listed
    is added to `unreadable`, and stops no other.
    """
    files: list[str] = []
    stamps = {folder: folder_stamp(folder)}
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not _is_wanted(entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    inner_files, inner_stamps = walk(Path(entry), unreadable)
                    files += inner_files
                    stamps |= inner_stamps
                elif entry.is_file(follow_symlinks=False):
                    files.append(entry.path)
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError:
        stamps[folder] = -1  # It is tried at every scan: the cause may pass without changing its stamp.
        if unreadable is not None:
            unreadable.append(folder)
    return files, stamps


def from_home(archive: Path, files: Iterable[str]) -> Iterator[str]:
    """What `walk` found in the archive, named as the rows name it."""
    outside = len(str(archive)) - len(archive.name)
    return (each[outside:].replace(os.sep, "/") for each in files)


def is_there(path: Path) -> bool:
    """Unlike `Path.exists`, it does not raise behind a folder that cannot be read."""
    return file_stamp(path) is not None


def is_file(path: Path) -> bool:
    return is_there(path) and path.is_file()


def folder_stamp(folder: Path) -> int | None:
    """It changes with the folder's rights, and when a file comes, goes or is renamed; not on a write."""
    with suppress(OSError):
        status = folder.stat()
        return status.st_mtime_ns + status.st_ctime_ns
    return None


def file_stamp(path: Path | str) -> str | None:
    """It changes when the file is written, and not when it is renamed. None if the file is not there."""
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116 (strings are several times as fast)
        return f"{status.st_size}:{status.st_mtime_ns}"
    return None


def size_in(stamp: str) -> int:
    return int(stamp.partition(":")[0])


def was_written_within(seconds: float, path: Path) -> bool:
    with suppress(OSError):
        return abs(time.time() - path.stat().st_mtime) < seconds
    return False


def _is_wanted(name: str) -> bool:
    return not is_litter(name) and storable(name) == name
