"""PDFs written operator by operator, whose text layer need not be what the page shows."""

import io
import zlib

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_GLYPH = 48
_CHINESE = "⼯商银⾏⻔⼝⻓⻘\uf9dd率房屋租赁合同谢惠顾ocel \ufb01\ufb03"
HELVETICA = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"


def stream(data, entries=""):
    data = zlib.compress(data.encode() if isinstance(data, str) else data)
    return f"<<{entries}/Filter/FlateDecode/Length {len(data)}>>\nstream\n".encode() + data + b"\nendstream"


def _code(character):
    """Each is drawn with a glyph that every font has, so no Chinese font is needed."""
    return f"{_CHINESE.index(character) + 36:04x}"


def text(words, x=20, y=150, font="F", before=""):
    shown = f"({words})" if font == "F" else f"<{''.join(map(_code, words))}>"
    return f"q BT {before} /{font} 12 Tf {x} {y} Td {shown} Tj ET Q\n"


def outlines(words):
    """Lettering as filled shapes, 48 units high, and its width."""
    font = ImageFont.load_default(_GLYPH * 0.8)
    image = Image.new("1", (round(font.getlength(words)) + 1, _GLYPH))
    ImageDraw.Draw(image).text((0, 0), words, 1, font)
    dots = "".join(f"{x} {_GLYPH - y} 1 1 re " for y, x in np.argwhere(np.asarray(image)))
    return f"{dots}f\n" if dots else "", image.width


class Sheet:
    """One page. The font `F` is Helvetica, and `C` a Chinese one that is not embedded."""

    def __init__(self, size=(300, 200)):
        self.size, self.objects, self.pictures, self.annotations = size, [], "", []
        self.fonts = f"/F {HELVETICA}" + self._chinese("C", "H") + self._chinese("V", "V")

    def add(self, body):
        self.objects.append(body.encode() if isinstance(body, str) else body)
        return f"{len(self.objects) + 3} 0 R"

    def _chinese(self, name, direction):
        ranges = "".join(f"1 beginbfchar <{_code(c)}><{ord(c):04x}> endbfchar\n" for c in _CHINESE)
        return (
            f"/{name}<</Type/Font/Subtype/Type0/BaseFont/SimSun/Encoding/Identity-{direction}"
            f"/ToUnicode {self.add(stream(ranges))}"
            "/DescendantFonts[<</Type/Font/Subtype/CIDFontType2/BaseFont/SimSun/DW 1000"
            f"/CIDToGIDMap {self.add(stream(bytes([0, 36] * 256)))}>>]>>"
        )

    def picture(self, image, x, y, width):
        name = f"/P{len(self.objects)}"
        entries = f"/Subtype/Image/Width {image.width}/Height {image.height}/ColorSpace/DeviceGray"
        self.pictures += (
            f"{name} {self.add(stream(image.convert('L').tobytes(), entries + '/BitsPerComponent 8'))}"
        )
        return f"q {width} 0 0 {width * image.height / image.width} {x} {y} cm {name} Do Q\n"

    def in_own_font(self, words, stated=None, x=20):
        """Draws `words` in an embedded font that maps them to `stated`, or to nothing."""
        glyphs = [outlines(each) for each in words]
        codes = range(128, 128 + len(words))
        drawn = "".join(
            f"/g{code} {self.add(stream(f'{width} 0 d0 {shape}'))}"
            for code, (shape, width) in zip(codes, glyphs, strict=True)
        )
        pairs = zip(codes, stated or "", strict=False)
        mapping = "".join(f"1 beginbfchar <{code:02x}><{ord(each):04x}> endbfchar\n" for code, each in pairs)
        name = f"/E{len(self.objects)}"
        self.fonts += (
            f"{name}<</Type/Font/Subtype/Type3/FontBBox[0 0 48 48]/FontMatrix[0.02 0 0 0.02 0 0]"
            f"/CharProcs<<{drawn}>>"
            f"/Encoding<</Differences[128{''.join(f'/g{code}' for code in codes)}]>>/FirstChar 128"
            f"/LastChar {codes[-1]}/Widths[{' '.join(str(width) for _, width in glyphs)}]"
            f"{f'/ToUnicode {self.add(stream(mapping))}' if stated else ''}>>"
        )
        return f"BT {name} 16 Tf {x} 100 Td <{bytes(codes).hex()}> Tj ET\n"

    def annotate(self, entries, appearance=None):
        if appearance:
            form = f"/Subtype/Form/BBox[0 0 200 30]/Resources<</Font<</F {HELVETICA}>>>>"
            entries += f"/AP<</N {self.add(stream(appearance, form))}>>"
        bottom = 10 + 30 * len(self.annotations)
        self.annotations.append(self.add(f"<</Type/Annot/Rect[20 {bottom} 220 {bottom + 30}]{entries}>>"))

    def pdf(self, content, rotate=0):
        annotations = " ".join(self.annotations)
        page = (
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {self.size[0]} {self.size[1]}]/Rotate {rotate}"
            f"/Resources<</Font<<{self.fonts}>>/XObject<<{self.pictures}>>>>/Annots[{annotations}]"
            f"/Contents {self.add(stream(content))}>>"
        )
        form = f"/AcroForm<</Fields[{annotations}]>>" if annotations else ""
        first = [f"<</Type/Catalog/Pages 2 0 R{form}>>", "<</Type/Pages/Count 1/Kids[3 0 R]>>", page]
        made = io.BytesIO()
        made.write(b"%PDF-1.4\n")
        for number, body in enumerate([*map(str.encode, first), *self.objects], 1):
            made.write(b"%d 0 obj\n%b\nendobj\n" % (number, body))
        return made.getvalue() + b"trailer\n<</Root 1 0 R>>\n%%EOF"
