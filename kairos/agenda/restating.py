"""Holds the time that a model passes on against the owner's own words, which win where they are plain."""

import re
from dataclasses import replace
from datetime import datetime

from kairos.agenda.rows import storable
from kairos.agenda.sentences.reminders import ParsedSentence, check_subject, read_sentence, unreadable
from kairos.errors import Refusal
from kairos.text.patterns import regex
from kairos.when.future import LONGEST_TEXT, is_time_of_day, read, split
from kairos.when.repeats import rule_of

_PLAIN_REQUEST = regex(
    "(?P<when>[^\n]{1,60}?)[ ，,]*(?:记得)?提醒我(?!.*(?:提前|连续|[每天次周]))(?P<what>[^，,。；;\n]+)。?"
)


def given_apart(text: str, when: str, words: str, now: datetime) -> ParsedSentence:
    """A reminder whose subject and time a model has taken from the owner's `words`."""
    when = _as_said(when, words, now)
    if re.search(
        "[,，;；](?:前|头|当天)[^,，;；我醒]*$", when
    ):  # A lead is known by the verb that follows it.
        when += "提醒我"
    try:
        parsed = read_sentence(when, now)
    except Refusal as question:
        raise Refusal(f"{question}时间也可以写成 2027-01-06 15:00。") from None
    # With 提前 and no subject, the event's own time stands in for one.
    unused = split(parsed.subject)[1] if parsed.event else parsed.subject
    if unused or not (parsed.time or parsed.nag_every):
        raise unreadable(when)
    return _with_conditions(replace(parsed, subject=storable(text)), when, words, now)


def _as_said(when: str, words: str, now: datetime) -> str:
    """`when`, unless a model has worked it out from a plain 某时提醒我某事 and got the wrong day."""
    if len(words) > LONGEST_TEXT or not (said := _PLAIN_REQUEST.fullmatch(words.strip())) or when in words:
        return when
    try:
        own, given = read_sentence(said["when"], now), read_sentence(when, now)
        if own.subject or given.event or given.nag_every or read(said["what"], now):
            return when
    except Refusal:
        return when
    if not own.time or not given.time or own.time.repeat or given.time.repeat:
        return when
    if is_time_of_day(said["when"]) or own.time.at.date() == given.time.at.date():
        return when
    return said["when"] if own.time.timed else f"{own.time.at:%Y-%m-%d} {given.time.at:%H:%M}"


def _with_conditions(given: ParsedSentence, when: str, words: str, now: datetime) -> ParsedSentence:
    """Adds a condition, such as 连续7天, that a model left out of `when` or put in the subject."""
    own = _same_request(given, words, now)
    try:
        check_subject(given.subject, given.time)
    except Refusal:
        if own:
            return own
        # A lead in the subject may have been counted in `when` already.
        if (whole := read_sentence(f"{when}提醒我{given.subject}", now)).event or not whole.time:
            raise
        return whole
    return replace(own, subject=given.subject) if own else given


def _same_request(given: ParsedSentence, words: str, now: datetime) -> ParsedSentence | None:
    """The owner's sentence, if `given` is what remains of it without its conditions."""
    try:
        own = read_sentence(words, now)
    except Refusal:
        return None
    if not (own.time and own.subject and given.time) or given.event or given.nag_every:
        return None
    for time in filter(None, (own.time, own.event)):
        if given.time.repeat == rule_of(time.repeat) and (time.repeat or given.time.at == time.at):
            return own
    return None
