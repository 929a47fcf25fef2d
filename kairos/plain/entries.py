"""How the owner names a reminder or a todo: 3号, 吃药的, 明早的那个, 所有闹钟."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta

from kairos.agenda import Reminder, Todo
from kairos.errors import Refusal
from kairos.plain.scene import Scene
from kairos.plain.sounds import sound, spoken_of
from kairos.text.folding import fold
from kairos.text.patterns import regex
from kairos.text.terms import coverage, squeezed
from kairos.when import future, grammar
from kairos.when.clocks import DAY
from kairos.when.numerals import COUNT, number
from kairos.when.repeats import instant
from kairos.when.resolving import span

AgendaItem = Reminder | Todo
NOUN = regex("(?P<todo>[待代]办|todo)(?:事项)?里?|(?:提醒(?!我)|闹钟|闹铃|日程)(?:事项)?")
EVERY = regex("所有|全部")
_AROUND = regex(
    "(?:提醒|叫|喊)我|刚才|刚刚|刚?[设定加说]的|上面|之前|关于|所有|全部|"
    "[这那]一?[个条]|[这那]?[两三俩][个条]$|^我的?|^它$|的(?!.*[^的 ])|^的"
)


class Which(Refusal):
    def __init__(self, question: str, choices: Sequence[AgendaItem]) -> None:
        super().__init__(question)
        self.choices = choices


def named(name: str, scene: Scene) -> list[AgendaItem]:
    """All the entries that the name may mean. With nothing to go by, the one in view, or else every one."""
    folded, entries = fold(name), scene.entries
    if noun := NOUN.search(folded):
        entries = [each for each in entries if isinstance(each, Todo) == bool(noun["todo"])]
    words = _AROUND.sub("", _AROUND.sub("", NOUN.sub("", folded))).strip(" ,")
    if not words:
        return (
            [scene.entry] if scene.entry in entries and scene.entry and not EVERY.search(folded) else entries
        )
    if match := re.fullmatch(f"第({COUNT})[个条项]", words):
        return entries[number(match[1]) - 1 :][:1]
    if match := re.fullmatch(f"[#第]?({COUNT})号?", words):
        found = [each for each in entries if each.id == number(match[1])]
        return [scene.entry] if scene.entry in found and scene.entry else found
    if found := _by_words(words, entries):
        return found
    if not (phrase := next(grammar.phrases(words), None)):
        return []
    rest, on_time = (
        (words[: phrase.start] + words[phrase.end :]).strip("的"),
        _by_time(phrase.text, entries, scene),
    )
    return _by_words(rest, on_time) if rest else on_time


def meant(name: str, words: str, scene: Scene) -> tuple[list[AgendaItem], float]:
    """What the name means, or else the one that the `words` around it speak of, and how well they fit it."""
    found = named(name, scene) if name else [scene.entry] if scene.entry else []
    if len(found) == 1 and found != [scene.entry]:
        return found, 1
    among = found if len(found) > 1 else scene.entries
    best = spoken_of(NOUN.sub(" ", fold(words)).replace("提醒", " "), {each: each.text for each in among})
    if not (best or found) and (phrase := next(grammar.phrases(fold(name)), None)):
        on_time = _by_time(phrase.text, among, scene)  # The owner has another word for it.
        return (on_time, 0.4) if len(on_time) == 1 else ([], 1)
    if len(best) > 1 and scene.entry in best and scene.entry:
        best = [scene.entry]
    if len(best) != 1 or best == found or EVERY.search(name):
        return found, 1
    return best, min(0.9, coverage(sound(best[0].text), sound(words)) + 0.5 * (best == [scene.entry]))


def the_one(name: str, found: Sequence[AgendaItem], scene: Scene) -> AgendaItem:
    if len(found) == 1:
        return found[0]
    if not found:
        listing = "看看待办" if (noun := NOUN.search(fold(name))) and noun["todo"] else "看看提醒"
        raise Refusal(f"没找到“{name[:20] or '提醒'}”，什么都没动。说“{listing}”可以查编号。")
    choices = "".join(f"\n{described(each, scene)}" for each in found[:6])
    raise Which(f"是哪一个？还没有动，回编号就行。{choices}", found)


def described(entry: AgendaItem, scene: Scene) -> str:
    wording = scene.agenda.wording
    return wording.todo(entry) if isinstance(entry, Todo) else wording.reminder(entry)


def rings_within(entry: AgendaItem, days: tuple[date, date], scene: Scene) -> bool:
    zone = scene.agenda.wording.zone
    start, end = instant(days[0], 0, zone), instant(days[1], DAY, zone)
    at = entry.due_at if isinstance(entry, Todo) else entry.next_at
    if isinstance(entry, Reminder) and entry.repeat and at and at < start:
        at = entry.repeat.after(start - 1, zone)
    return start <= (at or 0) < end


def _by_words(words: str, entries: Sequence[AgendaItem]) -> list[AgendaItem]:
    """By the strictest test that any passes. 房租 names 交房租, 吃药 names 吃降压药, and 拿快递 取快递."""
    words, texts = squeezed(words), [(each, squeezed(each.text)) for each in entries]
    tests = (
        lambda text: words == text,
        lambda text: words in text,
        lambda text: len(words) > 1 and re.search(".*".join(map(re.escape, words[:20])), text),
        lambda text: (
            len(words) > 2 and (words[1:] == text[1:] or (len(text) > 1 and words.strip("去的") == text))
        ),
    )
    return next(filter(None, ([each for each, text in texts if words and test(text)] for test in tests)), [])


def _by_time(phrase: str, entries: Sequence[AgendaItem], scene: Scene) -> list[AgendaItem]:
    wording = scene.agenda.wording
    with suppress(Refusal):
        # From the day's start, so that 今天8点 is no past time.
        start = wording.now().replace(hour=0, minute=0, second=0) + timedelta(hours=5)
        if parts := future.fields_of_whole(phrase, start):
            found = [each for each in entries if each.due_at]
            if parts.repeats:
                found = [each for each in found if isinstance(each, Reminder) and each.repeat]
            elif parts.names_day:
                days = span(parts, start)
                found = [each for each in found if rings_within(each, days, scene)]
            hours = {each: wording.local(each.due_at or 0) for each in found}
            for clock in parts.clocks:
                found = [
                    e
                    for e in found
                    if (hours[e].hour * 60 + hours[e].minute - clock.seconds // 60) % 720 == 0
                ]
            is_morning = bool(re.search("[早晨]|上午", parts.period))
            return [each for each in found if not parts.period or (hours[each].hour < 12) == is_morning]
    return []
