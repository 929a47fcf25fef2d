"""What a person sees on a page can be found, whatever its text layer says."""

import pytest
from PIL import Image

from kairos.archive.kinds.pdf import read_pdf
from kairos.archive.search.index import squeeze
from kairos.reading import pdf_page
from kairos.reading.ocr import lines as ocr
from tests.pictures import draw
from tests.reading.documents import joined
from tests.reading.drawn_pdfs import Sheet, outlines, text

BODY = "".join(
    text("The tenant pays the rent on the first day of a month.", y=190 - 4 * n) for n in range(12)
)
HEADING = text("Statement", y=180)


@pytest.fixture
def sheet():
    return Sheet()


@pytest.fixture
def pictures_read(monkeypatch):
    sizes = []
    monkeypatch.setattr(ocr, "read_rows", lambda image, progress: sizes.append(image.size) or [])
    return sizes


@pytest.mark.parametrize("stated", [None, "Qzxwvkjypqfghucm", "!#$%&()*+,-./:;<", "\ue001" * 16])
def test_a_font_that_maps_its_glyphs_to_junk_is_read_by_ocr(read, sheet, stated):
    content = read(sheet.pdf(HEADING + sheet.in_own_font("Broadband fee 88", stated)))
    assert squeeze(content.text) == "statementbroadbandfee88" and not content.problem


@pytest.mark.parametrize("stated", ["Broadband fee 88", "Широкополосный доступ"])
def test_an_embedded_font_keeps_its_text_unless_ocr_can_tell_that_it_is_wrong(read, sheet, stated):
    assert stated[:16] in read(sheet.pdf(sheet.in_own_font("Broadband fee 88", stated))).text


def test_one_unmapped_glyph_in_a_good_font_is_read_too(read, sheet):
    assert "fee78" in squeeze(
        read(sheet.pdf(sheet.in_own_font("Broadband fee 78", "Broadband fee \ue0078"))).text
    )


def test_text_drawn_as_outlines_is_read_beside_real_text(read, sheet):
    lettering = f"q 0.4 0 0 0.4 20 40 cm {outlines('Deposit 5200')[0]} Q"
    assert "deposit5200" in squeeze(read(sheet.pdf(BODY + lettering)).text)


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_a_small_picture_with_text_is_read_on_a_full_page_turned_any_way(read, sheet, rotate):
    picture = sheet.picture(draw(["Locker code"], width=300), 200, 20, 80)
    found = squeeze(read(sheet.pdf(BODY + picture, rotate)).text)
    assert "lockercode" in found and "tenantpaystherent" in found


@pytest.mark.parametrize("hidden", ["", "Lorem ipsum dolor sit", "Boarding pass"])
def test_a_scan_is_read_under_a_typed_header_and_whatever_its_invisible_layer_says(read, sheet, hidden):
    scan = sheet.picture(draw(["Boarding pass"], height=400), 0, 0, 300)
    content = read(sheet.pdf(scan + HEADING + text(hidden, y=100, before="3 Tr")))
    assert content.text == "Statement\nBoarding pass"


def test_form_fields_comments_and_stamps_are_read_but_not_hidden_ones(read, sheet):
    sheet.annotate(f"/Subtype/Widget/FT/Tx/T(name)/V<feff{'王小明'.encode('utf-16-be').hex()}>")
    sheet.annotate("/Subtype/Widget/FT/Tx/T(city)/V(Hangzhou)", text("Hangzhou", y=10))
    sheet.annotate("/Subtype/Text/Contents(Ask about parking)")
    sheet.annotate("/Subtype/Stamp", text("PAID IN FULL", y=10))
    sheet.annotate("/Subtype/Widget/FT/Tx/T(internal)/F 2/V(unseen)")
    words = read(sheet.pdf(HEADING)).text
    for each in ("Ask about parking", "Hangzhou", "PAID IN FULL", "Statement", "王小明"):
        assert words.count(each) == 1
    assert "unseen" not in words


def one_by_one(words, step, times=1):
    """Each character is drawn by itself, `times` over, as fake bold is."""
    places = [(150 + n * step[0], 100 + n * step[1]) for n in range(len(words))]
    return "".join(
        text(each, x + 1.5 * again, y, "C")
        for each, (x, y) in zip(words, places, strict=True)
        for again in range(times)
    )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (text("⼯商银⾏⻔⼝⻓⻘\uf9dd率", font="C"), "工商银行门口长青利率"),
        (text("o\ufb03ce \ufb01le", font="C"), "officefile"),
        (text("房屋租赁合同", font="V"), "房屋租赁合同"),
        (text("房屋租赁", before="14 Tc", font="C"), "房屋租赁"),
        (one_by_one("房屋租赁", (0, -14)), "房屋租赁"),
        (one_by_one("谢谢惠顾", (12, 0), times=3), "谢谢惠顾"),
        (text("All 1100") + text("All 1100", x=20.6, y=150.4), "all1100"),
        (text("an inter-") + text("national call", y=136), "aninternationalcall"),
    ],
    ids=["radicals", "ligatures", "vertical", "spaced", "stacked", "bold", "shadow", "hyphen"],
)
@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_typed_text_reads_as_a_person_would_type_it(read, sheet, content, expected, rotate):
    assert "".join(read(sheet.pdf(content, rotate)).text.lower().split()) == expected


def test_plain_text_needs_no_ocr_and_a_letterhead_needs_it_once(saved, pictures_read):
    sheet = Sheet()
    page = sheet.pdf(BODY + sheet.picture(draw(["Logo"], width=200), 20, 20, 60))
    path = saved(joined(Sheet().pdf(BODY), page, page))
    read_pdf(path, 0, lambda: None)
    assert not pictures_read
    for number in (1, 2):
        read_pdf(path, number, lambda: None)
    assert len(pictures_read) == 1


def test_a_line_with_a_font_for_each_character_is_checked_as_one(saved, sheet, monkeypatch):
    readings = []
    monkeypatch.setattr(
        ocr, "read_rows", lambda *_: readings.append(1) or [[ocr.Phrase("Lease", 0, 0, 1, 1)]]
    )
    line = "".join(sheet.in_own_font(each, each, x=20 + 8 * n) for n, each in enumerate("Lease"))
    assert squeeze(read_pdf(saved(sheet.pdf(line)), 0, lambda: None)[0].text) == "lease"
    assert len(readings) == 1


def test_only_what_is_drawn_on_a_very_tall_page_reaches_ocr(saved, pictures_read):
    sheet = Sheet((600, 14400))
    ends = [sheet.picture(draw(["one line"]), 0, y, 600) for y in (100, 14000)]
    read_pdf(saved(sheet.pdf("".join(ends))), 0, lambda: None)
    [(width, height)] = pictures_read
    assert width * height < 200_000


def test_a_tall_page_that_yields_no_text_for_long_says_how_much_was_read(saved, pictures_read, monkeypatch):
    monkeypatch.setattr(pdf_page, "MOST_FRUITLESS_SECONDS", -1)
    sheet = Sheet((600, 14400))
    page = sheet.pdf(sheet.picture(Image.effect_noise((100, 2400), 100), 0, 0, 600))
    assert "第 1 页太长，只读了前 1" in read_pdf(saved(page), 0, lambda: None)[0].problem
    assert len(pictures_read) == 1
