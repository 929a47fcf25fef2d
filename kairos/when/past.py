"""The stretch of past time that a phrase names, such as 上周三, 上个月 or 3月5号."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta

from kairos.text.folding import fold
from kairos.text.patterns import regex
from kairos.when.days import add_months, monday_of

Days = tuple[date, date]
"""The first day, and the day after the last."""

_DIGITS = "零一二三四五六七八九"
_N = r"(?<![\d零一二两三四五六七八九十])(\d{1,3}|[一二两三四五六七八九十]{1,3})"
_YEAR = r"(?:(\d{4}年|今年|去年|前年)的?)?"
_WEEK = "(?:周|星期|礼拜)"
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = f"({'|'.join(_MONTHS)})"
_DAYS_BACK = {
    "大前天": 3,
    "前天": 2,
    "day before yesterday": 2,
    **dict.fromkeys(["昨天", "昨日", "昨晚", "yesterday", "last night"], 1),
    **dict.fromkeys(["今天", "今早", "today", "this morning"], 0),
}
_YEARS_BACK = {"今年": 0, "this year": 0, "去年": 1, "last year": 1, "前年": 2}


def span(text: str, now: datetime) -> tuple[datetime, datetime] | None:
    """The start and the end of the days that `text` names. A date with no year is its latest occurrence."""
    folded = fold(text)
    for pattern, read in _PHRASES:
        if match := pattern.search(folded):
            try:
                first, after = read(now.date(), *match.groups())
            except (ValueError, OverflowError):
                return None
            if not date(1971, 1, 1) <= first <= now.date():
                return None
            return datetime.combine(first, time(), now.tzinfo), datetime.combine(after, time(), now.tzinfo)
    return None


def without_date(text: str) -> str:
    """The folded text, less its date phrases."""
    text = fold(text)
    for pattern, _ in _PHRASES:
        text = pattern.sub(" ", text)
    return text


def _number(text: str) -> int:
    """Unlike `numerals.number`, it takes the 两三 of 两三天前 for two."""
    if text.isdigit():
        return int(text)
    tens, ten, units = text.replace("两", "二").rpartition("十")
    return (10 * _DIGITS.index(tens or "一") if ten else 0) + _DIGITS.index(units or "零")


def _days(first: date, count: int = 1) -> Days:
    return first, first + timedelta(count)


def _month(year: int, month: int) -> Days:
    """`month` may run below 1, into earlier years."""
    first = add_months(date(year, 1, 1), month - 1)
    return first, add_months(first, 1)


def _year(today: date, written: str) -> int:
    return today.year - _YEARS_BACK[written] if written in _YEARS_BACK else int(written.removesuffix("年"))


def _calendar(today: date, year: str | None, month: str, day: str | None) -> Days:
    number = _MONTHS.index(month) + 1 if month in _MONTHS else _number(month)
    # Eight years always hold a 29 February.
    for each in [_year(today, year)] if year else range(today.year, today.year - 9, -1):
        try:
            first = date(each, number, _number(day) if day else 1)
        except ValueError:
            continue
        if first <= today:
            return _days(first) if day else _month(each, number)
    raise ValueError("no such day has passed")


def _back(word: str | None) -> int:
    """How many weeks or months 上上, 上, 这 or 下 goes back."""
    word = word or ""
    return word.count("上") + word.count("last") - word.count("下") - word.count("next")


def _week(today: date, which: str | None, day: str | None) -> Days:
    monday = monday_of(today) - timedelta(weeks=_back(which))
    if day is None:
        return _days(monday, 7)
    weekday = 5 if day == "末" else 6 if day in "日天" else _number(day) - 1
    first = monday + timedelta(weekday)
    return _days(first - timedelta(7) if not which and first > today else first, 2 if day == "末" else 1)


def _english_weekday(today: date, which: str | None, name: str) -> Days:
    if which == "next":
        raise ValueError("in the future")
    back = (today.weekday() - _WEEKDAYS.index(name)) % 7
    return _days(today - timedelta(back or (7 if which == "last" else 0)))


def _relative_month(today: date, which: str, day: str | None = None) -> Days:
    first, after = _month(today.year, today.month - _back(which))
    return _days(first.replace(day=_number(day))) if day else (first, after)


def _ago(today: date, count: str, unit: str) -> Days:
    if unit in ("月", "month"):
        return _month(today.year, today.month - _number(count))
    if unit in ("天", "day"):
        return _days(today - timedelta(_number(count)))
    return _days(today - timedelta(7 * _number(count) + 3), 7)


def _recent(today: date, count: str | None, unit: str = "天") -> Days:
    days = (_number(count) if count else 7) * {"天": 1, "月": 30}.get(unit, 7)
    return _days(today - timedelta(days), days + 1)


def _whole_year(today: date, written: str) -> Days:
    return date(_year(today, written), 1, 1), date(_year(today, written) + 1, 1, 1)


_WHICH = "(上{1,3}|下{1,3}|这|本)个?"
_READERS: dict[str, Callable[..., Days]] = {
    r"(?<!\d)(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)": _calendar,
    rf"{_WHICH}月(?:的?{_N}[日号])?": _relative_month,
    rf"{_YEAR}{_N}月份?(?:{_N}[日号]?)?": _calendar,
    rf"\b{_MONTH} (\d\d?)(?:st|nd|rd|th)?\b(?:,? ?(\d{{4}}))?": lambda t, m, d, y: _calendar(t, y, m, d),
    rf"\b(\d\d?)(?:st|nd|rd|th)? (?:of )?{_MONTH}\b(?:,? ?(\d{{4}}))?": lambda t, d, m, y: _calendar(
        t, y, m, d
    ),
    rf"\b(?:in |(?=\w+,? \d{{4}})){_MONTH}\b(?:,? (\d{{4}}))?": lambda t, m, y: _calendar(t, y, m, None),
    rf"{_N}个?(天|周|星期|礼拜|月)[以之]?前": _ago,
    r"\b(\d{1,3}) (day|week|month)s? ago": _ago,
    rf"(?:最近|过去|前|这){_N}个?(天|周|星期|月)": _recent,
    "(?:最近|前|这)几天|the other day": lambda today: _recent(today, None),
    rf"(?<![早晚马]){_WHICH}{_WEEK}的?(?:{_WEEK})?([一二三四五六日天末1-7])?": _week,
    rf"(?<![每下])(){_WEEK}([一二三四五六日天末1-7])": _week,
    rf"\b(?:(last|next) )?({'|'.join(_WEEKDAYS)})\b": _english_weekday,
    r"\b(last|this) week(end)?\b": lambda today, which, end: _week(today, which, end and "末"),
    r"\b(last|this) month\b": _relative_month,
    f"({'|'.join(_DAYS_BACK)})": lambda today, word: _days(today - timedelta(_DAYS_BACK[word])),
    rf"((?<!\d)\d{{4}}年|{'|'.join(_YEARS_BACK)})": _whole_year,
}
_PHRASES = [(regex(pattern), read) for pattern, read in _READERS.items()]
