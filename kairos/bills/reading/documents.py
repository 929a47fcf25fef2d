"""Opens a PDF, OFD or XML file for its data and its text by position. It runs in the reading process."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from kairos.bills.reading.printed import LONGEST_PAGE
from kairos.bills.reading.structured import values_in
from kairos.errors import Refusal
from kairos.reading.ofd import Ofd, PlacedText, in_rows
from kairos.reading.packages import parse_xml

Opened = tuple[dict[str, str], list[str]]
"""The values of its data by name, and the text of each page."""


def open_document(file: str, most_pages: int) -> Opened:
    path = Path(file)
    if path.suffix == ".pdf":
        return _open_pdf(path, most_pages)
    if path.suffix == ".ofd":
        return _open_ofd(Ofd(path.read_bytes()), most_pages)
    return values_in(parse_xml(path.read_bytes()), {}), []


def _open_ofd(document: Ofd, most_pages: int) -> Opened:
    pages = [document.texts(page) for page in range(min(document.page_count, most_pages))]
    objects: defaultdict[str, str] = defaultdict(str)
    for text in (text for page in pages for text in page):
        objects[text.object_id] += text.text
    values = document.custom_data()
    for _, root in document.embedded_xml():
        values |= values_in(root, objects)
    return values, [_as_text(page) for page in pages]


def _open_pdf(path: Path, most_pages: int) -> Opened:
    import pypdfium2

    values: dict[str, str] = {}
    try:
        with pypdfium2.PdfDocument(path) as document:
            for index in range(document.count_attachments()):
                with suppress(Refusal, pypdfium2.PdfiumError):  # It is no XML.
                    values |= values_in(parse_xml(bytes(document.get_attachment(index).get_data())), {})
            pages = [document[index] for index in range(min(len(document), most_pages))]
            return values, [_as_text(list(_runs(page.get_textpage()))) for page in pages]
    except pypdfium2.PdfiumError as error:
        raise Refusal("PDF 打不开。") from error


def _runs(page: Any) -> Iterator[PlacedText]:
    """A PDF often draws every label first and the values afterwards, so only positions pair them."""
    import pypdfium2

    run, end = None, 0.0
    for index in range(min(page.count_chars(), 2 * LONGEST_PAGE)):
        character = chr(pypdfium2.raw.FPDFText_GetUnicode(page, index))
        if character.isspace() or not character.isprintable():
            continue
        left, bottom, right, top = page.get_charbox(index, loose=True)
        size, middle = top - bottom, -(top + bottom) / 2
        if run and abs(middle - run.baseline) < size / 2 and -size / 2 < left - end < size / 4:
            run = replace(run, text=run.text + character)
        else:
            yield from [run] if run else []
            run = PlacedText(character, left, middle, size, "")
        end = right
    yield from [run] if run else []


def _as_text(texts: list[PlacedText]) -> str:
    return "\n".join(" ".join(each.text for each in row) for row in in_rows(texts))
