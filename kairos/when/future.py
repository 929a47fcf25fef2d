"""The coming time that a phrase names. A past, unclear or impossible one raises a `Refusal` that asks."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from kairos.errors import Refusal
from kairos.text.folding import folded_in_place
from kairos.text.patterns import regex
from kairos.when import grammar
from kairos.when.clocks import CLOCK, DAY, LENGTH, PERIOD, read_length
from kairos.when.numerals import NUMERAL
from kairos.when.parts import PhraseFields, festival, term
from kairos.when.repeats import Cron, Repeat
from kairos.when.resolving import resolve

LONGEST_TEXT = 1000
PUNCTUATION = " ,，.。:：;；、!！~～"

_FIELD = "[-0-9*?/,]+"
_CRON = regex(
    rf"(?:cron[ :]*)?[`\"']?((?:{_FIELD} ){{2}}(?:{_FIELD}|l)"
    "(?: (?:[-0-9*?/,]|[a-z]{3})+){2})[`\"']?(?: |$)"
)
_BEFORE = regex("(?:(?:^|(?<=[ ,我]))(?:从|在|于|到了?|大约|大概|截止到?|推迟到|改到|改成) ?)?$")
_AFTER = regex(
    "(?: ?(?:左右|前后|的时候|[之以]前|前(?![台面端往任])|准时"
    "|开始(?=$|[ ,提])|起(?=$|[ ,提])|各?一次|截止(?=$|[ ,]))){0,3}"
)
_ENGLISH_DAY = "(?:tomorrow|tonight|[a-z]+day|(?:next|every) [a-z]+)"
# Words beside a phrase that change its meaning in a way that the grammar does not know.
_QUALIFIED_BEFORE = regex(
    "(?:每[个逢隔]?|除了|[隔闰第几]|季度的?|[上中下]旬的?|[节假][前后]的?|utc|gmt"
    f"|{_ENGLISH_DAY}(?: at)?"
    "|(?:[国洲洋]|当地|美[东西]|[北东]京|纽约|伦敦|巴黎|柏林|悉尼|日本|洛杉矶|旧金山)时间) ?$"
)
_QUALIFIED_AFTER = regex(
    "[ ,(]*(?:除了|直到|[^ ]{2,4}除外|[上中下]旬|utc|gmt|(?:持续|连续|共|提前)[0-9一两三四五六七八九十半])"
    "|[0-9一二三四五六七八九十]+(?:$|[点:分])|[.:][0-9]|点(?![外餐菜名])|[多几](?:$|[ 分点])"
    f"| (?:on )?{_ENGLISH_DAY}"
)
_JOINING = regex(" ?(?:[到至~和、或-]|或者|还是|开始|起|[以之]?[前后]的?)?,? ?")
_VAGUELY_AFTER = regex(f"[以之过]后|后(?![台端门勤厨])|期间|假期|[ 早晚]*(?:{NUMERAL}|[.])+(?:$|[ ,提])")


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
    text = one_line(text)
    folded = folded_in_place(text)
    if cron := _CRON.match(folded):
        if re.match(r"[*?]|[0-9,-]+$", folded[cron.end() :]):
            raise Refusal("cron 表达式只有五项：分 时 日 月 星期。")
        return replace(_read_cron(cron[1], now), after=text[cron.end() :])
    if not (found := list(grammar.phrases(folded))):
        return None
    return read_phrase(text, fullest(found, folded), found, now)


def one_line(text: str) -> str:
    """Refuses a text past the limit, which keeps every pattern here quick."""
    if len(text) > LONGEST_TEXT:
        raise Refusal(f"太长了（{len(text)} 字，上限 {LONGEST_TEXT} 字）。")
    return " ".join(text.split())


def is_cron(folded: str) -> bool:
    return bool(_CRON.match(folded))


def fullest(found: list[grammar.Phrase], folded: str) -> grammar.Phrase:
    if found[0].start == 0 and folded[found[0].end : found[0].end + 1] in " ,提叫":
        return found[0]
    return max(found, key=lambda each: (each.start == 0 and len(each.steps) > 1, each.end - each.start))


def read_phrase(text: str, phrase: grammar.Phrase, found: list[grammar.Phrase], now: datetime) -> ParsedTime:
    """`found` are the phrases of `text` that may turn out to belong to this one."""
    parts = fields_of(phrase, now)
    _check_neighbours(folded_in_place(text), phrase, found, timed=bool(parts.clocks))
    before, after = around(text, phrase)
    with real_date(text[phrase.start : phrase.end]):
        return replace(resolved(parts), before=before, after=after)


def around(text: str, phrase: grammar.Phrase) -> tuple[str, str]:
    """The text on either side of a phrase, less the words that go with it, such as 在 and 左右."""
    folded = folded_in_place(text)
    before, after = _BEFORE.search(folded, 0, phrase.start), _AFTER.match(folded, phrase.end)
    assert before and after
    return text[: before.start()], text[after.end() :]


def fields_of(phrase: grammar.Phrase, now: datetime) -> PhraseFields:
    parts = PhraseFields(now)
    with real_date(phrase.text):
        for reader, match in phrase.steps:
            reader(parts, match)
    return parts


def fields_of_whole(text: str, now: datetime) -> PhraseFields | None:
    """For a text that is one phrase and nothing else."""
    text = one_line(text).strip(PUNCTUATION)
    phrase = next(grammar.phrases(folded_in_place(text)), None)
    return fields_of(phrase, now) if phrase and not any(around(text, phrase)) else None


def resolved(parts: PhraseFields) -> ParsedTime:
    moment, repeat = resolve(parts, parts.now)
    timed = bool(parts.clocks or parts.interval or parts.ahead)
    return ParsedTime(datetime.fromtimestamp(moment, parts.now.tzinfo), timed, repeat, "", "")


@contextmanager
def real_date(words: str) -> Iterator[None]:
    """Turns the calendar's errors into a question about `words`."""
    try:
        yield
    except (ValueError, OverflowError):
        raise Refusal(f"没有“{words[:40]}”这个日子，请再看一下日期。") from None


def split(text: str) -> tuple[str, str]:
    """The time phrase that `text` starts with, which may be empty, and the rest."""
    text = " ".join(text.split())
    folded = folded_in_place(text[:LONGEST_TEXT])
    if cron := _CRON.match(folded):
        return text[: cron.end()], text[cron.end() :]
    found = list(grammar.phrases(folded))
    if not found or not _BEFORE.fullmatch(folded, 0, found[0].start) or folded.startswith("的", found[0].end):
        return "", text
    _check_neighbours(folded, found[0], found, timed=True)
    return text[found[0].start : found[0].end], text[found[0].end :]


def length_of(text: str) -> timedelta | None:
    """For a text that is nothing but a length of time, such as 一个半小时."""
    if len(text) > LONGEST_TEXT or not re.fullmatch(LENGTH, folded := folded_in_place(text.strip())):
        return None
    length = read_length(folded)
    return timedelta(seconds=(length.months * 30 + length.days) * DAY + length.seconds)


def is_time_of_day(text: str) -> bool:
    """Whether `text` starts with a time that names no day, such as 下午3点."""
    return bool(re.match(f"(?:{PERIOD})|[早晚]? ?{CLOCK}", folded_in_place(text[:LONGEST_TEXT].strip())))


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
    is_occasion = phrase.start == 0 and other.is_made_of(festival, term)
    return f" {text}"[other.start] in " ," and following in ("", " ", ",") and not is_occasion
