"""An archived item, and the tables that hold it."""

from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    Index,
    Integer,
    LargeBinary,
    Row,
    Table,
    Text,
    false,
    literal_column,
    true,
)

from kairos.archive.kinds import KINDS
from kairos.archive.kinds.file_kind import FileKind
from kairos.db import metadata
from kairos.owner import Route


class FiledBy(StrEnum):
    """Who chose the category."""

    VISION = "vision"
    TEXT = "text"
    LOCAL = "local"
    RULE = "rule"
    OWNER = "owner"
    FOLDER = "folder"


_REASONS = {
    None: "还在归档",
    FiledBy.VISION: "视觉模型看图后分的类",
    FiledBy.TEXT: "模型根据识别出的文字分的类",
    FiledBy.LOCAL: "本地分类器分的类",
    FiledBy.RULE: "规则改动后，经你同意重新分的类",
    FiledBy.OWNER: "你指定的分类",
    FiledBy.FOLDER: "重建索引时，它就在这个文件夹里",
}


@dataclass(frozen=True)
class Item:
    id: int
    kind: str
    """The name of its `file_kind`."""
    suffix: str
    name: str
    """The file's name as it came, if it had one. For a link, its address."""
    sha256: str
    path: Path
    """Where the file was when this was read. It moves with the category and the title."""
    category: str
    title: str
    summary: str
    tags: tuple[str, ...]
    note: str
    filed_by: FiledBy | None
    owners_title: bool
    problem: str
    """Why its content could not be read, worded for the owner."""
    remark: str
    """Why a better classifier did not file it, worded for the owner."""
    unread: bool
    """Its content is not searchable yet."""
    core: str
    """A digest of the core memory under which a model filed it."""
    second_look: bool
    route: Route | None
    received_at: float
    filed_at: float | None
    deleted_at: float | None
    read_failed: bool = False
    """Reading it failed for a cause that may pass, and will be tried again."""
    missing_at: float | None = None
    """Since when its file is absent. It is out of the search until the file returns, and never expires."""
    altered: str | None = None
    """The checksum of its file, if that is no longer what was filed."""
    stamp: str | None = None
    """The file's size and time when it was last compared with `sha256`."""
    dated_at: float = 0.0
    """When it is from: by its EXIF, its name or its file's time, and otherwise its arrival."""
    undated: bool = False
    """Its EXIF and its name have not been looked at yet, so `dated_at` is its arrival."""
    secret: bool = False
    """It holds a password or the like, or the owner has said so. It must not leave the machine unasked."""
    marked_secret: bool | None = None
    """The owner's word on that, if any."""
    unchecked: bool = True
    """Nothing has looked for a secret in it yet."""

    @property
    def file_kind(self) -> FileKind:
        return KINDS[self.kind]

    @property
    def stays_home(self) -> bool:
        """It holds a secret or, for all that is known, may."""
        is_unknown = self.unread or self.unchecked or (self.file_kind.is_picture and bool(self.problem))
        return self.secret or (is_unknown and self.marked_secret is None)

    @property
    def place(self) -> str:
        """Number and category: all that a receipt may say without quoting outside text."""
        return f"#{self.id}【{self.category}】"

    @property
    def heading(self) -> str:
        return f"{self.place}《{self.title}》"

    @property
    def can_be_read_again(self) -> bool:
        """Not a memo, nor a page that was saved: fetching it anew could replace it with nothing."""
        is_saved_page = self.file_kind.is_address and not self.problem
        return not (self.kind == "memo" or is_saved_page or self.altered)

    @property
    def why(self) -> str:
        return _REASONS[self.filed_by]


def _arrival(insertion: Any) -> float:
    return float(insertion.get_current_parameters()["received_at"])


items = Table(
    "archive_items",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("suffix", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("sha256", Text, nullable=False, index=True),
    Column("path", Text, nullable=False, index=True),
    Column("target", Text),
    Column("category", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("tags", JSON, nullable=False),
    Column("note", Text, nullable=False),
    Column("filed_by", Text),
    Column("owners_title", Boolean, nullable=False),
    Column("problem", Text, nullable=False),
    Column("remark", Text, nullable=False),
    Column("unread", Boolean, nullable=False),
    Column("core", Text, nullable=False),
    Column("second_look", Boolean, nullable=False),
    Column("route", Text),
    Column("received_at", Float, nullable=False),
    Column("filed_at", Float, index=True),
    Column("deleted_at", Float),
    Column("version", Integer, nullable=False, index=True),
    Column("read_failed", Boolean, nullable=False, server_default=false()),
    Column("missing_at", Float),
    Column("altered", Text),
    Column("stamp", Text),
    Column("outdated", Boolean, nullable=False, server_default=false()),
    Column("dated_at", Float, nullable=False, server_default="0", default=_arrival),
    Column("undated", Boolean, nullable=False, server_default=false()),
    Column("secret", Boolean, nullable=False, server_default=false()),
    Column("marked_secret", Boolean),
    Column("unchecked", Boolean, nullable=False, server_default=true()),
    sqlite_autoincrement=True,
)
readings = Table(
    "archive_readings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("codes", JSON, nullable=False),
    Column("signals", JSON, nullable=False),
    Column("text", Text, nullable=False),
    Column("pages", JSON, nullable=False, server_default="[]"),
)
# What sight made of each picture. `serial` only grows, so a copy in memory can fetch just what is new.
looks = Table(
    "archive_looks",
    metadata,
    Column("serial", Integer, primary_key=True),
    Column("item", Integer, nullable=False, unique=True),
    Column("sha256", Text, nullable=False),
    Column("vector", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)
# One row for each message that brought an item. `awaiting` is the route of a receipt still owed.
arrivals = Table(
    "archive_arrivals",
    metadata,
    Column("key", Text, primary_key=True),
    Column("item", Integer, nullable=False, index=True),
    Column("repeated", Boolean, nullable=False),
    Column("awaiting", Text),
)

# SQLite uses a partial index only when a query repeats its condition with the same literals.
KEPT = items.c.deleted_at.is_(None) & items.c.missing_at.is_(None)
MISSING = items.c.missing_at.is_not(None) & items.c.deleted_at.is_(None)
ALTERED = items.c.altered.is_not(None) & KEPT
TRASHED = items.c.deleted_at.is_not(None)
FILED = items.c.filed_by.is_not(None) & KEPT
UNFILED = items.c.filed_at.is_(None) & KEPT
CORRECTED = items.c.filed_by == literal_column("'owner'")
LINK = items.c.kind == literal_column("'link'")
MEMOS = items.c.kind == literal_column("'memo'")
MOVING = items.c.target.is_not(None)
UNREAD = items.c.unread == true()
READ_FAILED = items.c.read_failed == true()
OUTDATED = items.c.outdated == true()
"""An earlier version of Kairos read it, and this one would read more."""
SECOND_LOOK = items.c.second_look == true()
UNDATED = items.c.undated == true()
UNCHECKED = items.c.unchecked == true()
MAY_LEAVE = ~items.c.secret & ~items.c.unchecked
FROM_CHAT = items.c.route.is_not(None)
"""The owner waits for its receipt, so it goes before whatever is being imported."""

_WHEN = (items.c.received_at, items.c.filed_by, items.c.deleted_at, items.c.missing_at)
Index("ix_archive_by_category", items.c.category, *_WHEN, sqlite_where=FILED)
Index("ix_archive_by_time", *_WHEN, sqlite_where=FILED)
_DATED = (items.c.dated_at, *_WHEN[1:])
Index("ix_archive_by_category_date", items.c.category, *_DATED, sqlite_where=FILED)
Index("ix_archive_by_date", *_DATED, sqlite_where=FILED)
Index("ix_archive_undated", items.c.id, sqlite_where=UNDATED)
Index("ix_archive_unchecked", items.c.id, sqlite_where=UNCHECKED)
Index("ix_archive_memos", items.c.id, sqlite_where=MEMOS)
Index("ix_archive_corrected", items.c.version, sqlite_where=CORRECTED)
Index("ix_archive_links", items.c.name, sqlite_where=LINK)
Index("ix_archive_moving", items.c.id, sqlite_where=MOVING)
Index("ix_archive_unread", items.c.id, sqlite_where=UNREAD)
Index("ix_archive_read_failed", items.c.id, sqlite_where=READ_FAILED)
Index("ix_archive_outdated", items.c.id, sqlite_where=OUTDATED)
Index("ix_archive_second_look", items.c.id, sqlite_where=SECOND_LOOK)
Index("ix_archive_missing", items.c.id, sqlite_where=items.c.missing_at.is_not(None))
Index("ix_archive_altered", items.c.altered, sqlite_where=items.c.altered.is_not(None))
Index("ix_archive_trash", items.c.deleted_at, sqlite_where=TRASHED)


def item_from(row: Row[Any], home: Path) -> Item:
    stored = {field.name: getattr(row, field.name) for field in fields(Item)}
    stored |= {
        "path": home / row.path,
        "tags": tuple(row.tags),
        "filed_by": FiledBy(row.filed_by) if row.filed_by else None,
        "route": Route(row.route) if row.route else None,
    }
    return Item(**stored)
