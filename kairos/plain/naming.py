"""How the owner names a reminder or a todo: 3号, 吃药的, 明早的, 刚才那个."""

import re
from collections.abc import Sequence
from datetime import datetime

from kairos.errors import Refusal
from kairos.plain import times
from kairos.plain.request import AgendaEntry, PlainRequest, Situation, ask
from kairos.text.sentence import Sentence
from kairos.when import future
from kairos.when.numerals import COUNT, number

_THAT_ONE = "我?(?:刚才|刚刚|刚|上面)?(?:[设定加说]的|的)?(?:它|[这那上]一?[个条])?"
_NUMBERED = f"(?:#|第|编号)?(?P<number>{COUNT})号?的?(?:[这那][个条])?"
_AROUND_A_NAME = re.compile("^(?:我的?|[这那][个条]|关于|之前|的)+|(?:提醒|叫|喊)我|(?:的|[这那]一?[个条])+$")
_CALLED_OFF = "(?P<name>.+?)(?:已经|我|就)?(?:取消|不[用要]?.{1,2}|没|.[完好过])了[把将]?(?:[这那][个条])?"
"""As in 明天的会取消了，把提醒删了."""
_NOUNS = {"reminder": "提醒", "todo": "待办"}


def named(name: Sentence, kind: str, situation: Situation) -> list[AgendaEntry]:
    """All the entries of that kind that the name may mean."""
    entries = [each for each in situation.agenda if each.kind == kind]
    if called_off := name.match(_CALLED_OFF):
        name = called_off["name"]
    if name.match(_THAT_ONE):
        return [situation.entry] if situation.entry in entries and situation.entry else entries
    if match := name.match(f"第(?P<position>{COUNT})[个条项]"):
        listed = [each for each in entries if each.at or kind == "todo"]
        return listed[number(match["position"].words) - 1 :][:1]
    if match := name.match(_NUMBERED):
        wanted = number(match["number"].words)
        may_be_a_day = name.has("号的")
        return [
            each
            for each in entries
            if each.id == wanted or (may_be_a_day and each.at and each.at.day == wanted)
        ]
    if found := _by_words(name.words, entries):
        return found
    if not (spans := times.spans(name)) or not situation.now:
        return []
    start, end = spans[0]
    rest = _AROUND_A_NAME.sub("", name.words[:start] + name.words[end:])
    on_time = _by_time(name.words[start:end], entries, situation.now)
    return _by_words(rest, on_time) or [each for each in on_time if rest in each.text]


def which(found: Sequence[AgendaEntry], kind: str, example: str) -> list[PlainRequest]:
    """The question for a name that fits no entry, or several."""
    noun = _NOUNS[kind]
    if not found:
        return ask(f"没找到这个{noun}，什么都没动。说“看看{noun}”可以查编号。", kind)
    choices = "、".join(f"#{each.id} {each.text[:12]}" for each in found[:5])
    return ask(f"是哪个{noun}：{choices}？请带上编号，比如：{example.format(found[0].id)}", kind)


def says_it_is_done(words: str, entry: AgendaEntry) -> bool:
    """房租交了 and 交了 for 交房租: nothing but the entry's own characters, and its verb among them."""
    own = Sentence.of(entry.text).words
    verbs = re.sub("^(?:记得|该|要|去|给.{1,3}(?=[打发买送回]))+", "", own)[:1]
    return bool(words) and set(words) <= set(own) and verbs in words


def _by_words(words: str, entries: Sequence[AgendaEntry]) -> list[AgendaEntry]:
    """By the strictest test that any passes. 房租 names 交房租, and 吃药 names 吃降压药."""
    if len(words := _AROUND_A_NAME.sub("", words)) < 2:
        return []
    texts = [(each, Sentence.of(each.text).words) for each in entries]
    return (
        [each for each, text in texts if words == text]
        or [each for each, text in texts if words in text]
        or [each for each, text in texts if _holds_in_order(text, words)]
    )


def _holds_in_order(text: str, words: str) -> bool:
    remaining = iter(text)
    return all(each in remaining for each in words)


def _by_time(phrase: str, entries: Sequence[AgendaEntry], now: datetime) -> list[AgendaEntry]:
    try:
        reading = future.read(phrase, now)
    except Refusal:
        return []
    if not reading:
        return []
    found = [(each, each.at) for each in entries if each.at]
    if reading.repeat:
        found = [(each, at) for each, at in found if each.repeats]
    elif not future.is_time_of_day(phrase):
        found = [(each, at) for each, at in found if at.date() == reading.at.date()]
    if re.search("[点:]", phrase):
        found = [(each, at) for each, at in found if f"{at:%I:%M}" == f"{reading.at:%I:%M}"]
    if re.search("[早晚午晨]", phrase):
        found = [(each, at) for each, at in found if (at.hour < 12) == (reading.at.hour < 12)]
    return [each for each, _ in found]


def names_one_day(name: Sentence) -> bool:
    """明天的 does. 每天的 and 八点的 do not."""
    phrases = (name.words[start:end] for start, end in times.spans(name))
    return name.has("这次|这回") or any(
        not future.is_time_of_day(each) and not re.search("每|天天|工作日", each) for each in phrases
    )
