"""A message as the reader sees it: characters, with one symbol for each time, number and Latin word.

So what is learnt of 明天8点 holds for any time. The shipped weights depend on this file.
"""

import operator
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from kairos.plain.sounds import sound
from kairos.text.folding import folded_in_place
from kairos.text.patterns import regex
from kairos.when import grammar, parts
from kairos.when.clocks import LENGTH

PAUSE, COLON, QUESTION, LINE = "，", "：", "？", "¶"
BREAKS = (PAUSE, COLON, QUESTION, LINE)
DAY, CLOCK, REPEAT, AHEAD, PAST, SPAN = "DCRHPL"
NUMBER, CODE, WORD, FACE = "NKWF"
SLOT = "§"
"""What stands for a slot in a sentence's frame."""
TIMES = (DAY, CLOCK, REPEAT, AHEAD, PAST, SPAN)

_KNOWN_WORDS = frozenset(
    re.split(" ", "ok todo help undo wifi pdf hi hello bye done thanks thx excel kairos")
)
_PIECE = regex(
    rf"(?P<face>\[[一-鿿a-z]{{1,8}}\])|(?P<span>{LENGTH})|(?P<digits>[0-9]+(?:\.[0-9]+)?)|(?P<word>[a-z][a-z0-9_]*)"
    r"|(?P<pause>[\s,。;!?:、~…]+|\.{2,})|(?s:.)"
)
_ENDS = 4


@dataclass(frozen=True)
class Token:
    symbol: str
    start: int
    end: int


def tokens_of(text: str) -> list[Token]:
    folded = folded_in_place(text)
    times = {each.start: each for each in _times(folded)}
    found, position = [], 0
    while position < len(folded):
        if not (token := times.get(position)):
            piece = _PIECE.match(
                folded, position, min((at for at in times if at > position), default=len(folded))
            )
            assert piece
            token = Token(_symbol(piece), *piece.span())
        found.append(token)
        position = token.end
    return found


def intent_features(symbols: Sequence[str]) -> set[str]:
    """Runs of up to three symbols, as written and as heard, without the pauses, which dictation omits."""
    words = ["^", *(each for each in symbols if each != PAUSE), "$"]
    heard = [sound(each) for each in words]
    pairs = [one + other for one, other in pairwise(heard)]
    runs = {*words, *(one + other for one, other in pairwise(words))}
    runs |= {f"~{each}" for each in (*pairs, *map(operator.add, pairs, heard[2:]))}
    ends = {f"<{each}" for each in pairs[1:_ENDS]} | {f">{each}" for each in pairs[-_ENDS:-1]}
    beside_pauses = {
        f"|{side}{symbols[at + step]}"
        for at, each in enumerate(symbols[1:-1], 1)
        if each == PAUSE
        for side, step in (("<", -1), (">", 1))
    }
    return runs | ends | beside_pauses | {f"={len(words).bit_length()}", f"={words[1]}…{words[-2]}"}


def slot_features(symbols: Sequence[str], intent: str, pairs: Collection[str]) -> Iterator[list[str]]:
    """`pairs` are the sounds that stand side by side outside the intent's slots."""
    padded = ["^", "^", *map(sound, symbols), "$", "$"]
    for at in range(len(symbols)):
        b, c, this, d, e = padded[at : at + 5]
        near = [
            f"0{this}",
            f"={symbols[at]}",
            f"-{c}",
            f"+{d}",
            f"-0{c}{this}",
            f"0+{this}{d}",
            f"--{b}{c}",
            f"++{d}{e}",
        ]
        wide = [f"-0+{c}{this}{d}", f"--0{b}{c}{this}", f"0++{this}{d}{e}"]
        beside = (b + c, c + this, this + d, d + e, SLOT + this, this + SLOT, c + SLOT, SLOT + d)
        known = "".join("01"[each in pairs] for each in beside)
        framing = [f"k{known}", f"k{known[:4]}", f"k{known[1:3]}/{known[4:6]}"]
        yield [intent, *near, *wide, *framing, *(intent + each for each in (*near, framing[2]))]


def _symbol(piece: re.Match[str]) -> str:
    text = piece[0]
    if piece["pause"]:
        return next(
            (symbol for mark, symbol in (("\n", LINE), ("?", QUESTION), (":", COLON)) if mark in text), PAUSE
        )
    if piece["digits"]:
        return NUMBER if len(text.partition(".")[0]) < 4 else CODE
    if piece["word"]:
        return text if text in _KNOWN_WORDS else WORD
    if piece["face"] or unicodedata.category(text[0]) in ("So", "Mn"):
        return FACE
    return SPAN if piece["span"] else text


def _times(folded: str) -> Iterator[Token]:
    for phrase in grammar.phrases(folded):
        # 9号 and 3-5 are items as often as days.
        if phrase.is_made_of(parts.days) or (phrase.is_made_of(parts.numeric_date) and len(phrase.text) < 8):
            continue
        # One phrase may lie on both sides of 提醒我.
        verb = re.search("(?:提醒|叫)我", phrase.text)
        cuts = [phrase.start + each for each in verb.span()] if verb else []
        bounds = [phrase.start, *cuts, phrase.end]
        for start, end in zip(bounds[::2], bounds[1::2], strict=True):
            readers = {reader for reader, match in phrase.steps if start <= match.start() < end}
            yield Token(_sort_of_time(readers, folded[start:end]), start, end)


def _sort_of_time(readers: set[grammar.Reader], words: str) -> str:
    if readers & {parts.every, parts.every_length, parts.workdays}:
        return REPEAT
    if parts.ahead in readers:
        return AHEAD
    if re.match("上一?个?[周月星礼]|昨|大?前[天年]|去年", words):
        return PAST
    return CLOCK if readers & {parts.clock, parts.another_clock} else DAY
