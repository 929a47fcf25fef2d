"""The archive's index as a CSV file for Excel."""

import csv
import re
import unicodedata
from datetime import datetime, tzinfo
from pathlib import Path

from kairos.archive.storage import inventory
from kairos.db import Database
from kairos.errors import Refusal
from kairos.files import drafted
from kairos.text.patterns import regex

HEADINGS = ("编号", "收到时间", "分类", "标题", "摘要", "标签", "备注", "原名或网址", "文件", "文字")
LONGEST_CELL = 32_000  # Excel holds 32,767 UTF-16 units, and spills the rest into new rows.

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_FORMULA = regex(r"\s*[=+\-@]")
_VALUE = regex(
    rf"true|false|#[\w/]+[!?]?|(?=.*\d)(?:{_MONTH}|[ap]m|(?<=[\d ])[ap]$|[\d\We年月日时分秒上下午])++", re.I
)


def export(db: Database, zone: tzinfo, destination: Path) -> int:
    """Returns the number of items. Those in the trash are left out."""
    if destination.exists():
        raise Refusal(f"{destination} 已经存在，没有覆盖。请换一个名字。")
    count = 0
    # Without the byte order mark, Excel reads the file in the system's code page.
    with drafted(destination) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        sheet = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        sheet.writerow(HEADINGS)
        for item, text in inventory.items_with_text(db):
            path = item.path.relative_to(db.path.parent).as_posix()
            received = f"{datetime.fromtimestamp(item.received_at, zone):%Y-%m-%d %H:%M:%S}"
            labels = (item.category, item.title, item.summary, "、".join(item.tags), item.note, item.name)
            sheet.writerow([item.id, received, *map(as_text, (*labels, path, text))])
            count += 1
    return count


def as_text(text: str) -> str:
    """An apostrophe goes before what Excel would run as a formula, or turn into a number or a date."""
    text = text.replace("\0", "")
    if len(units := text.encode("utf-16-le")) > 2 * LONGEST_CELL:
        text = units[: 2 * LONGEST_CELL].decode("utf-16-le", "ignore") + "…"
    plain = unicodedata.normalize("NFKC", text)
    return f"'{text}" if _FORMULA.match(plain) or _VALUE.fullmatch(plain.strip()) else text
