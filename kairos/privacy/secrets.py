"""Finds the secrets in a text: by the words beside them, by their shape, or by their column's heading."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from kairos.privacy import wording as words
from kairos.text.folding import fold

BLANK = "〔保密〕"
_SHORT_MEMO = 400
SHORT_LIST = 2000
_REACH = 120
_LABEL = 40
_SHORTEST_NUMBER, _SHORTEST_CARD = 6, 15


class Secret(NamedTuple):
    start: int
    end: int
    is_password: bool = False
    """A password or a key, as opposed to a door's code or the number of a card or a paper."""


class _Plain(dict[int, str]):
    def __missing__(self, code: int) -> str:
        # A Chinese comma ends a password, which an ASCII one may be a part of.
        folded = "" if chr(code) in "，；！？（）" else fold(chr(code))
        return self.setdefault(code, folded if len(folded) == 1 else chr(code))


_PLAIN = _Plain()


def plain(text: str) -> str:
    """Without case, width or script, and of the same length."""
    return text.translate(_PLAIN)


@lru_cache(maxsize=4)
def find(text: str, wary: bool = False) -> tuple[Secret, ...]:
    """In order and apart. With `wary`, as for a memo, a code counts unless something explains it."""
    folded = plain(text)
    found = [*_by_shape(text, folded), *_in_columns(folded)]
    for cue in words.CUE.finditer(folded):
        found += _after(cue, folded, wary) or _before(cue, folded)
    # A firm's SMS names any secret in it. Its other codes are flights, plates and orders.
    if wary and (found or (len(text) <= _SHORT_MEMO and not re.match("【[^】]{2,12}】.{20}", text))):
        codes = [
            each for each in words.BARE_CODE.finditer(folded) if not words.FLAT.match(folded, each.start())
        ]
        # Once Chinese has spoken of a secret, a word of letters stands out as a code does.
        if len(text) <= SHORT_LIST and not text.isascii() and (first := words.CUE.search(folded)):
            codes += words.WORD.finditer(folded, first.end())
        found += [Secret(*each.span()) for each in codes if _is_unexplained(each)]
    return apart(found)


def apart(found: Iterable[Secret]) -> tuple[Secret, ...]:
    """Those that overlap become one."""
    joined: list[Secret] = []
    for each in sorted(found):
        if joined and each.start < joined[-1].end:
            last = joined.pop()
            each = Secret(last.start, max(last.end, each.end), last.is_password or each.is_password)
        joined.append(each)
    return tuple(joined)


def replaced(text: str, found: Iterable[Secret], by: Callable[[str], str]) -> str:
    position, parts = 0, []
    for start, end, _ in found:
        parts += [text[position:start], by(text[start:end])]
        position = end
    return "".join(parts) + text[position:]


def values_in(text: str, wary: bool = False) -> list[str]:
    return [text[start:end] for start, end, _ in find(text, wary)]


def holds_secret(text: str) -> bool:
    """For a text that the owner wants kept, where a false alarm costs little."""
    return bool(find(text, wary=True))


def holds_credential(text: str) -> bool:
    return any(each.is_password for each in find(text))


def holds_code(text: str) -> bool:
    """Whether it holds anything that could be a secret's value, with or without words that say so."""
    codes = words.CODE.finditer(words.CUE.sub(" ", plain(text)))
    return any(not words.NO_CODE.match(each.string, each.start()) for each in codes) or holds_credential(text)


def speaks_of_password(text: str) -> bool:
    return any(cue["password"] for cue in words.CUE.finditer(plain(text)))


def name_of(text: str) -> str:
    """The first words that say what a memo's secret is for, such as 幼儿园门禁."""
    parts = words.PAUSE.split(replaced(text, find(text, wary=True), lambda value: "\n"), maxsplit=12)
    names = [name for each in parts[:12] if len(name := words.PADDING.sub("", each)) > 1]
    cued = (each for each in names if words.CUE.search(plain(each)) and each in text.partition("\n")[0])
    return next(cued, names[0] if names else "")


def _by_shape(text: str, folded: str) -> Iterator[Secret]:
    for key in words.KEY.finditer(folded):
        yield Secret(*key.span(key.lastindex or 0), is_password=True)
    for mixed in words.MIXED.finditer(text):
        yield Secret(*mixed.span(), is_password=True)
    for number in words.NUMBER.finditer(folded):
        is_real = not number["card"] or _passes_luhn(number[0])
        # No rent and no train has as many digits as a card.
        label = words.SERIAL if len(number[0]) >= _SHORTEST_CARD else words.LABELLED
        if is_real and not label.search(folded, max(0, number.start() - _LABEL), number.start()):
            yield Secret(*number.span())


def _passes_luhn(number: str) -> bool:
    digits = [int(each) for each in reversed(number) if each.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * each, 10)) for each in digits[1::2])) % 10 == 0


def _in_columns(folded: str) -> Iterator[Secret]:
    read_to = 0
    for heading in words.HEADING.finditer(folded):
        cell = next((each for mark, each in words.CELLS.items() if mark in heading[0]), words.CELLS[" "])
        names = [each[0].strip(' "') for each in cell.finditer(heading[0])]
        columns = [at for at, name in enumerate(names) if words.COLUMN.fullmatch(name)]
        is_statement = columns and re.search(r"\d\d", "".join(names[columns[0] + 1 :][:1]))
        if heading.start() < read_to or len(names) < 2 or not columns or is_statement:
            continue
        for row in words.ROW.finditer(folded, heading.end()):
            cells, read_to = list(cell.finditer(folded, *row.span())), row.start()
            if len(cells) <= columns[0]:
                break
            for each in (cells[at] for at in columns if at < len(cells)):
                if value := words.IN_A_CELL.fullmatch(folded, *each.span()):
                    yield Secret(*value.span(1), is_password=True)


def _after(cue: re.Match[str], folded: str, wary: bool) -> list[Secret]:
    """The values that follow a cue: codes if there are any, and otherwise words."""
    is_password, position, found = bool(cue["password"]), cue.end(), list[Secret]()
    if phrase := (words.SEED if cue["seed"] else words.DIAL).match(folded, position):
        return [Secret(*phrase.span(1), is_password)]
    for code in words.CODE.finditer(folded, position, position + 2 * _REACH):
        gap = folded[position : code.start()]
        is_next = bool((words.NEXT_VALUE if found else words.JUST_AFTER).fullmatch(gap))
        near = words.NEAR_A_PASSWORD if is_password else words.NEAR_A_LOCK
        if not is_next and (found or len(gap) > _LABEL):
            break
        is_near = is_next or (near.fullmatch(gap) and not _is_english(cue, gap))
        if is_near and _is_value(code, cue, gap, is_stated=is_next and not found):
            found.append(Secret(*code.span(), is_password))
            position = code.end()
    said = words.IN_WORDS.match(folded, cue.end()) or (wary and words.LOOSE_WORDS.match(folded, cue.end()))
    if said and cue["any"] and not words.NO_VALUE.search(said[1]):
        is_around_a_code = found and not words.ONLY_LEADS_IN.fullmatch(folded, said.start(1), found[0].start)
        if not found or (is_around_a_code and found[0].start < said.end()):
            found.append(Secret(*said.span(1), is_password))
    return found


def _is_english(cue: re.Match[str], gap: str) -> bool:
    return (cue[0] + gap).isascii()


def _is_value(code: re.Match[str], cue: re.Match[str], gap: str, *, is_stated: bool) -> bool:
    if words.NO_VALUE_IN_CODE.search(code[0]) or words.UNIT.match(code.string, code.end()):
        return False
    if not words.HAS_DIGIT.search(code[0]):
        # In English and in programs, any word may follow `password`.
        is_set_off = cue["any"] and (not _is_english(cue, gap) or gap.strip(" \n")) and "，" not in gap
        is_alone = not words.MORE_ENGLISH.match(code.string, code.end())
        return bool(is_set_off and is_alone and len(code[0]) > 3 and not words.CUE.search(code[0]))
    if cue["paper"] and len(code[0]) < _SHORTEST_NUMBER:
        return False
    if _is_english(cue, gap) and not cue["any"] and not words.ENGLISH_CODE.fullmatch(code[0]):
        return False
    # A password may well be a date or a phone number.
    return (is_stated and bool(cue["any"]) and "\n" not in gap) or _is_unexplained(code)


def _before(cue: re.Match[str], folded: str) -> list[Secret]:
    """As in 8842是大门的 and 芝麻开门是暗号."""
    start = max(0, cue.start() - _REACH // 2)
    if not words.ENDS_A_CLAUSE.match(folded, cue.end()) or not (
        named := words.NAMED_AFTER.search(folded, start, cue.start())
    ):
        return []
    codes = [
        each for each in words.CODE.finditer(folded, start, named.start()) if each.end() == named.start()
    ]
    if codes and words.HAS_DIGIT.search(codes[0][0]) and _is_unexplained(codes[0]):
        return [Secret(*codes[0].span(), bool(cue["password"]))]
    said = words.WHOLE_CLAUSE.search(folded, start, named.start())
    is_said = said and cue["spoken"] and not words.NO_VALUE.search(said[0])
    return [Secret(*said.span(), is_password=True)] if said and is_said else []


def _is_unexplained(code: re.Match[str]) -> bool:
    text, start = code.string, code.start()
    return not (
        words.NO_CODE.match(text, start)
        or words.UNIT.match(text, code.end())
        or words.LABELLED.search(text, max(0, start - _LABEL), start)
        or words.CUE.fullmatch(code[0])
    )
