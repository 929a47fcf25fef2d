"""OFD (GB/T 33190), the format of Chinese invoices and official letters.

    document = Ofd(data)
    document.texts(0)        # the first page's text, with positions
    document.custom_data()   # {"发票号码": ...}
    document.embedded_xml()  # attachments and custom tags

A file that is broken or past a limit raises `Refusal`.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from xml.etree.ElementTree import Element

from kairos.errors import Refusal
from kairos.reading import formats
from kairos.reading.glyphs import as_typed
from kairos.reading.packages import BROKEN, Package, beside

_USUAL_SIZE = 3.5


@dataclass(frozen=True)
class PlacedText:
    """A run of text. Lengths are millimetres from the page's top left corner."""

    text: str
    left: float
    baseline: float
    size: float
    object_id: str
    """The ID by which a custom tag refers to it, if it has one."""


@dataclass(frozen=True)
class _Document:
    path: str
    root: Element


class Ofd:
    def __init__(self, data: bytes) -> None:
        self._package = Package(data)
        self._package.check_size()
        # The indexes and templates are the same for every page.
        self._xml = lru_cache(maxsize=8)(self._package.xml)
        self._root = self._xml("OFD.xml")
        paths = [beside("OFD.xml", each.text or "") for each in self._root.iter("DocRoot")]
        self._documents = [_Document(path, self._xml(path)) for path in dict.fromkeys(paths)]
        self._pages = [(each, page) for each in self._documents for page in each.root.iterfind("Pages/Page")]
        if not self._pages:
            raise Refusal(BROKEN)
        if len(self._pages) > formats.MAX_PAGES:
            raise Refusal(f"页数太多（{len(self._pages)} 页，上限 {formats.MAX_PAGES} 页），请拆开再发。")

    @property
    def page_count(self) -> int:
        return len(self._pages)

    def custom_data(self) -> dict[str, str]:
        return {each.get("Name", ""): (each.text or "").strip() for each in self._root.iter("CustomData")}

    def embedded_xml(self) -> Iterator[tuple[str, Element]]:
        """The name and the root of each XML attachment and custom tag file. Tags have no namespaces."""
        for document in self._documents:
            for index_tag in ("Attachments", "CustomTags"):
                for path, index in self._referred(document, index_tag):
                    for location in index.iter("FileLoc"):
                        name = self._locate(path, location.text or "", document)
                        if name.endswith((".xml", ".xbrl")) and name in self._package:
                            yield name, self._xml(name)

    def texts(self, page: int) -> list[PlacedText]:
        """Of a page, counted from 0: its template's, its own and its annotations', in the file's order."""
        return [
            text
            for layer, origin in self._layers(page)
            for each in layer.iter("TextObject")
            for text in _runs(each, origin)
        ]

    def pictures(self, page: int) -> Iterator[bytes]:
        document, _ = self._pages[page]
        used = {
            each.get("ResourceID") for layer, _ in self._layers(page) for each in layer.iter("ImageObject")
        }
        for resource_tag in ("CommonData/DocumentRes", "CommonData/PublicRes"):
            for path, resources in self._referred(document, resource_tag):
                folder = resources.get("BaseLoc") or "."
                for media in resources.iter("MultiMedia"):
                    file = (media.findtext("MediaFile") or "").strip()
                    name = beside(path, file if file.startswith("/") else f"{folder}/{file}")
                    if media.get("ID") in used and name in self._package:
                        yield self._package.read(name)

    def _layers(self, number: int) -> Iterator[tuple[Element, list[float]]]:
        """What is drawn on a page, each with the origin of its coordinates."""
        document, entry = self._pages[number]
        page = self._xml(beside(document.path, entry.get("BaseLoc", "")))
        wanted = {each.get("TemplateID") for each in page.iter("Template")}
        for template in document.root.iter("TemplatePage"):
            if template.get("ID") in wanted:
                yield self._xml(beside(document.path, template.get("BaseLoc", ""))), [0, 0]
        yield page, [0, 0]
        for path, index in self._referred(document, "Annotations"):
            for annotated in index.iter("Page"):
                name = self._locate(path, annotated.findtext("FileLoc") or "", document)
                if annotated.get("PageID") == entry.get("ID") and name in self._package:
                    for appearance in self._xml(name).iter("Appearance"):
                        yield appearance, _numbers(appearance.get("Boundary"), [0, 0])

    def _referred(self, document: _Document, tag: str) -> Iterator[tuple[str, Element]]:
        for reference in document.root.iterfind(tag):
            path = beside(document.path, reference.text or "")
            if path.endswith(".xml") and path in self._package:
                yield path, self._xml(path)

    def _locate(self, index: str, reference: str, document: _Document) -> str:
        """Some programs count from the document's folder, and not from the index's."""
        name = beside(index, reference)
        return name if name in self._package else beside(document.path, reference)


def in_rows(texts: Sequence[PlacedText]) -> list[list[PlacedText]]:
    """Rows top first, each from left to right."""
    rows: list[list[PlacedText]] = []
    for text in sorted(texts, key=lambda each: each.baseline):
        first = rows[-1][0] if rows else None
        if first and text.baseline - first.baseline <= min(first.size, text.size) / 2:
            rows[-1].append(text)
        else:
            rows.append([text])
    return [sorted(row, key=lambda each: each.left) for row in rows]


def text_of(texts: Sequence[PlacedText]) -> str:
    """In reading order. A label written downwards, a character at a time, stays one word."""
    words: list[PlacedText] = []
    for before, text in zip([None, *texts], texts, strict=False):
        if before and _is_next_downwards(before, text):
            words[-1] = replace(words[-1], text=words[-1].text + text.text)
        else:
            words.append(text)
    return as_typed("\n".join(" ".join(each.text for each in row) for row in in_rows(words)))


def _is_next_downwards(upper: PlacedText, lower: PlacedText) -> bool:
    are_characters = all(len(each.text) == 1 and not each.text.isascii() for each in (upper, lower))
    is_below = upper.size / 2 < lower.baseline - upper.baseline < 2.5 * upper.size
    return are_characters and is_below and abs(lower.left - upper.left) < upper.size / 2


def _runs(text_object: Element, origin: Sequence[float]) -> Iterator[PlacedText]:
    left, top = _numbers(text_object.get("Boundary"), [0, 0])
    a, b, c, d, e, f = _numbers(text_object.get("CTM"), [1, 0, 0, 1, 0, 0])
    [size] = _numbers(text_object.get("Size"), [_USUAL_SIZE])
    x = y = 0.0
    for code in text_object.iter("TextCode"):
        # A run without a position goes on from the one before.
        [x], [y] = _numbers(code.get("X"), [x]), _numbers(code.get("Y"), [y])
        if text := (code.text or "").strip():
            yield PlacedText(
                text,
                left=origin[0] + left + a * x + c * y + e,
                baseline=origin[1] + top + b * x + d * y + f,
                size=size * math.hypot(c, d),
                object_id=text_object.get("ID", ""),
            )


def _numbers(written: str | None, default: list[float]) -> list[float]:
    """As many as `default` has. A position that makes no sense must not cost the text."""
    try:
        numbers = [float(each) for each in (written or "").split()[: len(default)]]
    except ValueError:
        return default
    return numbers if len(numbers) == len(default) and all(map(math.isfinite, numbers)) else default
