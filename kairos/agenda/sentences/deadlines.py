"""Finds a todo's due date."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta

from kairos.agenda.sentences import subjects
from kairos.agenda.sentences.reminders import SHIFT, read_change, unreadable
from kairos.errors import Refusal
from kairos.text.patterns import regex
from kairos.when import future, grammar
from kairos.when.days import Days, monday_of
from kairos.when.future import PUNCTUATION, ParsedTime, fields_of, real_date
from kairos.when.parts import PhraseFields, clock, festival, month, term
from kairos.when.remainder import Remainder
from kairos.when.resolving import span

_DUE_DATE = "(?:的?(?:截止|到期)(?:日期?|时间)?|期限|日期|时间)"
_NO_DUE = regex(
    f"(?:无|没有?|不限|不设|不要|不用|取消|去掉|去除|删掉|删除|清除|清空|移除){_DUE_DATE}?了?"
    f"|把?{_DUE_DATE}(?:不要|取消|去掉|删掉|删除|清除|清空)了?|(?i:none|null|no|off|clear|-)"
)
_NO_REPEATS = "待办不能重复，重复的事请设成提醒。"
_CHANGING = "^(?:截止(?:日期|时间)?)?(?:改|换|挪|推迟|推|延后|延期?|提前)[到成为至]"
_SEASON = "^(?:周末|[月年][初中底末]|[早晚][上间晨]|夜[间晚]|午[后夜]|深夜)$"
_NO_HOUR = (
    "(?:读书|学习|复习|体检|面试|运动|跑步|练习|写作)[会班群课题卡]|档|水(?!果)|方向|建议|意见|要求|想法"
)
"""After a bare hour these make it a part of a name or a count: 10点读书会, 7点档, 两点建议."""
_DUE = "(?:截止(?:日期|时间)?|最[晚迟]|期限|ddl|deadline|due)[是为到: ]*$"


def split_deadline(sentence: str, now: datetime) -> tuple[str, ParsedTime | None]:
    """A time is the due date if it comes first, stands apart or is called one: not in 订周五的票."""
    rest = Remainder(sentence)
    found = _times_in(rest)
    for phrase in found:
        before, after = future.around(rest.text, phrase)
        label = re.search(_DUE, rest.folded[: phrase.start])
        is_called_due = label or re.match(
            "[之以]?前(?![台面端往任])|截止|到期$|之?内", rest.folded[phrase.end :]
        )
        is_last = not after.strip(PUNCTUATION)
        is_needed = bool(
            re.match("要?[交用]|要$|[要得]?(?:完成|[弄搞做办写][好完定])[了吧]?$", rest.folded[phrase.end :])
        )  # 海报明天要交
        if before and not (is_called_due or is_needed) and not (is_last and before[-1] in PUNCTUATION):
            continue
        parts = fields_of(phrase, now)
        is_plain = subjects.leads_to_action(phrase, rest.folded)
        if parts.repeats and is_plain:
            raise Refusal(_NO_REPEATS)
        if parts.repeats or parts.is_past or (_is_stretch(parts) and not (is_plain or is_called_due)):
            continue
        with real_date(phrase.text):
            due = _end_of(parts) if _is_stretch(parts) else future.read_phrase(rest.text, phrase, found, now)
        if label:
            before = rest.text[: label.start()]
        text = subjects.joined(before, re.sub("^之?内(?![容部存])|^到期$", "", after))
        # 春节买车票, 年底总结 and 报告周五前交 would say less without their time.
        is_woven_in = before and (is_needed or (before[-1] not in PUNCTUATION and not is_last))
        is_glued = not is_called_due and after[:1] not in PUNCTUATION
        describes = phrase.is_made_of(festival, term, month) or (
            not is_plain and re.search(_SEASON, phrase.text)
        )
        may_be_a_name = _is_bare_hour(phrase)
        if text:
            return rest.text if is_woven_in or (is_glued and (describes or may_be_a_name)) else text, due
    return rest.text, None


def split_change(sentence: str) -> tuple[str, str]:
    """The new due date that a change starts with, and the new text. Either may be empty."""
    if _NO_DUE.fullmatch(sentence := sentence.strip(PUNCTUATION)):
        return sentence, ""
    rest = Remainder(sentence)
    rest.take(_CHANGING)
    if re.fullmatch(SHIFT, rest.folded):
        return rest.text, ""
    first = next(iter(_times_in(rest)), None)
    if not first or future.around(rest.text, first)[0]:
        subjects.ask_if_time_trails(rest.text)
        return "", rest.text
    future.split(rest.text)  # Asks about a time that is only half understood.
    return rest.text[first.start : first.end], subjects.joined(future.around(rest.text, first)[1])


def read_deadline(text: str, old: ParsedTime | None, now: datetime) -> ParsedTime | None:
    """For a due date and nothing else. What it leaves unsaid is taken from `old`, and 无 is none."""
    if not text.strip() or _NO_DUE.fullmatch(text.strip(PUNCTUATION)):
        return None if text.strip() else old
    parts = future.fields_of_whole(text, now) or future.fields_of_whole(text.rstrip("之内 "), now)
    if parts and _is_stretch(parts):
        with real_date(text):
            return _end_of(parts)
    parsed = read_change(text, old, now)
    if parsed.time and parsed.time.repeat:
        raise Refusal(_NO_REPEATS)
    if parsed.subject or parsed.nag_every or not parsed.time:
        raise unreadable(text)
    return parsed.time


def days_named(text: str, now: datetime) -> tuple[date, date] | None:
    """The first and last day of 明天, 周末 or 下周, for a text that is nothing else."""
    parts = future.fields_of_whole(text, now)
    if not parts or not parts.names_day or parts.repeats:
        return None
    if parts.is_past:
        raise Refusal(f"“{text.strip()}”已经过了。")
    if "末" in text and parts.days.weekdays:
        # Said on a Sunday, 周末 is not next Saturday.
        monday = parts.within[0] if parts.within else monday_of(parts.today)
        return monday + timedelta(5), monday + timedelta(6)
    with real_date(text):
        return span(parts, now)


def names_coming_time(text: str, now: datetime) -> bool:
    for phrase in _times_in(Remainder(text)):
        with suppress(Refusal):
            parts = fields_of(phrase, now)
            if not (parts.is_past or parts.repeats) and (
                parts.clocks or parts.is_fixed or parts.days != Days()
            ):
                return True
    return False


def _times_in(rest: Remainder) -> list[grammar.Phrase]:
    """The phrases that are not part of a thing's name."""
    return [
        each
        for each in rest.phrases()
        if not subjects.is_in_a_name(each, rest.folded)
        and not rest.folded.startswith("的", each.end)
        and not (_is_bare_hour(each) and re.match(_NO_HOUR, rest.folded[each.end :]))
    ]


def _is_bare_hour(phrase: grammar.Phrase) -> bool:
    """With no day, no part of the day and no colon."""
    return phrase.is_made_of(clock) and ":" not in phrase.text


def _is_stretch(parts: PhraseFields) -> bool:
    """As 下周 and 3月 are."""
    is_whole = parts.days == Days(month=parts.days.month) and not (parts.is_fixed or parts.names_time_of_day)
    return parts.names_day and is_whole and not parts.repeats


def _end_of(parts: PhraseFields) -> ParsedTime:
    """What is to be done 下周 is due on its last day."""
    last = span(parts, parts.now)[1]
    return future.resolved(replace(parts, days=Days(), year=0, within=(last, last)))
