"""Text files as people save them: the BOM and the line endings are not part of what they say."""

import re
from pathlib import Path

from kairos.errors import Refusal

BOM = "\ufeff"
LINE_END = re.compile(r"\r\n|\r|\n")
_UNSEEN = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")


def require_file(path: Path, most_megabytes: int) -> None:
    if not path.exists():
        raise Refusal(f"没有 {path.name} 这个文件。可以用 read_file 看看文件夹里有什么。")
    if not path.is_file():
        raise Refusal(f"{path.name} 是文件夹或设备，不是普通文件。")
    if (size := path.stat().st_size) > most_megabytes << 20:
        raise Refusal(f"{path.name} 太大（{size / 2**20:.1f} MB，上限 {most_megabytes} MB），请先拆小。")


def decode(data: bytes, name: str) -> str:
    """With its BOM and line endings, so that encoding it gives the same bytes."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Refusal(
            f"{name} 不是 UTF-8 文本。若是 GBK 或 UTF-16，先另存或用 iconv 转成 UTF-8；"
            "若是图片或 PDF，请主人直接发来。"
        )
    return text


def plain(text: str) -> str:
    return text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


def lines_of(text: str) -> list[str]:
    """As an editor numbers them; `splitlines` would also break at a form feed."""
    return plain(text).removesuffix("\n").split("\n") if text else []


def visible(text: str) -> str:
    """Spell out the characters that could make an approval look like something else."""
    return _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
