"""As much of a long text as a model should be given at once: a range, or what bears on a question."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from kairos.archive.search.spelling import squeeze
from kairos.errors import Refusal
from kairos.reading.content import Content
from kairos.text.patterns import regex
from kairos.text.terms import pieces, subject

LONGEST_VIEW = 8000
_PASSAGE = 500
_MOST_PASSAGES = 10
_LEAST_SHARE = 0.25  # of the best passage's score
_MARK = 40  # the room that a page's mark takes, at most
_RANGE = regex(r"(?:第|p\.?)?(\d{1,9})页?(?:[-–—~到至]第?(\d{0,9}))?页?")
_PAGE_IN_QUESTION = regex(r"第(\d{1,4})(?:页?[-~到至]第?(\d{1,4}))?页")


@dataclass(frozen=True)
class _Span:
    page: int
    """From 1, or 0 in a text without pages."""
    start: int
    end: int


def excerpt(content: Content, question: str, pages: str = "", start: int = 0) -> str:
    """With page marks, and a last line on how to get what was left out."""
    if not 0 <= start < len(content.text):
        raise Refusal(f"start 不对：全文共 {len(content.text)} 字。")
    spans = _spans(content)
    total = f"共 {len(content.pages)} 页，" * bool(content.pages) + f"全文 {len(content.text)} 字"
    remark = ""
    if pages.strip() and content.pages:
        wanted = _numbers(pages, len(content.pages))
        spans = [each for each in spans if each.page in wanted]
    elif pages.strip():
        remark = "（这份内容没有分页。）\n"
    elif _size(spans) > LONGEST_VIEW:
        spans = _mentioned(content, spans, question) or spans
    spans = [_Span(each.page, max(each.start, start), each.end) for each in spans if each.end >= start]
    if _size(spans) <= LONGEST_VIEW:
        is_whole = len(spans) >= len(content.pages)
        return remark + _marked(content, spans) + ("" if is_whole else f"\n（{total}）")
    how = "用 pages 或 start" if content.pages else "用 start"
    if not start and (relevant := _relevant(content.text, spans, question)):
        return f"{remark}{_marked(content, relevant)}\n（{total}，以上只是开头和相关的段落。其余{how} 读。）"
    if not start and pieces(subject(question)):
        remark += "（没有段落对得上这个问题，下面只是开头。可以换成文中可能用的词再问。）\n"
    shown = _opening(spans)
    return (
        f"{remark}{_marked(content, shown)}\n（{total}。接着读用 start={shown[-1].end}，或者给出 question。）"
    )


def _spans(content: Content) -> list[_Span]:
    if not content.pages:
        return [_Span(0, 0, len(content.text))]
    edges = [min(page.start, len(content.text)) for page in content.pages] + [len(content.text)]
    return [_Span(number, *edge) for number, edge in enumerate(pairwise(edges), 1)]


def _numbers(pages: str, count: int) -> set[int]:
    numbers: set[int] = set()
    for each in filter(None, re.split("[,、;]", squeeze(re.sub(r"(?<=\d)\s+(?=\d)", ",", pages)))):
        written = _RANGE.fullmatch(each)
        if not written:
            raise Refusal("pages 要写成 3、3-5 或 3,7。")
        first = int(written[1])
        last = first if written[2] is None else int(written[2] or count)
        if not 1 <= first <= min(last, count):
            raise Refusal(f"页码不对：共 {count} 页，从 1 数起。")
        numbers.update(range(first, min(last, count) + 1))
    return numbers or set(range(1, count + 1))


def _mentioned(content: Content, spans: list[_Span], question: str) -> list[_Span]:
    ranges = [(int(a), int(b or a)) for a, b in _PAGE_IN_QUESTION.findall(squeeze(question))]
    return [
        span
        for span in spans
        if span.page and content.pages[span.page - 1].is_numbered
        if any(first <= span.page <= last for first, last in ranges)
    ]


def _size(spans: list[_Span]) -> int:
    return sum(each.end - each.start + _MARK for each in spans)


def _opening(spans: list[_Span]) -> list[_Span]:
    """Whole pages while they fit. A page is cut only if it is too long by itself."""
    shown: list[_Span] = []
    room = LONGEST_VIEW
    for span in spans:
        if _size([span]) > room:
            if _size([span]) > LONGEST_VIEW and room > _MARK:
                shown.append(_Span(span.page, span.start, span.start + room - _MARK))
            break
        shown.append(span)
        room -= _size([span])
    return shown


def _relevant(text: str, spans: list[_Span], question: str) -> list[_Span]:
    """The first passage and the best ones, in order. A term counts for more the fewer passages have it."""
    terms = {squeeze(each.text) for each in pieces(subject(question))}
    if not terms:
        return []
    passages = [passage for span in spans for passage in _passages(text, span)]
    held = []
    for passage in passages:
        squeezed = squeeze(text[passage.start : passage.end])
        held.append([term for term in terms if term in squeezed])
    counts = Counter(term for each in held for term in each)
    scores = [sum(math.log((len(passages) + 1) / counts[term]) for term in each) for each in held]
    if not any(scores):
        return []
    ranked = sorted(range(len(passages)), key=lambda position: -scores[position])[:_MOST_PASSAGES]
    best = [position for position in ranked if scores[position] >= _LEAST_SHARE * scores[ranked[0]]]
    # An answer often runs on past the words that match, so the best two bring their neighbours.
    around = [position + step for position in best[:2] for step in (-1, 1)]
    chosen = sorted({0, *best, *(position for position in around if 0 <= position < len(passages))})
    return [passages[position] for position in chosen]


def _passages(text: str, span: _Span) -> Iterator[_Span]:
    start = span.start
    while start < span.end:
        end = min(start + _PASSAGE, span.end)
        if end < span.end:
            end = max(text.rfind(mark, start + _PASSAGE // 2, end) for mark in "\n。") + 1 or end
        yield _Span(span.page, start, end)
        start = end


def _marked(content: Content, spans: list[_Span]) -> str:
    parts: list[str] = []
    before = _Span(0, 0, 0)
    for span in spans:
        text = content.text[span.start : span.end]
        if span.page != before.page:
            page = content.pages[span.page - 1]
            name = page.name if page.is_numbered else f"{span.page}：{page.name}"
            parts.append(f"\n【{name[: _MARK - 8]}】\n")
            text = text or "（没有文字）"
        elif span.start != before.end and parts:
            parts.append("\n……\n")
        parts.append(text)
        before = span
    return re.sub(r"\n\n(?=【|……)", "\n", "".join(parts)).strip("\n")
