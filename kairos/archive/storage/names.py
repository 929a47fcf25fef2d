"""Titles, categories and file names. Whatever a model or the owner writes, it stays one safe name."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from pathvalidate import sanitize_filename

from kairos.text.charsets import well_formed
from kairos.text.folding import fold
from kairos.text.patterns import regex

LONGEST_TITLE = 60
LONGEST_CATEGORY = 24
# Of the 255 bytes in a file name, the number and the suffix need some.
_TITLE_BYTES = 200
_NUMBERED = regex(r"([0-9]{4,7})-(.*)", re.DOTALL)
_WRAPPING = " .-【】[]《》「」“”‘’\"'。,!?"
_PADDING = regex(r"(?<=..)(?:相关)?(?:分类|类别|文件夹|截图|截屏|图片|相关|类)$|(?<=[a-z]{3})s$")


def storable(text: str) -> str:
    """Without NULs and lone surrogates, which file names and models' JSON can hold and SQLite cannot."""
    return well_formed(text).replace("\0", "")


def one_line(text: str, longest: int) -> str:
    spaced = "".join(" " if unicodedata.category(each) == "Cc" else each for each in storable(text))
    return " ".join(spaced.split())[:longest].strip()


def clean_title(text: str) -> str:
    """Without brackets round the whole of it, since a heading adds its own."""
    return re.sub(r"^《([^《》]*)》$", r"\1", one_line(text, LONGEST_TITLE))


def clean_category(name: str) -> str:
    """A folder name that is valid on every system, or nothing."""
    plain = one_line(unicodedata.normalize("NFKC", name), 200)
    joined = re.sub(r"\s*[/\\]+\s*", "-", plain)
    kept = re.sub(r'[<>:"|?*]', "", joined).strip(_WRAPPING)[:LONGEST_CATEGORY].strip(_WRAPPING)
    return str(sanitize_filename(kept)) if kept else ""


def same_category(name: str, known: Iterable[str]) -> str | None:
    """The known category that `name` is only another spelling of."""
    known = list(known)
    if name in known:
        return name
    wanted = _essence(name)
    # 账单票据 is 票据账单.
    swapped = wanted[2:] + wanted[:2] if len(wanted) == 4 and not re.search("[ -~]", wanted) else wanted
    return next((each for each in known if _essence(each) in (wanted, swapped)), None)


@lru_cache(4096)
def _essence(name: str) -> str:
    letters = "".join(each for each in fold(name) if each.isalnum() or each in "+#")
    return _PADDING.sub("", letters.replace("帐", "账").replace("纪录", "记录")) or name


def file_name(number: int, title: str, suffix: str) -> str:
    short = title.encode()[:_TITLE_BYTES].decode(errors="ignore")
    return str(sanitize_filename(f"{number:04d}-{short}{suffix}", replacement_text="_"))


def read_stem(stem: str) -> tuple[int | None, str]:
    """The number and the title in a file's name."""
    match = _NUMBERED.fullmatch(stem)
    return (int(match[1]), match[2]) if match else (None, stem)


def mentioned(text: str) -> tuple[int, ...]:
    """The items that a model's reply or a quotation names in the form `#9【分类】`."""
    return tuple(dict.fromkeys(map(int, re.findall(r"#(\d{1,15})【", text))))
