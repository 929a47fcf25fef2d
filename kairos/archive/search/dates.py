"""Spellings that find each other: `2026年3月15日`, `3月15号`, `2026-03-15`, `三月十五日`."""

from dataclasses import dataclass
from itertools import product

from kairos.text.patterns import regex
from kairos.when.numerals import number

_YEAR, _MONTH, _DAY = (
    r"(?P<year>(?:19|20)\d\d)",
    r"(?P<month>1[0-2]|0?[1-9])",
    r"(?P<day>3[01]|[12]\d|0?[1-9])",
)
_SPELLINGS = [
    regex(each)
    for each in (
        rf"(?:{_YEAR}年)?{_MONTH}月{_DAY}[日号]?",
        rf"{_YEAR}(?P<mark>[-/.]){_MONTH}(?P=mark){_DAY}",
        rf"(?=\d{{8}}$){_YEAR}{_MONTH}{_DAY}",
        rf"{_YEAR}(?:年(?=.*月)|[-/](?!.*月)){_MONTH}月?",
    )
]
_DIGITS = "〇一二三四五六七八九"
_IN_WORDS = regex(f"[{_DIGITS}零十]+(?=[年月日号])")


@dataclass(frozen=True)
class WrittenDate:
    """A year or a day that was left out is empty. Numbers have no leading zero."""

    year: str
    month: str
    day: str

    @property
    def forms(self) -> list[str]:
        """A text that `pattern` matches holds one of these."""
        months, days = ({each, each.zfill(2)} if each else {""} for each in (self.month, self.day))
        forms = [f"{self.year}{mark}{m}{mark}{d}" for mark, m, d in product("-/.", months, days)]
        if not self.day:
            return forms + [f"{self.year}年{month}月" for month in months]
        spelt = [*(f"{self.month}月{day}" for day in days), self._in_words]
        return forms + [each + end for each, end in product(spelt, "日号")]

    @property
    def pattern(self) -> str:
        """For a text without blanks, where digits of other figures may stand right beside a date."""
        year, month = self.year or r"(?:19|20)\d\d", f"0?{self.month}"
        if not self.day:
            return rf"{year}(?:年{month}月|[-/.]{month}[-/.](?=\d))"
        # Only a day of 1, 2 or 3 can be the start of another. A time may follow it.
        day = rf"(?:0{self.day}|{self.day}(?!\d(?!\d:)))" if int(self.day) < 4 else f"0?{self.day}"
        in_figures = "|".join(f"{year}{mark}{month}{mark}{day}" for mark in ("-", "/", r"\."))
        no_year = r"(?<!\d年)(?<!\d年0)" + "(?<!1)" * (int(self.month) < 3)
        # Official papers are signed 二〇二六年三月十五日.
        year_in_words = "".join(_DIGITS[int(each)] for each in self.year).replace("〇", "[〇零○o]")
        in_words = rf"(?:(?:{year}|{year_in_words})年|(?<![\d{_DIGITS}零○o]年)(?<!十)){self._in_words}"
        return rf"{in_figures}|(?:(?:{year}年|{no_year}){month}月0?{self.day}|{in_words})[日号]"

    @property
    def _in_words(self) -> str:
        parts = (divmod(int(each), 10) for each in (self.month, self.day))
        spelt = (("", "十", "二十", "三十")[tens] + _DIGITS[ones] * bool(ones) for tens, ones in parts)
        return "月".join(spelt)


def date_in(word: str) -> WrittenDate | None:
    """If all of a squeezed word is one."""
    word = _IN_WORDS.sub(lambda each: str(number(each[0])), word) if len(word) < 16 else word
    found = next(filter(None, (each.fullmatch(word) for each in _SPELLINGS)), None)
    if not found:
        return None
    return WrittenDate(
        *((found.groupdict().get(part) or "").lstrip("0") for part in ("year", "month", "day"))
    )
