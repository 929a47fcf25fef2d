"""The text of a bill, in rows as on the page, and how a value is found by its label."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache

from kairos.bills.money import CURRENCY_MARK, FIGURE, decimal
from kairos.text.folding import fold
from kairos.text.patterns import regex

LONGEST_NAME = 60
_BETWEEN_CHINESE = regex(r"\[[^\]]*\]|\(\?<[!=][^)]*\)|(?P<gap>[一-鿿](?=[一-鿿]))")
_SPLIT_DECIMALS = regex(r"(?<=\d)(?:\. | \.|,)(?=\d\d(?![\d.:]))")
_DOTTED_THOUSANDS = regex(r"(?<=\d)\.(?=\d{3}(?:\.\d{3})?,\d\d(?!\d))")
_UNIT = r"(?:\([^()\n\d]{1,12}\)|人民币|港币|(?:eur|usd|gbp|chf|jpy)(?= ?[:€$£¥]))"
_SAVING = rf"\(?[共已]?(?:减|省|节省|优惠|含运费|含税) ?¥?{FIGURE}元?\)?"
_NOT_MONEY = r"(?! ?(?:%|公里|km))(?:(?<=\.\d\d)|(?! ?(?:[件个笔项份张单次人点分折年月日号:/]|items?|-\d)))"
AMOUNT = (
    rf"(?P<sign>-)? ?(?P<mark>{CURRENCY_MARK}|[y羊半](?=\d))? ?(?P<minus>-)?(?P<figure>{FIGURE}){_NOT_MONEY}"
)
"""OCR takes ¥ for Y, 羊 or 半."""
_TO_AMOUNT = rf"(?:[ :)]|{_UNIT}|{_SAVING})*"


@cache
def loose(pattern: str) -> re.Pattern[str]:
    """Labels are spaced out to fill their boxes, so a space may stand between any two Chinese characters."""
    spaced = _BETWEEN_CHINESE.sub(lambda each: each[0] + " ?" if each["gap"] else each[0], pattern)
    return re.compile(spaced, re.MULTILINE)


def signed(match: re.Match[str]) -> Decimal:
    """Of a match that includes `AMOUNT`."""
    return decimal((match["sign"] or match["minus"] or "") + match["figure"])


class BillText:
    """Patterns are matched against the folded text. Names are returned as they are printed."""

    def __init__(self, text: str) -> None:
        rows = (" ".join(row.split()) for row in text.replace("−", "-").splitlines())
        self.printed = _SPLIT_DECIMALS.sub(".", _DOTTED_THOUSANDS.sub("", "\n".join(filter(None, rows))))
        self.folded = "".join(folded if len(folded := fold(each)) == 1 else each for each in self.printed)
        self.rows = self.folded.split("\n")

    def has(self, pattern: str) -> bool:
        return bool(loose(pattern).search(self.folded))

    def count(self, cues: str) -> int:
        """How many of these patterns, which are separated by spaces, occur."""
        return sum(map(self.has, cues.split()))

    def matches(self, pattern: str) -> Iterator[re.Match[str]]:
        return loose(pattern).finditer(self.folded)

    def values(self, pattern: str) -> list[str]:
        """What the pattern's group `value` matches each time, as printed."""
        return [self.printed[slice(*each.span("value"))].strip() for each in self.matches(pattern)]

    def value(self, pattern: str) -> str | None:
        return next(filter(None, self.values(pattern)), None)

    def name_after(self, label: str) -> str | None:
        return as_name(self.value(rf"(?:{label})[ :]+(?P<value>[^\s:]+(?: [a-z&.]+)*)(?![^\s:]*:)"))

    def amounts_after(self, label: str) -> list[Decimal]:
        return [signed(each) for each in self.matches(f"(?:{label}){_TO_AMOUNT}{AMOUNT}")]

    def amounts_near(self, label: str) -> list[Decimal]:
        """In a tilted photo, a value lands in the row above or below its label."""
        below = rf"(?:{label}){_TO_AMOUNT}\n{AMOUNT}元?$"
        above = rf"^{AMOUNT}元?\n[^\n\d]{{0,4}}(?:{label}){_TO_AMOUNT}$"
        return [signed(each) for pattern in (below, above) for each in self.matches(pattern)]

    def first_amount(self, *labels: str) -> Decimal | None:
        """That of the first label which has one. Zero is what is left to pay, not what was paid."""
        for label in labels:
            if found := list(filter(None, self.amounts_after(label) or self.amounts_near(label))):
                return found[0]
        return None

    def marked_amounts(self) -> list[Decimal]:
        """Those with a currency mark."""
        return [signed(each) for each in self.matches(AMOUNT) if each["mark"]]

    def prices(self) -> list[Decimal]:
        """Those with a currency mark or two decimals."""
        return [signed(each) for each in self.matches(AMOUNT) if is_price(each)]


def is_price(match: re.Match[str]) -> bool:
    return bool(match["mark"]) or match["figure"][-3:-2] == "."


def as_name(text: str | None) -> str | None:
    name = "".join(filter(str.isprintable, text or "")).strip(" :：>〉›,，。")[:LONGEST_NAME]
    return name if sum(map(str.isalpha, name)) >= 2 or re.fullmatch(r"7-?11", name) else None
