"""Days and clock times as notices and tickets print them. `kairos.when` reads each relative one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from kairos.errors import Refusal
from kairos.facts.cues import cue
from kairos.text.patterns import regex
from kairos.when import past
from kairos.when.clocks import CLOCK, DAY, HOUR, PERIOD, read_clock
from kairos.when.days import WEEKDAY_NUMERALS
from kairos.when.future import fields_of_whole
from kairos.when.grammar import WEEK
from kairos.when.numerals import SMALL, number
from kairos.when.resolving import span

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAME = f"(?P<m>{'|'.join(_MONTHS)})(?:[a-z]{{0,6}}(?<=[yhlter]))?(?![a-z])"
_WEEKDAY = rf"(?:[ ,]?\(? ?(?:[本这下]?{WEEK}(?P<weekday>[一二三四五六日天])|[今明后]天)(?: ?\))?)?"
_WRITTEN = [
    regex(f"(?<![0-9a-z.])(?:{each}){_WEEKDAY}")
    for each in (
        r"(?P<y>(?:19|20)\d\d) ?[-/.年] ?(?P<m>\d\d?) ?[-/.月] ?(?P<d>[0-3]?\d)(?: ?[日号]|(?!\d)|(?=\d\d:))",
        r"(?P<d>\d\d?) (?P<m>\d\d?)月 (?P<y>20\d\d)",
        rf"(?P<d>\d\d?) ?(?:\d\d?月/)?{_NAME}(?:,? ?(?P<y>20\d\d|\d\d(?![\d:])))?",
        rf"(?:(?P<y>今年|明年|\d\d年) ?)?(?P<m>{SMALL}|元) ?月 ?(?P<d>{SMALL})(?: ?[日号]|(?![点时:个次元]))",
        rf"{_NAME}\.? ?(?P<d>\d\d?)(?![\d:])(?:st|nd|rd|th)?(?:,? (?P<y>20\d\d))?",
        # 3-5 and 12.5 are dates only with a word of time beside them.
        rf"(?<![-/])(?<!\d:)(?P<m>[01]?\d)[-/.](?P<d>[0-3]?\d)"
        rf"(?:[日号]|(?= ?\(?{WEEK}| \d\d?:| ?(?:{PERIOD}|之?前|截止|到期)))",
        r"(?<![-/])(?<!\d:)(?P<m>0\d|1[0-2])[-/](?P<d>[0-3]\d)(?![-/\d a-z%个分天周岁元人])",
    )
]
_RELATIVE = regex(
    f"大?后天|[今明昨][天日]|[今明昨](?=[早晚])|(?<![每下上])(?:[本这]|[下上]{{1,2}})?个?{WEEK}[一二三四五六日天](?![次至到])"
    f"|(?:[本这]|下)个?月(?:{SMALL}[日号]|底)|(?:(?:今年|明年|20\\d\\d年)?{SMALL}|(?<![个每]))月底"
    f"|(?<![\\d每]){SMALL}天[内后]"
    f"|(?<![\\d第a-z月-])\\d\\d?(?:日(?![内均元])|号(?=之?前|{PERIOD}|[早晚去到交还]|\\(?{WEEK}|\\d\\d?[点:]))"
)
A_CLOCK = regex(rf"(?:(?P<period>{PERIOD}|[早晚]) ?|(?<![\d.第])(?<!\d:)){CLOCK}")
_SIGNED = regex(r"(?m)^[^\s\d:]{0,16} ?(20\d\d年\d\d?月\d\d?日)$")

Found = tuple[int, int, str]
"""A start, an end, and what stands between them in ISO form."""


def days_in(text: str, arrived: date) -> list[Found]:
    """In a folded text. A relative day counts from the time stamp above it, or from the day of signing."""
    stamps = {each.span(): _stamped(each["day"], arrived) for each in cue("stamp").finditer(text)}
    known = {place: day for place, day in stamps.items() if day}
    signed = next((_stamped(each[1], arrived) for each in _SIGNED.finditer(text)), None)

    def today_at(position: int) -> date:
        return next(
            (day for (start, _), day in reversed(known.items()) if start <= position), signed or arrived
        )

    found: list[Found] = []
    for pattern in (*_WRITTEN, _RELATIVE):
        for match in pattern.finditer(text):
            start, end = match.span()
            today = today_at(start)
            with suppress(Refusal, ValueError, OverflowError):
                if any(start <= at[0] < end or at[0] <= start < at[1] for at in known):
                    day = today
                elif pattern is not _RELATIVE:
                    day = _written(match, today)
                else:  # In 5日至7日 and 1月5日…7日, the month is the one just named.
                    earlier = [date.fromisoformat(each[2]) for each in sorted(found) if each[1] <= start]
                    day = _relative(
                        match[0], earlier[-1] if earlier and re.fullmatch(r"\d+.", match[0]) else today
                    )
                found.append((start, end, day.isoformat()))
        for start, end, _ in found:
            text = text[:start] + "\0" * (end - start) + text[end:]
    return _without_repeats(sorted(found), text, is_stamped=bool(known or signed))


def clocks_in(text: str) -> Iterator[Found]:
    """In a folded text whose days are blanked."""
    for match in A_CLOCK.finditer(text):
        before = text[max(0, match.start() - 14) : match.start()]
        # 早一点 and 两点建议 are no times.
        if not (match["period"] or match["more"] or match["hour"].isascii() or before.endswith("\0")):
            continue
        with suppress(Refusal):
            clock = read_clock(match, match["period"] or "") if match[0] not in ("早一点", "晚一点") else None
            if clock:
                is_small = clock.seconds < 7 * HOUR and not match["digits"]
                is_late = clock.open and (is_small or re.search("[下中]午|晚", before))
                noon = 11 * HOUR if "晚" not in before else 12 * HOUR  # 中午11点 is before it.
                seconds = min(clock.seconds + 12 * HOUR * bool(is_late and clock.seconds < noon), DAY - 1)
                yield *match.span(), f"{seconds // HOUR:02}:{seconds % HOUR // 60:02}"


def _stamped(words: str, arrived: date) -> date | None:
    """None for a day to come, which is no stamp. With no year, it is one of the last months."""
    if not words:
        return arrived
    with suppress(ValueError):
        written = next(filter(None, (each.match(f"{words} 0:") for each in _WRITTEN)), None)
        named = None if written else past.span(words, datetime.combine(arrived, time()))
        day = _written(written, arrived) if written else named[0].date() if named else None
        return day if day and day <= arrived else None
    return None


def _written(match: re.Match[str], today: date) -> date:
    """With no year: the nearest such day that has the weekday which is named, and rather one to come."""
    month = _MONTHS.index(match["m"]) + 1 if match["m"] in _MONTHS else number(match["m"].replace("元", "一"))
    if written := (match.groupdict().get("y") or "").rstrip("年"):
        year = today.year + "今明".index(written) if written in "今明" else int(written)
        return date(year + 2000 * (year < 100), month, number(match["d"]))
    days = []
    for year in range(today.year - 1, today.year + 2):
        with suppress(ValueError):
            days.append(date(year, month, number(match["d"])))
    weekday = (match["weekday"] or "").replace("天", "日")

    def distance(day: date) -> float:
        ahead = (day - today).days
        return max(ahead, -1.5 * ahead) + 400 * (weekday not in ("", WEEKDAY_NUMERALS[day.weekday()]))

    return min(days, key=distance)


def _relative(words: str, today: date) -> date:
    now = datetime.combine(today, time())
    if not (parts := fields_of_whole(words + "天" * (len(words) == 1), now)):
        raise ValueError(words)
    # Unlike a reminder, 周五 in a notice of that Friday is the day itself.
    day = span(parts, now)[0]
    return today if day == today + timedelta(7) and re.match(WEEK, words) else day


def _without_repeats(days: list[Found], blanked: str, *, is_stamped: bool) -> list[Found]:
    """下周五（1月8日） is one day. Kairos may have added the brackets, knowing nothing of a stamp."""
    kept: list[Found] = []
    for start, end, day in days:
        if kept and re.fullmatch(r"[早晚]? ?\(", blanked[kept[-1][1] : start]):
            first, _, said = kept.pop()
            start, end = first, end + blanked.startswith(")", end)
            is_near = abs(date.fromisoformat(said) - date.fromisoformat(day)).days < 15
            day = said if is_stamped and is_near else day
        kept.append((start, end, day))
    return kept
