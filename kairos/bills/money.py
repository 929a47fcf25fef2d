"""Amounts as they are printed: in figures, and in the capital numerals (大写) of invoices."""

import re
from decimal import Decimal

from kairos.text.patterns import regex

CENT = Decimal("0.01")
YUAN = "CNY"
FIGURE = r"(?<![\d.])(?:\d{1,3}(?:,\d{3}){1,3}|\d{1,10})(?:\.\d{1,2})?(?!\d|\.\d)"
CURRENCIES = {
    YUAN: "人民币|rmb",
    "HKD": r"港币|港元|hk\$",
    "TWD": r"新台币|台币|nt\$|统一编号|电子发票证明联",
    "MOP": "澳门元|澳门币",
    "SGD": r"新加坡元|新币|(?<![a-z])s\$|singapore",
    "MYR": r"林吉特|马币|\brm(?= ?\d)|\(rm\)",
    "EUR": "欧元|€|euros?\\b",
    "GBP": "英镑|£",
    "JPY": "日元|日币|円|领収|税込|[ぁ-ん]{2}|[ァ-ヶ]{3}",
    "KRW": "韩元|韩币|₩|원",
    "THB": "泰铢|฿",
    "AUD": "澳元|澳币",
    "CAD": "加元|加币",
    "CHF": "瑞士法郎",
    "USD": r"美元|美金|us\$",
}
"""Each one's name, and then its other signs in a folded text."""
CURRENCY_MARK = rf"(?:(?:hk|nt|us|s)?\$|[¥€£₩฿]|rmb|rm|{'|'.join(CURRENCIES).lower()})"

_DIGITS = "零壹贰叁肆伍陆柒捌玖"
_DIGIT = f"[{_DIGITS[1:]}]"
_GROUP = f"(?:{_DIGIT}仟)?(?:零?{_DIGIT}佰)?(?:零?{_DIGIT}?拾)?(?:零?{_DIGIT})?"
_CAPITALS = regex(
    f"(?:(?:(?P<亿>{_GROUP})亿)?(?:(?!万)(?P<万>零?{_GROUP})万)?(?P<元>零?{_GROUP})元)?"
    f"(?:零?(?P<角>[{_DIGITS}])角)?(?:零?(?P<分>[{_DIGITS}])分)?"
)
_WORTH = {"亿": Decimal(10**8), "万": Decimal(10**4), "元": Decimal(1), "角": Decimal("0.1"), "分": CENT}
_UNITS = {"拾": 10, "佰": 100, "仟": 1000}
_VARIANTS = str.maketrans("圆参弍任什伯", "元叁贰仟仟佰")
"""Other spellings, and what OCR makes of 仟 and 佰."""
_CAPITAL_RUN = regex(f"[{_DIGITS}拾佰仟万][{_DIGITS}拾佰仟万亿元角分]*")


def decimal(figure: str) -> Decimal:
    """Of what `FIGURE` matched, with or without a sign."""
    return Decimal(figure.replace(",", "")).quantize(CENT) + 0  # Adding 0 turns -0.00 into 0.00.


def parse_amount(text: str) -> Decimal | None:
    """A field that holds one amount and nothing else."""
    match = re.fullmatch(rf"(-?)[¥￥]?(-?)({FIGURE})[元块]?", "".join(text.split()))
    return decimal((match[1] or match[2]) + match[3]) if match else None


def currency_in(folded: str) -> re.Match[str] | None:
    """The first of the currencies that is named. The match's `lastgroup` is its code."""
    patterns = (
        f"(?P<{code}>{signs}|(?<![a-z]){code.lower()}(?![a-z]))" for code, signs in CURRENCIES.items()
    )
    return next(filter(None, (re.search(each, folded) for each in patterns)), None)


def capitals_in(text: str) -> list[Decimal]:
    """Each different amount that is spelt in well-formed capital numerals."""
    runs = _CAPITAL_RUN.findall(text.replace(" ", "").translate(_VARIANTS))
    matches = filter(None, map(_CAPITALS.fullmatch, runs))
    amounts = (
        sum((_group_value(match[unit] or "") * worth for unit, worth in _WORTH.items()), Decimal("0.00"))
        for match in matches
    )
    return list(dict.fromkeys(filter(None, amounts)))


def _group_value(group: str) -> int:
    total = digit = 0
    for character in group:
        if character in _UNITS:
            total, digit = total + (digit or 1) * _UNITS[character], 0
        else:
            digit = _DIGITS.index(character)
    return total + digit


def shown(amount: Decimal, currency: str | None) -> str:
    sign, figure = "-" * (amount < 0), f"{abs(amount):,.2f}"
    if currency == YUAN:
        return f"{sign}¥{figure}"
    return f"{sign}{figure} {CURRENCIES.get(currency or '', '').partition('|')[0]}".strip()
