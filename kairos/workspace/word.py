"""Word documents. A model reads one as lines, edits those lines, and writes a new one in Markdown."""

import io
import re
from collections.abc import Iterator
from copy import deepcopy
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

import docx
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor
from markdown_it import MarkdownIt

from kairos.errors import Refusal
from kairos.text.patterns import regex

_IS_SHOWN = 'not(ancestor::*[local-name()="Fallback"])'  # A text box is stored twice.
_LINES = f".//w:p[not(ancestor::w:tr[not(.//w:tr)])][{_IS_SHOWN}] | .//w:tr[not(.//w:tr)][{_IS_SHOWN}]"
_MARKS = {qn("w:tab"): "\t", qn("w:br"): "↵", qn("w:p"): "↵"}
_CELL_MARGINS = 11  # points
_BLANK = regex("[_＿]{3,}")
# Markdown's own rule leaves the stars in **结论：**可行.
_EMPHASIS = regex(r"\*\*(?P<bold>.+?)\*\*|(?<![\da-zA-Z*])\*(?P<italic>[^*\s][^*]*)\*|(?P<plain>[^*]+|\*)")


def text_in(data: bytes) -> str:
    """A line for each paragraph and table row. Headers and footers come last."""
    return "\n".join(map(_text, _lines(docx.Document(io.BytesIO(data)))))


def outline(data: bytes) -> str:
    document = docx.Document(io.BytesIO(data))
    text = "".join(map(_text, _lines(document)))
    counts = {"约 {} 字": len(re.sub(r"[\s|]", "", text)), "{} 个表格": len(document.tables)}
    counts["还有 {} 处横线没填"] = len(_BLANK.findall(text))
    return "，".join(words.format(count) for words, count in counts.items() if count)


def reworded(data: bytes, text: str) -> bytes:
    """Changed to read as `text`. New words take the format of those that they replace or follow."""
    document = docx.Document(io.BytesIO(data))
    lines, wanted = _lines(document), text.split("\n")
    for kind, start, end, first, last in SequenceMatcher(
        None, [*map(_text, lines)], wanted, False
    ).get_opcodes():
        if kind == "equal":
            continue
        previous = lines[start - 1] if start else None
        for line, words in zip_longest(lines[start:end], wanted[first:last]):
            if words is None:
                _remove(line)
                continue
            if line is None or _is_row(line) != words.startswith("|"):
                replaced, line = (
                    line,
                    _added(previous if line is None else line, lines[0], words.startswith("|")),
                )
                if replaced is not None:
                    _remove(replaced)
            _write(line, words)
            previous = line
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def document_of(markdown: str) -> bytes:
    document = _blank_document()
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").disable("emphasis").parse(markdown)
    counters: list[int | None] = []  # one for each open list, which is None for bullets
    paragraph: Any = None
    marker = ""
    for position, token in enumerate(tokens):
        match token.type:
            case "heading_open":
                paragraph = document.add_heading(level=int(token.tag[1]) if position else 0)
            case "bullet_list_open" | "ordered_list_open":
                counters.append(int(token.attrs.get("start", 1)) - 1 if token.tag == "ol" else None)
            case "bullet_list_close" | "ordered_list_close":
                counters.pop()
            case "list_item_open":
                counters[-1] = None if counters[-1] is None else counters[-1] + 1
                marker = "•\t" if counters[-1] is None else f"{counters[-1]}.\t"
            case "paragraph_open":
                paragraph = document.add_paragraph(marker)
                paragraph.paragraph_format.left_indent = Cm(0.75 * len(counters))
                paragraph.paragraph_format.first_line_indent = Cm(-0.75 * bool(marker))
                marker = ""
            case "table_open":
                width = (
                    next(n for n, each in enumerate(tokens[position:]) if each.type == "tr_close") // 3 - 1
                )
                table = document.add_table(0, width, "Table Grid")
            case "tr_open":
                cells = iter(table.add_row().cells)
            case "th_open" | "td_open":
                paragraph = next(cells).paragraphs[0]
                paragraph.paragraph_format.space_before = paragraph.paragraph_format.space_after = Pt(2)
            case "table_close" | "hr":
                if token.type == "table_close":
                    _fit(table)
                document.add_paragraph("_" * 20 * token.markup.startswith("_"))
            case "fence" | "code_block":
                document.add_paragraph(token.content.rstrip())
            case "inline":
                for found in _EMPHASIS.finditer("".join(_inline(token.children or []))):
                    run = paragraph.add_run(found[found.lastgroup or 0])
                    run.bold = bool(found["bold"]) or tokens[position - 1].type == "th_open" or None
                    run.italic = bool(found["italic"]) or None
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def _fit(table: Any) -> None:
    """Each column is as wide as its longest number, in smaller type if need be. Words share what is left."""
    columns = [[cell.text for cell in each.cells] for each in table.columns]
    # In ems. A digit takes up to 0.6, and two Chinese characters always fit.
    least = [max([2, *(0.6 * len(e) for e in re.findall("[!-~]{1,20}", " ".join(each)))]) for each in columns]
    longest = [min(30, max(1, *map(len, each))) for each in columns]
    room = sum(each.width.pt - _CELL_MARGINS for each in table.columns)
    size = max(7, min(12, int(room / sum(least))))
    spare = max(0, room - size * sum(least)) / sum(longest)
    table.autofit = False
    for column, ems, length in zip(table.columns, least, longest, strict=True):
        column.width = Pt(_CELL_MARGINS + size * ems + spare * length)
        for cell in column.cells:
            cell.width = column.width
            for run in cell.paragraphs[0].runs:
                run.font.size = Pt(size)


def _blank_document() -> Any:
    """A4, in the black type of a Chinese office."""
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.sections[0].page_width, document.sections[0].page_height = Cm(21), Cm(29.7)
    sizes = {"Normal": 12, "Title": 20, "Heading 1": 16, "Heading 2": 14}
    for name, size in ({f"Heading {level}": 12 for level in range(3, 7)} | sizes).items():
        style: Any = document.styles[name]
        style.font.size, style.font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        style.paragraph_format.space_after = Pt(12 if name == "Title" else 6)
        style.paragraph_format.alignment = int(name == "Title")
        for border in style.element.xpath(".//w:pBdr"):
            border.getparent().remove(border)
        fonts = style.element.rPr.get_or_add_rFonts()
        fonts.attrib.clear()
        fonts.set(qn("w:eastAsia"), "宋体" if name == "Normal" else "黑体")
    return document


def _inline(tokens: list[Any]) -> Iterator[str]:
    """A link stays text."""
    address = ""
    for token in tokens:
        address = token.attrs.get("href", address)
        if token.type == "link_close":
            yield f"（{address}）" * (token.markup != "autolink")
        yield "\n" if token.type.endswith("break") else re.sub("<br ?/?>", "\n", token.content)


def _lines(document: Any) -> list[Any]:
    parts = (
        each.target_part
        for each in document.part.rels.values()
        if each.reltype.endswith(("header", "footer"))
    )
    return [
        line for root in (document.element, *(each.element for each in parts)) for line in root.xpath(_LINES)
    ]


def _is_row(line: Any) -> bool:
    return bool(line.tag == qn("w:tr"))


def _cells(line: Any) -> list[Any]:
    return list(line.xpath(".//w:tc")) if _is_row(line) else [line]


def _characters(cell: Any) -> list[tuple[Any, str]]:
    """Each with the element that holds it. A paragraph's do not include those of a text box in it."""
    paragraphs = [cell] if cell.tag == qn("w:p") else cell.xpath("./w:p | ./w:sdt//w:p")
    return [
        (element, character)
        for paragraph in paragraphs
        for element in (paragraph, *paragraph.xpath(".//w:t | .//w:r/w:tab | .//w:r/w:br"))
        if element is paragraph or next(element.iterancestors(qn("w:p"))) is paragraph
        for character in _MARKS.get(element.tag) or element.text or ""
    ][1:]


def _shown(cell: Any) -> str:
    return "".join(each for _, each in _characters(cell)).replace("|", "｜").replace("\n", " ")


def _text(line: Any) -> str:
    return f"| {' | '.join(map(_shown, _cells(line)))} |" if _is_row(line) else _shown(line)


def _write(line: Any, words: str) -> None:
    cells = _cells(line)
    texts = (
        [each.strip() for each in words.strip()[1:].removesuffix("|").split("|")]
        if _is_row(line)
        else [words]
    )
    if len(texts) != len(cells):
        raise Refusal(f"表格的这一行有 {len(cells)} 格，改后也要是 {len(cells)} 格。")
    for cell, text in zip(cells, texts, strict=True):
        if not _is_row(line) or text != _shown(cell).strip():
            _reword(cell, text)


def _reword(cell: Any, text: str) -> None:
    old = _characters(cell)
    held: dict[Any, str] = {element: "" for element, _ in old}
    for kind, start, end, first, last in SequenceMatcher(None, _shown(cell), text, False).get_opcodes():
        if kind == "equal":
            for element, character in old[start:end]:
                held[element] += character
        elif first < last:
            element = _holder(cell, [each for each, _ in old], start, end)
            held[element] = held.get(element, "") + text[first:last]
    for element, words in held.items():
        if element.tag not in _MARKS:
            element.text, *further = words.split("↵") if "↵" in text else [words]
            element.set(qn("xml:space"), "preserve")
            for each in reversed(further):
                element.addnext(following := deepcopy(element))
                following.text = each
                element.addnext(OxmlElement("w:br"))
        elif not words and element.tag != qn("w:p"):
            element.getparent().remove(element)


def _holder(cell: Any, old: list[Any], start: int, end: int) -> Any:
    """The element for words that take the place of the characters from `start` to `end`."""
    before, after = old[max(start - 1, 0) : start], old[start : start + 1]
    for each in (*old[start:end], *before, *old[end : end + 1]):
        if each.tag not in _MARKS:
            return each
    for mark in (each for each in (*before, *after) if each.tag != qn("w:p")):
        (mark.addnext if mark in before else mark.addprevious)(element := OxmlElement("w:t"))
        return element
    # In the type that Word would use for what is typed into an empty paragraph.
    paragraph = before[0] if before else next(cell.iter(qn("w:p")))
    run = paragraph.add_r()
    run.extend(map(deepcopy, paragraph.xpath("./w:pPr/w:rPr")))
    return run.add_t("")


def _added(previous: Any, first: Any, is_row: bool) -> Any:
    """An empty line after `previous`, in its format."""
    like = first if previous is None else previous
    if is_row and not _is_row(like):
        raise Refusal("只能在已有的表格里加行。")
    is_after_table = _is_row(like) and not is_row
    line: Any = OxmlElement("w:p") if is_after_table else deepcopy(like)
    for extra in line.xpath(".//w:drawing | .//w:pict | .//w:sectPr | .//w:bookmarkStart | .//w:bookmarkEnd"):
        extra.getparent().remove(extra)
    anchor = like.getparent() if is_after_table else like
    (anchor.addprevious if previous is None else anchor.addnext)(line)
    return line


def _remove(line: Any) -> None:
    """A paragraph that holds a picture or ends a section is only emptied, as is the last of its parent."""
    parent = line.getparent()
    if line.xpath(".//w:drawing | .//w:pict | .//w:sectPr") or len(parent.findall(line.tag)) == 1:
        for cell in _cells(line):
            _reword(cell, "")
    else:
        parent.remove(line)
