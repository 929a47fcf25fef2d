"""The smallest documents of each format that hold given text."""

import io
import struct
import zipfile

from openpyxl import Workbook

_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_SPACES = (
    f'xmlns:r="{_RELATIONS}" xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    ' xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"'
    ' xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main"'
)


def zipped(members):
    made = io.BytesIO()
    with zipfile.ZipFile(made, "w", zipfile.ZIP_DEFLATED) as file:
        for name, data in members.items():
            file.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return made.getvalue()


def _related(*targets):
    rows = "".join(
        f'<Relationship Id="r{n}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for n, (kind, target) in enumerate(targets)
    )
    return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{rows}</Relationships>'


def docx(*paragraphs, header=""):
    """What follows a `*` is bold."""
    bold = "</w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>"
    body = "".join(f"<w:p><w:r><w:t>{each.replace('*', bold)}</w:t></w:r></w:p>" for each in paragraphs)
    return zipped(
        {
            "_rels/.rels": _related(("officeDocument", "word/document.xml")),
            "word/document.xml": f"<w:document {_SPACES}><w:body>{body}</w:body></w:document>",
            "word/header1.xml": f"<w:hdr {_SPACES}><w:p><w:r><w:t>{header}</w:t></w:r></w:p></w:hdr>",
        }
    )


def xlsx(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(made := io.BytesIO())
    return made.getvalue()


def pptx(*slides, last_notes=""):
    """The files are numbered against the slides' order, as after moving slides about."""

    def slide(text):
        shape = f"<p:sp><p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"
        return f"<p:sld {_SPACES}><p:cSld><p:spTree>{shape}</p:spTree></p:cSld></p:sld>"

    names = [f"slides/slide{len(slides) - n}.xml" for n in range(len(slides))]
    order = "".join(f'<p:sldId id="{256 + n}" r:id="r{n}"/>' for n in range(len(slides)))
    return zipped(
        {
            "_rels/.rels": _related(("officeDocument", "ppt/presentation.xml")),
            "ppt/presentation.xml": f"<p:presentation {_SPACES}>"
            f"<p:sldIdLst>{order}</p:sldIdLst></p:presentation>",
            "ppt/_rels/presentation.xml.rels": _related(*(("slide", name) for name in names)),
            "ppt/slides/_rels/slide1.xml.rels": _related(("notesSlide", "../notes.xml")),
            "ppt/notes.xml": slide(last_notes),
        }
        | {f"ppt/{name}": slide(text) for name, text in zip(names, slides, strict=True)}
    )


def ppt_stream(*slides):
    """The records of a PowerPoint 97 file, and where its last edit is. Each slide is a title and a box."""

    def record(kind, body, flags=0):
        return struct.pack("<HHI", flags, kind, len(body)) + body

    entries = b"".join(
        record(0x03F3, struct.pack("<5I", 2 + n, 0, 0, 256 + n, 0))
        + record(0x0FA0, title.encode("utf-16-le"))
        for n, (title, _) in enumerate(slides)
    )
    objects = [record(0x03E8, record(0x0FF0, entries, 0xF), 0xF)]
    objects += [record(0x03EE, record(0x0FA0, box.encode("utf-16-le")), 0xF) for _, box in slides]
    offsets = [sum(map(len, objects[:n])) for n in range(len(objects) + 1)]
    directory = record(0x1772, struct.pack(f"<{len(offsets)}I", len(objects) << 20 | 1, *offsets[:-1]))
    edit = record(0x0FF5, struct.pack("<5I", 0, 0, 0, offsets[-1], 1))
    return b"".join(objects) + directory + edit, offsets[-1] + len(directory)


def epub(**chapters):
    numbers = range(len(chapters))
    manifest = "".join(
        f'<item id="c{n}" href="{n}.xhtml" media-type="application/xhtml+xml"/>' for n in numbers
    )
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
            '<rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
            "book.opf": '<package xmlns="http://www.idpf.org/2007/opf">'
            f"<manifest>{manifest}</manifest><spine>{spine}</spine></package>",
        }
        | {
            f"{n}.xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml"><body><h1>{title}</h1><p>{text}</p></body></html>'
            for n, (title, text) in enumerate(chapters.items())
        }
    )


def placed(text, left, top):
    code = f'<TextCode X="0" Y="3"><![CDATA[{text}]]></TextCode>'
    return f'<TextObject ID="9" Boundary="{left} {top} 40 5" Size="3">{code}</TextObject>'


def ofd_members(*pages, template=""):
    space = 'xmlns="http://www.ofdspec.org/2016"'
    listed = "".join(f'<Page ID="{n}" BaseLoc="Pages/{n}.xml"/>' for n in range(len(pages)))
    return {
        "OFD.xml": f'<OFD {space}><DocBody><DocInfo><CustomData Name="发票号码">2401</CustomData></DocInfo>'
        "<DocRoot>/Doc_0/Document.xml</DocRoot></DocBody></OFD>",
        "Doc_0/Document.xml": f'<Document {space}><CommonData><TemplatePage ID="t" BaseLoc="Template.xml"/>'
        f"<DocumentRes>Res.xml</DocumentRes></CommonData><Pages>{listed}</Pages>"
        "<Attachments>Attachs/Index.xml</Attachments></Document>",
        "Doc_0/Template.xml": f"<Page {space}>{template}</Page>",
        "Doc_0/Res.xml": '<Res BaseLoc="Res">'
        '<MultiMedia ID="p"><MediaFile>p.png</MediaFile></MultiMedia></Res>',
        "Doc_0/Attachs/Index.xml": "<Attachments><FileLoc>invoice.xml</FileLoc></Attachments>",
        "Doc_0/Attachs/invoice.xml": '<a:Invoice xmlns:a="urn:a"><a:Total>318.00</a:Total></a:Invoice>',
    } | {
        f"Doc_0/Pages/{n}.xml": f'<Page {space}><Template TemplateID="t"/>{each}</Page>'
        for n, each in enumerate(pages)
    }


def xlsb(number, number_format):
    """One cell, in a hidden row of a hidden sheet."""

    def records(*pairs):
        return b"".join(
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body
            for kind, body in pairs
        )

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = struct.pack("<II", 1, 1) + wide("r0") + wide("底稿")
    row, cell = struct.pack("<10xBBx4x", 0, 0x10), struct.pack("<IId", 0, 0, number)
    style = struct.pack("<HH12x", 0, number_format)
    return zipped(
        {
            "_rels/.rels": _related(("officeDocument", "xl/workbook.bin")),
            "xl/_rels/workbook.bin.rels": _related(
                ("worksheet", "worksheets/1.bin"), ("styles", "styles.bin")
            ),
            "xl/workbook.bin": records((131, b""), (143, b""), (156, sheet), (144, b""), (132, b"")),
            "xl/styles.bin": records((617, struct.pack("<I", 1)), (47, style), (618, b"")),
            "xl/worksheets/1.bin": records(
                (129, b""), (145, b""), (0, row), (5, cell), (146, b""), (130, b"")
            ),
        }
    )


def ods(text):
    """One cell, in a hidden row of a hidden sheet."""
    spaces = " ".join(
        f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"'
        for each in ("office", "style", "table", "text")
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "content.xml": f"<office:document-content {spaces}><office:automatic-styles>"
            '<style:style style:name="a" style:family="table"><style:table-properties table:display="false"/>'
            "</style:style></office:automatic-styles><office:body><office:spreadsheet>"
            '<table:table table:name="底稿" table:style-name="a">'
            '<table:table-row table:visibility="collapse">'
            f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
            "</table:table-row></table:table></office:spreadsheet></office:body></office:document-content>",
        }
    )
