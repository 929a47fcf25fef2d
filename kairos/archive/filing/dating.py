"""An item's own date: from EXIF, else from its name, else the file's time, else its arrival."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import update

from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import UNDATED, Item, items
from kairos.db import Database
from kairos.reading.formats import open_image
from kairos.text.folding import fold
from kairos.text.patterns import regex

_BATCH = 200
_AWAY_RETRY = 60.0
_DAY = 86_400
_EARLIEST = 366 * _DAY
# What the clock of a camera, or a file out of a ZIP, says when it was never set.
_UNSET_CLOCKS = {date(1980, 1, 1), date(2000, 1, 1)}
_EXIF_SECTION, _TAKEN, _DIGITIZED, _EDITED = 0x8769, 0x9003, 0x9004, 0x0132

_PARTED_DAY = r"(?P<year>20\d\d)[-_.:/年](?P<month>\d\d?)[-_.:/月](?P<day>\d\d?)(?!\d)[日号]?"
_JOINED_DAY = r"(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)"
_CLOCK = (
    r"(?:[-_ t]|\sat\s)?\s?(?P<half>上午|下午)?"
    r"(?P<hour>\d\d|\d(?=\D))[-_.:时]?(?P<minute>\d\d)[-_.:分]?(?P<second>\d\d)(?:\d{3})?(?:\s?(?P<pm>[ap]m))?"
)
# A longer run of digits is an order's or an invoice's number.
_IN_NAME = [regex(rf"(?<!\d){day}(?:{_CLOCK})?(?!\d)", re.ASCII) for day in (_PARTED_DAY, _JOINED_DAY)]
# WeChat, Android apps and WeCom write seconds since 1970, with three or four more digits.
_EPOCH_IN_NAME = regex(r"(?:^|mmexport|wx_camera_|img_|screenshot_|截图_)(1\d{9})\d{3,4}(?![\da-z])")


def own_date(
    picture: bytes | Path | None, name: str, modified_at: float | None, received_at: float, zone: tzinfo
) -> float:
    """The first date that can be true. One after the arrival is a deadline, or comes from a wrong clock."""
    source = io.BytesIO(picture) if isinstance(picture, bytes) else picture
    candidates = [*(_in_exif(source, zone) if source else ()), *_in_name(name, zone), modified_at]
    for moment in candidates:
        # A day's leeway, for a photo from a zone that is ahead.
        is_possible = moment is not None and _EARLIEST < moment < received_at + _DAY
        if moment and is_possible and datetime.fromtimestamp(moment, zone).date() not in _UNSET_CLOCKS:
            return min(moment, received_at)
    return received_at


def _in_exif(source: BinaryIO | Path, zone: tzinfo) -> list[float]:
    """The camera's clock is read as the owner's, so that a photo from abroad keeps the day it was taken."""
    from PIL import Image

    moments = []
    with suppress(Exception), open_image(source) as image:  # Each decoder has its own kinds of error.
        exif = Image.Image.getexif(image)  # A PNG's own method would decode the whole picture.
        section = exif.get_ifd(_EXIF_SECTION)
        for written in (section.get(_TAKEN), section.get(_DIGITIZED), exif.get(_EDITED)):
            with suppress(ValueError, TypeError):
                year, month, day, hour, minute, second = map(int, re.findall(r"\d+", written or "")[:6])
                moments.append(datetime(year, month, day, hour, minute, second, tzinfo=zone).timestamp())
    return moments


def _in_name(name: str, zone: tzinfo) -> Iterator[float]:
    name = fold(name)
    for pattern in _IN_NAME:
        for found in pattern.finditer(name):
            with suppress(ValueError):
                day = datetime(int(found["year"]), int(found["month"]), int(found["day"]), tzinfo=zone)
                yield _at_clock(day, found).timestamp()
    if epoch := _EPOCH_IN_NAME.search(name):
        yield float(epoch[1])


def _at_clock(day: datetime, found: re.Match[str]) -> datetime:
    if not found["hour"]:
        return day
    hour = int(found["hour"])
    if half := found["half"] or found["pm"]:
        hour = hour % 12 + (12 if half in ("下午", "pm") else 0)
    try:
        return day.replace(hour=hour, minute=int(found["minute"]), second=int(found["second"]))
    except ValueError:  # The digits after the day are a counter.
        return day


@dataclass
class Dating:
    """Dates the items that did not come through the intake: a release's, and those found in the folders."""

    _db: Database
    _catalog: Catalog
    _zone: tzinfo

    def step(self, among: Sequence[int] | None = None) -> float | None:
        """Date one batch. Zero if there may be more."""
        chosen = [] if among is None else [items.c.id.in_(among)]
        waiting = self._catalog.find(UNDATED, items.c.missing_at.is_(None), *chosen, limit=_BATCH)
        if not waiting:
            return None
        if self._catalog.files.is_away():
            return _AWAY_RETRY
        dates = {item.id: self._date_of(item) for item in waiting}
        # Not through the catalog: a new version would make each an owner's latest correction.
        with self._db.write() as connection:
            for number, dated_at in dates.items():
                this_item = update(items).where(items.c.id == number, UNDATED)
                connection.execute(this_item.values(dated_at=dated_at, undated=False))
        return 0

    def _date_of(self, item: Item) -> float:
        picture = self._catalog.files.locate(item.id) if item.file_kind.is_picture else None
        name = "" if item.file_kind.is_address else item.name
        return own_date(picture, name, item.dated_at, item.received_at, self._zone)
