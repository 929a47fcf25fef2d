"""The text of each slide, with its notes. anydoc reads presentations, but runs their slides together."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from kairos.errors import Refusal
from kairos.reading.packages import BROKEN, Package, beside

_PRESENTATION = "ppt/presentation.xml"
_PARTS_WITH_TEXT = ("/diagramData", "/chart", "/notesSlide")

# Record types of [MS-PPT].
_NOTES_ATOM, _SLIDE_ENTRY, _SLIDE_LIST = 0x03F1, 0x03F3, 0x0FF0
_WIDE_TEXT, _NARROW_TEXT = 0x0FA0, 0x0FA8
_SLIDES, _NOTES = 0, 2


def in_pptx(package: Package) -> list[str]:
    targets = {each.get("Id"): target for each, target in _related(package, _PRESENTATION)}
    texts = []
    for entry in package.xml(_PRESENTATION).iterfind("sldIdLst/sldId"):
        relation = next((value for name, value in entry.attrib.items() if name.endswith("}id")), None)
        if (slide := targets.get(relation)) is None:
            raise Refusal(BROKEN)
        extras = [
            target
            for each, target in _related(package, slide)
            if each.get("Type", "").endswith(_PARTS_WITH_TEXT) and target in package
        ]
        texts.append("\n".join(line for part in (slide, *extras) for line in paragraphs(package.xml(part))))
    return texts


def paragraphs(root: Element) -> Iterator[str]:
    """The lines of any Office Open XML part. A table's row is one line."""
    waiting = [root]
    while waiting:
        element = waiting.pop()
        if element.tag == "tr":
            line = "\t".join(" ".join(map(_paragraph, cell.iter("p"))) for cell in element.iterfind("tc"))
        elif element.tag in ("p", "v"):  # `v` is a chart's label or value.
            line = element.text or "" if element.tag == "v" else _paragraph(element)
        else:
            waiting += reversed([each for each in element if each.tag != "Fallback"])
            continue
        if line.strip():
            yield line.strip()


def _paragraph(element: Element) -> str:
    return "".join(
        " " if each.tag == "br" else each.text or "" for each in element.iter() if each.tag in ("t", "br")
    )


def _related(package: Package, part: str) -> list[tuple[Element, str]]:
    index = beside(part, f"_rels/{part.rpartition('/')[2]}.rels")
    relations = package.xml(index) if index in package else ()
    return [(each, beside(part, each.get("Target", ""))) for each in relations]


@dataclass(frozen=True)
class _Record:
    type: int
    instance: int
    is_container: bool
    body: memoryview

    def children(self) -> Iterator["_Record"]:
        position = 0
        while self.is_container and position + 8 <= len(self.body):
            yield (child := _record_at(self.body, position))
            position += 8 + len(child.body)

    def number_at(self, position: int) -> int:
        return int(struct.unpack_from("<I", self.body, position)[0])

    def lines(self) -> Iterator[str]:
        if self.type in (_WIDE_TEXT, _NARROW_TEXT):
            text = str(self.body, "utf-16-le" if self.type == _WIDE_TEXT else "latin-1", "replace")
            # A lone star stands for a field, such as the slide's number.
            yield from (line.strip() for line in text.splitlines() if line.strip() not in ("", "*"))
        for child in self.children():
            yield from child.lines()


def in_ppt(data: bytes) -> list[str]:
    """For PowerPoint 97-2003. Empty if the file's directory of slides is damaged."""
    import olefile

    try:
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            stream, user = (file.openstream(name).read() for name in ("PowerPoint Document", "Current User"))
        return slides_in_stream(stream, last_edit=struct.unpack_from("<I", user, 16)[0])
    except MemoryError:
        raise
    except Exception:  # olefile has many kinds, and a record may point anywhere.
        return []


def slides_in_stream(stream: bytes, last_edit: int) -> list[str]:
    view = memoryview(stream)
    objects = {number: _record_at(view, offset) for number, offset in _directory(view, last_edit).items()}
    document = objects[_record_at(view, last_edit).number_at(16)]
    lists = {each.instance: each for each in document.children() if each.type == _SLIDE_LIST}
    slides: dict[int, list[str]] = {}
    lines: list[str] = []
    # Each slide's entry is followed by the text of its placeholders. Text boxes are in the slide itself.
    boxes: dict[int, _Record] = {}
    for record in lists[_SLIDES].children():
        if record.type == _SLIDE_ENTRY:
            slide_id = record.number_at(12)
            lines, boxes[slide_id] = slides.setdefault(slide_id, []), objects[record.number_at(0)]
        lines += record.lines()
    for slide_id, slide in boxes.items():
        slides[slide_id] += slide.lines()
    for entry in lists[_NOTES].children() if _NOTES in lists else ():
        if entry.type == _SLIDE_ENTRY:
            notes = objects[entry.number_at(0)]
            slide_id = next(each.number_at(0) for each in notes.children() if each.type == _NOTES_ATOM)
            slides.get(slide_id, []).extend(notes.lines())
    return ["\n".join(each) for each in slides.values()]


def _directory(stream: memoryview, edit_at: int) -> dict[int, int]:
    """Where each object starts. Every save appends what it changed, and points back to the save before."""
    offsets: dict[int, int] = {}
    while edit_at:
        edit = _record_at(stream, edit_at)
        entries = _record_at(stream, edit.number_at(12))
        position = 0
        while position < len(entries.body):
            count, first = divmod(entries.number_at(position), 2**20)
            for index in range(count):
                offsets.setdefault(first + index, entries.number_at(position + 4 + 4 * index))
            position += 4 + 4 * count
        earlier = edit.number_at(8)
        edit_at = earlier if earlier < edit_at else 0
    return offsets


def _record_at(data: memoryview, position: int) -> _Record:
    flags, type, length = struct.unpack_from("<HHI", data, position)
    return _Record(type, flags >> 4, flags & 0xF == 0xF, data[position + 8 : position + 8 + length])
