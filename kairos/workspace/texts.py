"""Text files as people save them: the BOM and the line endings are not part of what they say."""

from pathlib import Path

from kairos.errors import Refusal
from kairos.text.charsets import BOM, NOT_TEXT, Decoded, decode_text
from kairos.text.patterns import regex

LINE_END = regex(r"\r\n|\r|\n")


def require_file(path: Path, most_megabytes: int) -> None:
    if not path.exists():
        raise Refusal(f"没有 {path.name} 这个文件。可以用 read_file 看看文件夹里有什么。")
    if not path.is_file():
        raise Refusal(f"{path.name} 是文件夹或设备，不是普通文件。")
    if (size := path.stat().st_size) > most_megabytes << 20:
        raise Refusal(f"{path.name} 太大（{size / 2**20:.1f} MB，上限 {most_megabytes} MB），请先拆小。")


def decoded(data: bytes, name: str) -> Decoded:
    if found := decode_text(data):
        return found
    raise Refusal(
        f"{name} {NOT_TEXT}。若是别的编码，先用 iconv 转成 UTF-8；存档里的图片和文档用 view_image 看。"
    )


def plain(text: str) -> str:
    return text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


def lines_of(text: str) -> list[str]:
    """As an editor numbers them; `splitlines` would also break at a form feed."""
    return plain(text).removesuffix("\n").split("\n") if text else []
