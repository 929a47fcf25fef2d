"""The coming time that a phrase names. A past, unclear or impossible one raises a `Refusal` that asks."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from kairos.db.fulltext import fold
from kairos.errors import Refusal
from kairos.when import grammar
from kairos.when.clocks import DAY, LENGTH, read_length
from kairos.when.parts import Parts
from kairos.when.repeats import Cron, Repeat
from kairos.when.resolving import resolve

LONGEST_TEXT = 1000

_FIELD = "[-0-9*?/,]+"
_CRON = re.compile(
    rf"(?:cron[ :]*)?[`\"']?((?:{_FIELD} ){{2}}(?:{_FIELD}|l)"
    "(?: (?:[-0-9*?/,]|[a-z]{3})+){2})[`\"']?(?: |$)"
)
_BEFORE = re.compile("(?:从|在|于|到了?|大约|大概|截止到?|推迟到|改到|改成)? ?$")
_AFTER = re.compile(
    "(?: ?(?:左右|前后|的时候|[之以]前|前(?![台面端往任])|准时"
    "|开始(?=$|[ ,提])|起(?=$|[ ,提])|各?一次|截止(?=$|[ ,]))){0,3}"
)
# Words beside a phrase that change its meaning in a way that the grammar does not know.
_QUALIFIED_BEFORE = re.compile(
    r"(?:每[个逢隔]?|除了|[隔闰第几]|季度的?|[一-鿿]{2}时间|utc|gmt|[上中下]旬的?) ?$"
)
_QUALIFIED_AFTER = re.compile(
    r"[ ,(]*(?:每[天日周月年隔个小半0-9]|除了|或|还是|直到|持续|连续|共[0-9一两三四五六七八九十]|[上中下]旬|utc|gmt"
    r"|[^ ]{2,4}除外|[到至~和、-] ?(?:[0-9]|[下本这]个?[周月]|[明后]天|周|星期|月底)"
    r"|提前[0-9一两三半])"
    r"|[0-9一二三四五六七八九十]+(?:$|[点:分])|[.:][0-9]|[点:]|[多几](?:$|[ 分点])"
)
_VAGUELY_AFTER = re.compile("[以之过]后|后(?![台端门勤厨])|期间|假期")


@dataclass(frozen=True)
class Reading:
    at: datetime
    """The time, or a repeat's first."""
    timed: bool
    """False when no clock time was named. `at` then has the usual hour, which today may be over."""
    repeat: Repeat | None
    before: str
    after: str
    """The text on either side of the phrase, as written."""


def read(text: str, now: datetime) -> Reading | None:
    """The phrase that `text` starts with, else its fullest one. None if it has none."""
    if len(text) > LONGEST_TEXT:
        raise Refusal(f"太长了（{len(text)} 字，上限 {LONGEST_TEXT} 字）。")
    text = " ".join(text.split())
    folded = _folded(text)
    if cron := _CRON.match(folded):
        return replace(_read_cron(cron[1], now), after=text[cron.end() :])
    if not (found := list(grammar.phrases(folded))):
        return None
    phrase = max(found, key=lambda each: (each.start == 0 and len(each.steps) > 1, each.end - each.start))
    if found[0].start == 0 and folded[found[0].end : found[0].end + 1] in " ,提叫":
        phrase = found[0]
    parts = Parts(now.date())
    try:
        for reader, match in phrase.steps:
            reader(parts, match)
        _check_neighbours(folded, phrase, found, parts)
        moment, repeat = resolve(parts, now)
        at = datetime.fromtimestamp(moment, now.tzinfo)
    except (ValueError, OverflowError):
        raise Refusal(f"没有“{text[phrase.start : phrase.end]}”这个日子，请再看一下日期。") from None
    before, after = _BEFORE.search(folded, 0, phrase.start), _AFTER.match(folded, phrase.end)
    assert before and after
    timed = bool(parts.clocks or parts.interval or parts.ahead)
    return Reading(at, timed, repeat, text[: before.start()], text[after.end() :])


def length_of(text: str) -> timedelta | None:
    """For a text that is nothing but a length of time, such as 一个半小时."""
    if len(text) > LONGEST_TEXT or not re.fullmatch(LENGTH, folded := _folded(text.strip())):
        return None
    length = read_length(folded)
    return timedelta(seconds=(length.months * 30 + length.days) * DAY + length.seconds)


def day_name(day: date, today: date) -> str:
    year = f"{day.year}年" if day.year != today.year else ""
    return f"{year}{day.month}月{day.day}日 周{'一二三四五六日'[day.weekday()]}"


def _folded(text: str) -> str:
    """Of the same length, so that a position in it is one in `text`."""
    folds = (fold(each).replace("–", "-").replace("—", "-") for each in text)
    return "".join(new if len(new) == 1 else old for old, new in zip(text, folds, strict=True))


def _read_cron(expression: str, now: datetime) -> Reading:
    cron = Cron(expression)
    try:
        moment = cron.after(now.timestamp(), now.tzinfo)
    except ValueError:
        raise Refusal(f"cron 表达式“{expression}”有误，五项依次是：分 时 日 月 星期。") from None
    if moment is None:
        raise Refusal(f"cron 表达式“{expression}”永远不会到。")
    return Reading(datetime.fromtimestamp(moment, now.tzinfo), True, cron, "", "")


def _check_neighbours(text: str, phrase: grammar.Phrase, found: list[grammar.Phrase], parts: Parts) -> None:
    """Half of a time must not pass for the whole."""
    words = f" {text} "
    apart = any(
        each is not phrase
        and words[each.start] in " ,"
        and words[each.end + 1] in " ,"
        and each.end < len(text)
        for each in found
    )
    repeats = any(each is not phrase and text[each.start] == "每" and each.end == len(text) for each in found)
    if (
        apart
        or repeats
        or _QUALIFIED_BEFORE.search(text, 0, phrase.start)
        or _QUALIFIED_AFTER.match(text, phrase.end)
        or (not parts.clocks and _VAGUELY_AFTER.match(text, phrase.end))
    ):
        understood = text[phrase.start : phrase.end]
        raise Refusal(f"只看懂了“{understood}”，拿不准整个时间。请把它连在一起说，例如：每周五下午3点。")
