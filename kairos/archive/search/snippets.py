"""The words round a match, as the item has them, with the match marked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from kairos.archive.contents import Contents, whole_text
from kairos.archive.search.spelling import Term, squeeze
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import Item, items
from kairos.reading.content import Content, of_text
from kairos.text.patterns import regex

_BEFORE, _AFTER = 15, 35
_MATCHES_COMPARED = 10
_NUMBER = regex(r"\d(?:[,.:/年月-]?\d)*[年月日号万亿%]?")
_LONGEST_NUMBER = 32


@dataclass(frozen=True)
class Hit:
    item: Item
    snippet: str
    marks: tuple[tuple[int, int], ...]
    """Where the matches start and end in `snippet`."""
    page: int = 0
    """The page, slide, sheet or chapter of the match, from 1, which `snippet` names. 0 if there is none."""
    close: bool = False
    """True if the item does not hold all of the query's words."""


def hits_for(
    catalog: Catalog, contents: Contents, terms: Mapping[int, Sequence[Term]], *, close: bool = False
) -> list[Hit]:
    """For each item, in order, with the terms that it was found by."""
    found = {item.id: item for item in catalog.find(items.c.id.in_(list(terms)))}
    stored = contents.stored_for(list(terms))
    return [
        replace(_hit_in(found[each], stored.get(each, of_text("")), terms[each]), close=close)
        for each in terms
        if each in found
    ]


def _hit_in(item: Item, content: Content, terms: Sequence[Term]) -> Hit:
    if _best_match(item.note, terms) is None and (hit := _hit_on_page(item, content, terms)):
        return hit
    text = whole_text(content)
    for field in (item.note, text, item.summary, " ".join(item.tags), item.name, item.title):
        if (start := _best_match(field, terms)) is not None:
            snippet = _snippet(field, start, terms)
            return Hit(item, snippet, _marks(snippet, terms))
    return Hit(item, _cut(item.summary or " ".join(text[:200].split()), 0, _BEFORE + _AFTER), ())


def _hit_on_page(item: Item, content: Content, terms: Sequence[Term]) -> Hit | None:
    """On the first of the pages that hold the most terms."""
    texts = content.page_texts()
    counts = [sum(bool(term.pattern.search(page)) for term in terms) for page in map(squeeze, texts)]
    if any(counts):
        number = counts.index(max(counts)) + 1
        text = texts[number - 1].rstrip()
        start = _best_match(text, terms) or 0
    elif texts and (across := _best_match(content.text, terms)) is not None:
        number, text, start = content.page_at(across), content.text, across  # It runs over a page break.
    else:
        return None
    place, snippet = f"{content.pages[number - 1].name}：", _snippet(text, start, terms)
    marks = tuple((len(place) + begin, len(place) + end) for begin, end in _marks(snippet, terms))
    return Hit(item, place + snippet, marks, number)


def _snippet(text: str, start: int, terms: Sequence[Term]) -> str:
    return _cut(text, max(0, start - _BEFORE), start + _AFTER + max(len(term.text) for term in terms))


def _cut(text: str, begin: int, end: int) -> str:
    """It takes in all of a number or a date, since half of one would be a wrong one."""
    for number in _NUMBER.finditer(text, max(0, begin - _LONGEST_NUMBER), end + _LONGEST_NUMBER):
        if number.start() < end and begin < number.end():
            begin, end = min(begin, number.start()), max(end, number.end())
    return f"{'…' if begin else ''}{' '.join(text[begin:end].split())}{'…' if end < len(text) else ''}"


def _best_match(text: str, terms: Sequence[Term]) -> int | None:
    """Where the first match starts that has the most terms just after it."""
    squeezed = squeeze(text)
    matches = sorted(
        (match.start(), number)
        for number, term in enumerate(terms)
        for match in islice(term.pattern.finditer(squeezed), _MATCHES_COMPARED)
    )
    if not matches:
        return None
    left = max(
        (start for start, _ in matches),
        key=lambda start: len({number for at, number in matches if start <= at < start + _AFTER}),
    )
    # Folding changes lengths, so the position is counted back: in strides, then by character.
    position = 0
    for stride in (256, 16, 1):
        while (width := len(squeeze(text[position : position + stride]))) <= left:
            left -= width
            position += stride
    return position


def _marks(text: str, terms: Sequence[Term]) -> tuple[tuple[int, int], ...]:
    """The stretches of a short `text` that match any of the terms, in order and apart."""
    origins = [position for position, each in enumerate(text) for _ in squeeze(each)]
    squeezed = squeeze(text)
    spans: list[tuple[int, int]] = []
    for at, origin in enumerate(origins):
        if ends := [match.end() for term in terms if (match := term.pattern.match(squeezed, at))]:
            start, end = origin, origins[max(ends) - 1] + 1
            if spans and start <= spans[-1][1]:
                start, earlier_end = spans.pop()
                end = max(end, earlier_end)
            spans.append((start, end))
    return tuple(spans)
