"""What an event is called: whose it is, and the words near its day that say best what happens."""

import re
from collections.abc import Iterator

from kairos.facts.cues import Kind, compiled, cue
from kairos.facts.reading import SENTENCE, Fact, Reading, Span

LONGEST_NAME = 20
_TELLING = 6
"""A shorter name seldom says whose or which."""
_REACH = 150
_NUMBERS = ("day", "clock", "phone", "link", "email", "amount", "price")


def name_of(reading: Reading, span: Span, kind: Kind, *, is_alone: bool) -> str:
    """Of the event whose day stands at `span`. If it `is_alone`, the item's subject is its own."""
    worth, what = max(_phrases(reading, span), key=lambda each: each[0], default=(0, ""))
    said, top = "".join(reading.beside(span, SENTENCE)), heading(reading)
    fee = owed(reading, reading.around(span)) or owed(reading, (0, 2 * _REACH))
    if cue("paying").search(said) and (fee or worth < 4):
        what = fee + "还款" * bool(re.search("还款|应还", said)) or "缴费"
    elif reading.of("subject") and is_alone and cue("happening").search(top) and not kind.is_due:
        what = top
    elif worth < 1 or (top and reading.says(cue("valid_until"), span)):
        what = ""
    whose = [*reading.values("topic")[:is_alone], top, _speaker(reading, span)]
    whose = [*map(_trimmed, reading.values("sender")[:1]), *whose * (len(what) < _TELLING)]
    who = next((each for each in whose if each and each not in what), "")
    if what in who or len(who + what) >= LONGEST_NAME:
        return who if what in who else _shortened(what)
    return f"{who} {what}".strip()


def heading(reading: Reading) -> str:
    """A letter's subject, or the first line of a page that names something. Above a chat, who speaks."""
    lines = [each for each in reading.text.split("\n")[:-1][:4] if cue("heading").fullmatch(each)]
    named = (cue("vague").sub("", each).strip(" ·<") for each in [*reading.values("subject"), *lines])
    return next((each[:LONGEST_NAME] for each in named if len(each) > 1), "")


def owed(reading: Reading, within: Span) -> str:
    """What a payment is for."""
    return found[0] if (found := cue("owed").search(reading.folded, *within)) else ""


def _speaker(reading: Reading, span: Span) -> str:
    line = reading.text[slice(*reading.around(span, "\n"))]
    found = cue("speaker").match(line) or cue("signature").search(reading.text)
    return _trimmed(found["v"]) if found and not compiled("<label>|.*截止").fullmatch(found["v"]) else ""


def _phrases(reading: Reading, span: Span) -> Iterator[tuple[float, str]]:
    """Each clause within reach, with how well it would do. One that has another day is another event's."""
    sentence, own = reading.around(span, SENTENCE), reading.around(span)
    others = [e for e in reading.of("day") if not own[0] <= e.start < own[1]]
    marks = re.compile("[^,。;!?\n]+").finditer(reading.folded, max(0, span[0] - _REACH), span[1] + _REACH)
    clauses = [(each.span(), _words(reading, each.span())) for each in marks]
    at = next((n for n, ((_, end), _) in enumerate(clauses) if end > span[0]), 0)
    # In a list of days and tasks, the order within the first pair holds for all.
    opening = next((each for each in clauses if each[0][1] > sentence[0]), (own, []))
    leads = not opening[1] and any(opening[0][0] <= e.start < opening[0][1] for e in reading.of("day"))
    for n, ((start, end), phrases) in enumerate(clauses):
        is_near = sentence[0] <= start < sentence[1]
        place = 3.5 if n == at else is_near * (1.7 + 0.5 * ((n > at) == leads)) - 0.3 * abs(n - at)
        place -= 3 * any(start <= each.start < end for each in others)
        place -= 4 * bool(cue("aside").search(reading.folded[start : end + 1]) and n != at)
        for words in reversed(phrases):
            says = 2 * bool(cue("happening").search(words)) + min(len(words), 6) / 6
            says -= 5 if cue("empty").fullmatch(words) else 2.5 * bool(cue("weak").fullmatch(words))
            yield place + says, words


def _words(reading: Reading, clause: Span) -> list[str]:
    """With no time, number or small word. A place stays if little would be left without it."""

    facts = [each for each in reading.facts if each.start < clause[1] and clause[0] < each.end]
    taken = [each for each in facts if each.kind in _NUMBERS]
    places = [e for e in facts if e.kind in ("place", "address") and reading.text[e.start - 1] != "去"]

    def without(gone: list[Fact]) -> list[str]:
        text = "".join(
            "\0" if any(e.start <= at < e.end for e in gone) else reading.text[at] for at in range(*clause)
        )
        pieces = cue("break").split(cue("unsaid").sub(" ", text))
        joined = ("".join(map(_trimmed, re.split("(?=\0)", each))) for each in pieces)
        return [each for each in joined if re.search("[一-鿿]{2}", each)]

    short = without(taken + places)
    return short if any(len(e) > 2 or cue("happening").search(e) for e in short) else without(taken) or short


def _trimmed(words: str) -> str:
    return cue("filler").sub("", words.strip())


def _shortened(words: str) -> str:
    """It keeps the end at which it says what happens, from a small word on if there is one."""
    if len(words) > LONGEST_NAME and cue("happening").search(words[-5:]):
        return re.sub("^.{0,12}?[的和、号](?=.{4})", "", words[-LONGEST_NAME:])
    return words[:LONGEST_NAME]
