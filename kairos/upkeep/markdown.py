"""The archive as a folder of Markdown pages, which Obsidian opens as a vault."""

import json
import re
import shutil
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from pathlib import Path
from urllib.parse import quote

from kairos.archive import Item
from kairos.archive.storage import inventory
from kairos.archive.storage.listing import is_litter
from kairos.archive.storage.names import clean_category, file_name
from kairos.config import Home
from kairos.db import Database
from kairos.errors import Refusal
from kairos.files import scratch_folder
from kairos.text.patterns import regex

ORIGINALS = "原件"
"""Beside each category's pages. Obsidian shows only files inside the vault, so they are copies."""
_EMBEDDED = (".jpg", ".png", ".gif", ".webp", ".bmp", ".avif", ".pdf")
_LIVE = (".md", ".markdown", ".canvas", ".base")
"""Obsidian would take these for notes of its own, follow their links and load their remote images."""
_BREAKS_A_LINK = regex(r"[#^\[\]|%]")
_MARKUP = regex(r"[\\`*_\[\]<>#|~=$%^&!{}]")
_NOT_IN_YAML = regex("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


@dataclass
class Exported:
    pages: int = 0
    without_original: list[int] = field(default_factory=list)


def export_markdown(home: Home, db: Database, zone: tzinfo, folder: Path) -> Exported:
    """One page for each item but those in the trash. Nothing is ever overwritten."""
    if folder.is_relative_to(home.archive.resolve()):
        raise Refusal("不能导出到存档文件夹里面，导出的文件会被当成新的存档。请换一个位置。")
    if folder.exists() and (
        not folder.is_dir() or any(not is_litter(each.name) for each in folder.iterdir())
    ):
        raise Refusal(f"{folder} 已经存在而且不是空文件夹，没有覆盖。请换一个新的文件夹。")
    with scratch_folder(folder) as draft:
        exported = _write_pages(home, db, zone, draft)
        (draft / ".gitignore").write_bytes(b"*\n")
        for each in list(draft.iterdir()):
            if not (folder / each.name).exists():
                each.rename(folder / each.name)
    return exported


def _write_pages(home: Home, db: Database, zone: tzinfo, folder: Path) -> Exported:
    exported = Exported()
    for item, text in inventory.items_with_text(db):
        place = folder / (_linkable(clean_category(item.category)) or "_")
        place.mkdir(exist_ok=True)
        suffix = item.suffix + ".txt" * (item.suffix in _LIVE)
        original = place / ORIGINALS / file_name(item.id, _linkable(item.title), suffix)
        is_copied = _copy(home, db, item, original)
        page = place / file_name(item.id, _linkable(item.title), ".md")
        page.write_bytes(_page(item, text, original.name if is_copied else "", zone).encode())
        exported.pages += 1
        if not is_copied:
            exported.without_original.append(item.id)
    return exported


def _copy(home: Home, db: Database, item: Item, destination: Path) -> bool:
    path = item.path.relative_to(home.root).as_posix()
    with inventory.opened(home, db, item.id, path, item.sha256) as original:
        if original:
            destination.parent.mkdir(exist_ok=True)
            original.file.seek(0)
            with destination.open("wb") as copy:
                shutil.copyfileobj(original.file, copy)
    return original is not None


def _page(item: Item, text: str, original: str, zone: tzinfo) -> str:
    blocks = [_front_matter(item, zone), f"# {_escaped(item.title)}"]
    if original:
        embed = "!" if item.suffix in _EMBEDDED else ""
        blocks.append(f"{embed}[{ORIGINALS}]({quote(f'{ORIGINALS}/{original}')})")
    else:
        blocks.append("导出时原件不在存档文件夹里。")
    for heading, body in (("备注", item.note), ("文字", text)):
        if body:
            blocks += [f"## {heading}", _fenced(body)]
    return "\n\n".join(blocks) + "\n"


def _front_matter(item: Item, zone: tzinfo) -> str:
    """A JSON value is a YAML value too, and no text can end it early."""
    given = {
        "id": item.id,
        "title": item.title,
        "category": item.category,
        "summary": item.summary,
        "tags": [tag for each in item.tags if (tag := re.sub(r"\W+", "-", each).strip("-"))],
        "source": item.name,
        "secret": item.secret,
    }
    lines = [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in given.items() if value]
    lines.append(f"date: {datetime.fromtimestamp(item.dated_at, zone):%Y-%m-%d}")
    lines.append(f"received: {datetime.fromtimestamp(item.received_at, zone):%Y-%m-%dT%H:%M:%S}")
    return _NOT_IN_YAML.sub(lambda odd: f"\\u{ord(odd[0]):04x}", "\n".join(["---", *lines, "---"]))


def _linkable(name: str) -> str:
    return _BREAKS_A_LINK.sub("_", name)


def _escaped(line: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(line.split()))


def _fenced(text: str) -> str:
    """Unlike escapes, a fence leaves the text as it is for Obsidian's search."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"
