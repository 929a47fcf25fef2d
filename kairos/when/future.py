"""The coming time that a phrase names. A past, unclear or impossible one raises a `Refusal` that asks."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from kairos.db.fulltext import fold
from kairos.errors import Refusal
from kairos.when import grammar
from kairos.when.clocks import CLOCK, DAY, LENGTH, PERIOD, read_length
from kairos.when.numerals import NUMERAL
from kairos.when.parts import PhraseFields, festival, term
from kairos.when.repeats import Cron, Repeat
from kairos.when.resolving import resolve

LONGEST_TEXT = 1000

_FIELD = "[-0-9*?/,]+"
_CRON = re.compile(
    rf"(?:cron[ :]*)?[`\"']?((?:{_FIELD} ){{2}}(?:{_FIELD}|l)"
    "(?: (?:[-0-9*?/,]|[a-z]{3})+){2})[`\"']?(?: |$)"
)
_BEFORE = re.compile("(?:(?:^|(?<=[ ,我]))(?:从|在|于|到了?|大约|大概|截止到?|推迟到|改到|改成) ?)?$")
_AFTER = re.compile(
    "(?: ?(?:左右|前后|的时候|[之以]前|前(?![台面端往任])|准时"
    "|开始(?=$|[ ,提])|起(?=$|[ ,提])|各?一次|截止(?=$|[ ,]))){0,3}"
)
_ENGLISH_DAY = "(?:tomorrow|tonight|[a-z]+day|(?:next|every) [a-z]+)"
# Words beside a phrase that change its meaning in a way that the grammar does not know.
_QUALIFIED_BEFORE = re.compile(
    "(?:每[个逢隔]?|除了|[隔闰第几]|季度的?|[上中下]旬的?|[节假][前后]的?|utc|gmt"
    f"|{_ENGLISH_DAY}(?: at)?"
    "|(?:[国洲洋]|当地|美[东西]|[北东]京|纽约|伦敦|巴黎|柏林|悉尼|日本|洛杉矶|旧金山)时间) ?$"
)
_QUALIFIED_AFTER = re.compile(
    "[ ,(]*(?:除了|直到|[^ ]{2,4}除外|[上中下]旬|utc|gmt|(?:持续|连续|共|提前)[0-9一两三四五六七八九十半])"
    "|[0-9一二三四五六七八九十]+(?:$|[点:分])|[.:][0-9]|点(?![外餐菜名])|[多几](?:$|[ 分点])"
    f"| (?:on )?{_ENGLISH_DAY}"
)
_JOINING = re.compile(" ?(?:[到至~和、或-]|或者|还是|开始|起|[以之]?[前后]的?)?,? ?")
_VAGUELY_AFTER = re.compile(f"[以之过]后|后(?![台端门勤厨])|期间|假期|[ 早晚]*(?:{NUMERAL}|[.])+(?:$|[ ,提])")


@dataclass(frozen=True)
class ParsedTime:
    at: datetime
    """The time, or a repeat's first."""
    timed: bool
    """False when no clock time was named. `at` then has the usual hour, which today may be over."""
    repeat: Repeat | None
    before: str
    after: str
    """The text on either side of the phrase, as written."""


def read(text: str, now: datetime) -> ParsedTime | None:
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
    parts = PhraseFields(now)
    try:
        for reader, match in phrase.steps:
            reader(parts, match)
        _check_neighbours(folded, phrase, found, timed=bool(parts.clocks))
        moment, repeat = resolve(parts, now)
        at = datetime.fromtimestamp(moment, now.tzinfo)
    except (ValueError, OverflowError):
        raise Refusal(f"没有“{text[phrase.start : phrase.end]}”这个日子，请再看一下日期。") from None
    before, after = _BEFORE.search(folded, 0, phrase.start), _AFTER.match(folded, phrase.end)
    assert before and after
    timed = bool(parts.clocks or parts.interval or parts.ahead)
    return ParsedTime(at, timed, repeat, text[: before.start()], text[after.end() :])


def split(text: str) -> tuple[str, str]:
    """The time phrase that `text` starts with, which may be empty, and the rest."""
    text = " ".join(text.split())
    folded = _folded(text[:LONGEST_TEXT])
    if cron := _CRON.match(folded):
        return text[: cron.end()], text[cron.end() :]
    found = list(grammar.phrases(folded))
    if not found or not _BEFORE.fullmatch(folded, 0, found[0].start) or folded.startswith("的", found[0].end):
        return "", text
    _check_neighbours(folded, found[0], found, timed=True)
    return text[found[0].start : found[0].end], text[found[0].end :]


def length_of(text: str) -> timedelta | None:
    """For a text that is nothing but a length of time, such as 一个半小时."""
    if len(text) > LONGEST_TEXT or not re.fullmatch(LENGTH, folded := _folded(text.strip())):
        return None
    length = read_length(folded)
    return timedelta(seconds=(length.months * 30 + length.days) * DAY + length.seconds)


def is_time_of_day(text: str) -> bool:
    """Whether `text` starts with a time that names no day, such as 下午3点."""
    return bool(re.match(f"(?:{PERIOD})|[早晚]? ?{CLOCK}", _folded(text[:LONGEST_TEXT].strip())))


def lacks_time_of_day(text: str) -> bool:
    return not re.search(f"{PERIOD}|[早晚夜时]|{CLOCK}", _folded(text[:LONGEST_TEXT]))


def _folded(text: str) -> str:
    """Of the same length, so that a position in it is one in `text`."""
    folds = (fold(each).replace("–", "-").replace("—", "-") for each in text)
    return "".join(new if len(new) == 1 else old for old, new in zip(text, folds, strict=True))


def _read_cron(expression: str, now: datetime) -> ParsedTime:
    cron = Cron(expression)
    try:
        moment = cron.after(now.timestamp(), now.tzinfo)
    except ValueError:
        raise Refusal(f"cron 表达式“{expression}”有误，五项依次是：分 时 日 月 星期。") from None
    if moment is None:
        raise Refusal(f"cron 表达式“{expression}”永远不会到。")
    return ParsedTime(datetime.fromtimestamp(moment, now.tzinfo), True, cron, "", "")


def _check_neighbours(text: str, phrase: grammar.Phrase, found: list[grammar.Phrase], timed: bool) -> None:
    """Half of a time must not pass for the whole."""
    if (
        any(_belongs_to(phrase, each, text) for each in found if each != phrase)
        or _QUALIFIED_BEFORE.search(text, 0, phrase.start)
        or _QUALIFIED_AFTER.match(text, phrase.end)
        or (not timed and _VAGUELY_AFTER.match(text, phrase.end))
    ):
        understood = text[phrase.start : phrase.end]
        raise Refusal(f"只看懂了“{understood}”，拿不准整个时间。请把它连在一起说，例如：每周五下午3点。")


def _belongs_to(phrase: grammar.Phrase, other: grammar.Phrase, text: str) -> bool:
    """As in 周五或周六 and 下午3点 明天 开会, but not in 明天9点 订周五的票 or 周一9点 每周例会."""
    gap = text[min(phrase.end, other.end) : max(phrase.start, other.start)]
    following = text[other.end : other.end + 1]
    if text[other.start] == "每" and (not following or is_time_of_day(text[phrase.start :])):
        return True
    if gap != " " and following != "的" and _JOINING.fullmatch(gap):
        return True
    is_occasion = phrase.start == 0 and all(reader in (festival, term) for reader, _ in other.steps)
    return f" {text}"[other.start] in " ," and following in ("", " ", ",") and not is_occasion
