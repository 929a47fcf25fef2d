"""Bytes to text, in the encodings that Chinese Windows and others save, and text that is safe to print."""

import codecs
import re
from dataclasses import dataclass

from kairos.text.patterns import regex

BOM = "\ufeff"
NOT_TEXT = "不是 UTF-8、GBK 或带 BOM 的 UTF-16 文本"
_ENCODINGS = ["utf_8", "utf_16", "gb18030"]
# Big5 and other encodings often decode as GB18030, into characters for private use.
_PRIVATE_USE = regex("[\ue000-\uf8ff]")


@dataclass(frozen=True)
class Decoded:
    text: str
    """With its BOM and line endings, so that encoding it gives the same bytes."""
    encoding: str

    @property
    def plain(self) -> str:
        return self.text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


def decode_text(data: bytes) -> Decoded | None:
    """None for bytes that are no text in any of these encodings."""
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=float("inf"))
    if (best := matches.best()) is None:
        return None
    # The library's best guess at a short line such as ¥1,280.00 is GBK, and all that Kairos writes is UTF-8.
    encoding = "utf_8" if any("utf_8" in each.could_be_from_charset for each in matches) else best.encoding
    if encoding == "utf_16":  # Python would write it back in this machine's byte order.
        encoding = "utf_16_be" if data.startswith(codecs.BOM_UTF16_BE) else "utf_16_le"
    text = data.decode(encoding)
    if "\0" in text or (encoding == "gb18030" and _PRIVATE_USE.search(text)):
        return None
    return Decoded(text, encoding)


def decode_start(data: bytes, size: int) -> Decoded | None:
    """Of about the first `size` bytes, cut between two characters."""
    ends = range(size, size - 4, -1) if len(data) > size else [size]
    return next(filter(None, (decode_text(data[:end]) for end in ends)), None)


def well_formed(text: str) -> str:
    """JSON can carry half an emoji, and a file's name any bytes. UTF-8, and so the database, cannot."""
    return text.encode(errors="replace").decode()


def without_controls(text: str) -> str:
    """Text from a page or a model must not send escape codes to the terminal. Tabs and line feeds stay."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)
