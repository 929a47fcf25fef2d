"""What each kind of file declares about itself."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from kairos.reading.content import Content, PageReader, of_text

if TYPE_CHECKING:
    from kairos.reading.reader import Reader


@dataclass(frozen=True)
class FileKind:
    name: str
    """Stored with each item, so it never changes."""
    noun: str
    """What the owner and the models call it."""
    recognise: Callable[[bytes, str], str | None] = lambda data, suffix: None
    """Given the bytes and the name's suffix, the suffix to store it under. None if it is of another kind.
    It raises `Refusal` for a file of this kind that is broken or past a limit."""
    read_page: PageReader | None = None
    """A module's own function, which the child finds by its name. None for a kind that is only kept."""
    needs_child: bool = True
    """Whether it is read in the child process, as anything slow or large must be."""
    is_picture: bool = False
    """It has a thumbnail, goes to the chat as a picture, and is shown to the vision model."""
    is_address: bool = False
    """The item's name is a web address, and its file is the page that was fetched from there."""
    icon: str = "file"
    """Stands for it on the page, unless it is a picture."""
    why_unread: str = "这种格式我读不了，或者文件坏了。"
    """For the receipt of a kind that is only kept."""

    def read(self, reader: "Reader", path: Path, urgent: bool) -> Content:
        if self.read_page is None:
            return of_text("", problem=f"只存了原件：{self.why_unread}按文件名和备注能搜到。")
        if not self.needs_child:
            return self.read_page(path, 0, lambda: None)[0]
        return reader.read(self.read_page, path, urgent)
