"""Times of day and lengths of time."""

import re
from dataclasses import dataclass

from kairos.errors import Refusal
from kairos.when.numerals import COUNT, SMALL, number

HOUR = 3600
DAY = 24 * HOUR

# For each part of the day: the hour that it stands for alone, and the hours that it can hold.
_PERIODS = {
    "凌晨|临晨": (None, range(0, 8)),
    "清晨|清早|一大早|一早|早上|早晨|早间|朝早|早": (8, range(0, 12)),
    "上午|上半天|am": (9, range(1, 13)),
    "中午|正午|晌午": (12, range(10, 16)),
    "下午|午后|下半天|下晌|pm": (15, range(12, 24)),
    "傍晚|黄昏": (18, range(15, 22)),
    "晚上|晚间|晚": (20, range(17, 29)),
    "夜里|夜间|夜晚|深夜|夜": (22, range(18, 30)),
    "半夜|午夜": (24, range(21, 30)),
}
_BY_NAME = {name: hours for names, hours in _PERIODS.items() for name in names.split("|")}
PERIOD = "|".join(name for name in _BY_NAME if len(name) > 1 and not name.isascii())

_MINUTES = rf"半|[一两二三123]刻钟?|过?{SMALL} ?分钟?(?:{SMALL}秒)?"
# With no 分, a number that counts something (8点两片药, 3点20人) is not the minutes.
_BARE_MINUTES = (
    "(?:[0-9]{2}|[二三四五]?十[一二三四五六七八九]?+|零[一二三四五六七八九])(?![0-9个人位件号楼片块元次])"
)
# 晚上8.30 is a time, where 8.30 alone is a date or a price.
_DOT = r"(?:(?<=[上午晨早晚][0-9])|(?<=[上午晨早晚][0-9]{2}))\.(?=[0-5][05](?![元块个小%]))"
CLOCK = (
    rf"(?:差(?P<short>{SMALL}分钟?|一刻))?(?P<hour>{SMALL}) ?"
    rf"(?:(?::|{_DOT})(?P<digits>[0-9]{{2}}(?::[0-9]{{2}})?)(?![0-9])(?:\.[0-9]+)?分?"
    rf"|(?:点钟?|时(?![间候]))(?:差(?P<less>{SMALL}分钟?|一刻)|(?P<more> ?(?:{_MINUTES})|{_BARE_MINUTES}))?"
    r"|(?=[ap]m))(?:整(?![理改合个]))?(?: ?(?P<half>[ap]m)(?![a-z]))?"
)

UNNAMED_CLOCK = re.sub(r"\(\?P<\w+>", "(?:", CLOCK)
"""With no named groups, so that one pattern can hold it twice."""

_SECONDS = {
    "小时|钟头|(?<=[个半])钟|hours?|hrs?|h": HOUR,
    "刻钟": 900,
    "分钟|分|minutes?|mins?|m": 60,
    "秒钟|秒|s": 1,
}
_DAYS = {"天|日|d": 1, "星期|礼拜|周": 7}
_MONTHS = {"年": 12, "(?<=[个半])月": 1}
_UNIT = "|".join([*_SECONDS, *_DAYS, *_MONTHS])
_AMOUNT = rf"([0-9]{{1,4}}\.[0-9]{{1,2}}|{COUNT}|半) ?个?(半?)个?({_UNIT})(?![a-z])(半(?![个小分天]))?"
_UNCAPTURED = re.sub(r"[(](?![?])", "(?:", _AMOUNT)
LENGTH = f"{_UNCAPTURED}(?:[零又 ]?{_UNCAPTURED}){{0,3}}"


@dataclass(frozen=True)
class Clock:
    seconds: int
    """After the day's start. A night runs on past the day's end."""
    open: bool = False
    """Whether it may as well be twelve hours later: 3点, but not 下午3点, 15点 or 03:00."""


@dataclass(frozen=True)
class Length:
    months: int = 0
    days: int = 0
    seconds: int = 0


def usual_clock(period: str) -> Clock:
    if (hour := _BY_NAME[period][0]) is None:
        raise Refusal(f"{period}几点？")
    return Clock(hour * HOUR)


def read_clock(match: re.Match[str], period: str) -> Clock:
    """`match` is of `CLOCK`."""
    hour = number(match["hour"])
    minute, _, second = (match["digits"] or "0").partition(":")
    past = int(minute) * 60 + int(second or 0) + _minutes(match["more"])
    if hour > 24 or past >= HOUR or int(second or 0) > 59:
        raise Refusal(f"没有“{match[0]}”这个时间。")
    past -= _minutes(match["short"] or match["less"])
    if match["half"] == "am":
        return Clock(hour % 12 * HOUR + past)
    if not (period := match["half"] or period):
        return Clock(hour * HOUR + past, open=1 <= hour <= 12 and match["hour"][0] != "0")
    readings = (hour, hour + 12, hour + 24, *([0] if hour in (12, 24) and period == "凌晨" else []))
    if not (fitting := [each for each in readings if each in _BY_NAME[period][1]]):
        raise Refusal(f"“{period}{match[0]}”是几点？请用 24 小时制再说一次。")
    return Clock(fitting[0] * HOUR + past)


def _minutes(text: str | None) -> int:
    """In seconds."""
    if not text:
        return 0
    if "半" in text:
        return 1800
    minutes, *seconds = map(number, re.findall(SMALL, text))
    return minutes * (900 if "刻" in text else 60) + sum(seconds)


def read_length(text: str) -> Length:
    """`text` matches `LENGTH`."""
    months = days = seconds = 0.0
    for written, half, unit, half_after in re.findall(_AMOUNT, text):
        if re.search("[一二两三四五六七八九]{2}", written):
            raise Refusal(f"“{text}”是多久？请说一个确切的数。")
        count = 0.5 if written == "半" else float(written) if written.isascii() else number(written)
        count += 0.5 if half or half_after else 0
        months += count * {"年": 12, "月": 1}.get(unit, 0)
        days += count * _size(unit, _DAYS)
        seconds += count * _size(unit, _SECONDS)
    return Length(int(months), int(days + months % 1 * 30), round(seconds + days % 1 * DAY))


def _size(unit: str, sizes: dict[str, int]) -> int:
    return next((size for names, size in sizes.items() if re.fullmatch(f"个?(?:{names})", f"个{unit}")), 0)
