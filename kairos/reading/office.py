"""An Office document or an EPUB as plain text, in its sheets, slides or chapters.

anydoc's own Markdown would not do: its escapes and emphasis marks fall in the middle of phrases.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import anydoc

from kairos.errors import Refusal
from kairos.reading import slides
from kairos.reading.content import Content, joined, named, of_text
from kairos.reading.embedded import read_pictures
from kairos.reading.packages import BROKEN, Package
from kairos.reading.workbooks import MOST_CELLS, Workbook
from kairos.text.patterns import regex

_LONGEST_HEADING = 24
_DEEPEST_CHAPTER = 3
_WORD_MARGINS = regex(r"word/(?:header|footer|comments)\d*\.xml")


def read_office(data: bytes, progress: Callable[[], None]) -> Content:
    package = Package(data) if data.startswith(b"PK") else None
    if package:
        package.check_size()
    format = anydoc.format_from_bytes(data)
    book = Workbook()
    document = _convert(book.copy_of(data) if format == "xlsx" else data)  # Any Excel format is that.
    if format == "pptx" and package:
        parts = [of_text(text) for text in slides.in_pptx(package)]
    elif format == "ppt" and (texts := slides.in_ppt(data)):
        parts = [of_text(text) for text in texts]
    else:
        parts = _sections(document.blocks, are_sheets=format in ("xlsx", "ods"))
        parts += _titled("注释", (line for note in document.notes for line in _lines(note.blocks)))
    if format == "docx" and package:
        margins = (package.xml(name) for name in package.names() if _WORD_MARGINS.fullmatch(name))
        lines = dict.fromkeys(line for each in margins for line in slides.paragraphs(each))
        parts += _titled("页眉、页脚和批注", (line for line in lines if not line.isdigit()))
    pictured = read_pictures((each.data for each in document.assets), joined(parts).text, progress)
    whole = joined(parts + _titled("插图", [pictured.text]))
    pages = whole.pages if len(whole.pages) > 1 else ()
    left_out = f"表格很大，只有前 {MOST_CELLS // 10_000} 万个单元格能搜到。" if book.is_cut else ""
    return replace(whole, pages=pages, codes=pictured.codes, problem=left_out + pictured.problem)


def _convert(data: bytes) -> anydoc.Document:
    try:
        return anydoc.to_document(data)
    except anydoc.ResourceLimitError as error:
        raise Refusal("文档太大或太复杂。请拆开再发。") from error
    except anydoc.ConvertError as error:
        if isinstance(error, anydoc.EncryptedError) or "EncryptedPackage".encode("utf-16-le") in data:
            raise Refusal("文档有密码。去掉密码再发，才能搜到里面的字。") from error
        if isinstance(error, anydoc.UnsupportedError):
            raise Refusal("文档损坏，或者格式太旧。另存为 docx、xlsx、pptx 或 PDF 再发。") from error
        raise Refusal(BROKEN) from error


def _titled(name: str, lines: Iterable[str]) -> list[Content]:
    text = "\n".join(lines).rstrip()  # A tab at the start is an empty cell.
    return [named(of_text(text), name)] if text else []


def _sections(blocks: list[anydoc.Block], *, are_sheets: bool) -> list[Content]:
    """A word processor's pages exist only once it is laid out, so its text is divided at the headings."""
    groups: list[list[anydoc.Block]] = []
    for block in blocks:
        if not groups or _is_heading(block):
            groups.append([])
        groups[-1].append(block)
    sections = []
    for group in groups:
        name = "表格" if are_sheets else "正文"
        if _is_heading(group[0]):
            heading = " ".join(_inline(group[0].content).split())[:_LONGEST_HEADING]
            name = f"工作表「{heading}」" if are_sheets else f"「{heading}」"
        sections += _titled(name, _lines(group))
    return sections


def _is_heading(block: anydoc.Block) -> bool:
    return block.kind == "heading" and (block.level or 1) <= _DEEPEST_CHAPTER


def _lines(blocks: Iterable[anydoc.Block]) -> Iterator[str]:
    for block in blocks:
        if table := block.table:
            yield from filter(None, map(_row, table.grid))
        elif listing := block.list:
            for number, item in enumerate(listing.items, listing.start):
                marker = item.marker_label or (f"{number}." if listing.marker == "decimal" else "-")
                yield f"{marker} " + "\n".join(_lines(item.blocks))
        elif inner := block.blocks:
            yield from _lines(inner)
        elif text := (block.text or _inline(block.content)).strip():
            yield text


def _row(slots: list[anydoc.CellSlot]) -> str:
    cells = (" ".join(_lines(cell.blocks)) if (cell := slot.cell) else "" for slot in slots)
    return "\t".join(each.replace("\n", " ") for each in cells).rstrip()


def _inline(inlines: list[anydoc.Inline] | None) -> str:
    pieces = []
    for each in inlines or ():
        if each.kind == "line_break":
            pieces.append("\n")
        elif each.kind == "checkbox":
            pieces.append("☑" if each.checked else "☐")
        else:
            pieces.append(each.text or _inline(each.content))
    return "".join(pieces)
