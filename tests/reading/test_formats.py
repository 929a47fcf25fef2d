import io
import struct
import zlib
from contextlib import suppress

import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageFile

from kairos.archive.kinds import Format, identify
from kairos.errors import Refusal
from kairos.reading import decoding, formats, pictures
from tests.pictures import encode
from tests.reading.documents import typed

pillow_heif.register_heif_opener()
RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)
TURNS = Image.Transpose


def flag():
    """Red in the top left corner alone, so that any turn or mirror shows."""
    image = Image.new("RGB", (128, 64), BLUE)
    image.paste(RED, (0, 0, 64, 32))
    return image


def near(colour):
    return pytest.approx(colour, abs=40)


@pytest.fixture
def shown(saved):
    """What a model is given."""

    def shown(data):
        [jpeg] = pictures.for_model(saved(data))
        return Image.open(io.BytesIO(jpeg), formats=["JPEG"])

    return shown


def assert_is_the_flag(image):
    assert image.size == (128, 64)
    corners = [image.getpixel(place) for place in ((10, 10), (118, 10), (10, 54), (118, 54))]
    assert corners == [near(RED), near(BLUE), near(BLUE), near(BLUE)]


@pytest.mark.parametrize(
    ("format", "mode", "suffix", "options"),
    [
        ("JPEG", "RGB", ".jpg", {"progressive": True}),
        ("JPEG", "CMYK", ".jpg", {}),
        ("MPO", "RGB", ".jpg", {"save_all": True, "append_images": [Image.new("RGB", (128, 64))]}),
        ("PNG", "P", ".png", {}),
        ("PNG", "RGBA", ".png", {}),
        ("GIF", "P", ".gif", {"save_all": True, "append_images": [Image.new("RGB", (128, 64))]}),
        ("WEBP", "RGB", ".webp", {"save_all": True, "append_images": [Image.new("RGB", (128, 64))]}),
        ("BMP", "RGB", ".bmp", {}),
        ("TIFF", "CMYK", ".tiff", {}),
        ("AVIF", "RGB", ".avif", {}),
        ("HEIF", "RGB", ".heic", {}),
    ],
)
def test_every_format_is_known_by_its_bytes_and_keeps_its_colours(shown, format, mode, suffix, options):
    data = encode(flag().convert(mode), format, **options)
    assert identify(data, "名字不对.txt") == Format("image", suffix)
    assert_is_the_flag(shown(data))


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "HEIF", "AVIF", "TIFF"])
@pytest.mark.parametrize(
    ("orientation", "stored"), [(2, TURNS.FLIP_LEFT_RIGHT), (6, TURNS.ROTATE_90), (7, TURNS.TRANSVERSE)]
)
def test_a_turned_photo_is_shown_upright_and_without_its_metadata(shown, format, orientation, stored):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: orientation, ExifTags.Base.Make: "a phone"})
    image = shown(encode(flag().transpose(stored), format, exif=exif.tobytes()))
    assert_is_the_flag(image)
    assert not image.getexif()


def test_sixteen_bit_grey_is_scaled_and_not_clipped(shown):
    assert shown(encode(Image.new("I;16", (64, 64), 0x4000))).getpixel((0, 0)) == near((64, 64, 64))


@pytest.mark.parametrize("ink", [(0, 0, 0), WHITE])
def test_lettering_on_a_transparent_ground_stays_visible(shown, ink):
    image = Image.new("RGBA", (64, 64), (*ink, 0))
    image.paste((*ink, 255), (0, 0, 32, 64))
    grey = shown(encode(image)).convert("L")
    assert abs(grey.getpixel((10, 10)) - grey.getpixel((54, 10))) > 150


@pytest.mark.parametrize("size", [(1, 1), (5000, 8), (8, 5000), (4000, 3000), (1440, 9000)])
def test_a_model_gets_pictures_of_a_size_that_providers_take(saved, size):
    for jpeg in pictures.for_model(saved(encode(Image.new("L", size), "JPEG"))):
        assert all(32 <= side <= 2048 for side in Image.open(io.BytesIO(jpeg)).size)


def png_claiming(width, height):
    data = encode(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize("size", [(20_000, 20_000), (100, 65_001)])
def test_an_image_past_the_limits_is_refused_by_its_header(monkeypatch, size):
    data = png_claiming(*size)
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda image: pytest.fail("it was decoded"))
    with pytest.raises(Refusal, match=f"图片太大（{size[0]}×{size[1]}，上限"):
        identify(data, "")


@pytest.mark.parametrize("size", [(1440, 40_000), (12_000, 9000)])
def test_the_largest_pictures_that_phones_make_are_within_the_limits(size):
    assert identify(png_claiming(*size), "").kind == "image"


def test_a_file_past_the_limits_of_size_or_pages_is_refused(monkeypatch):
    with pytest.raises(Refusal, match=r"51\.0 MB，上限 50 MB"):
        identify(bytes(51 * 2**20), "大.zip")
    monkeypatch.setattr(formats, "MAX_PAGES", 2)
    assert identify(typed("a", "b"), "") == Format("pdf", ".pdf")
    with pytest.raises(Refusal, match="3 页，上限 2 页"):
        identify(typed("a", "b", "c"), "")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF"])
def test_half_an_image_is_called_broken_when_it_arrives_or_when_it_is_opened(saved, format):
    data = encode(Image.effect_noise((200, 200), 60).convert("RGB"), format)
    with pytest.raises(Refusal, match="图片损坏"):
        identify(half := data[: len(data) // 2], "")
        pictures.for_model(saved(half))


@pytest.mark.parametrize(
    ("data", "name", "format"),
    [
        ("\ufeff笔记\r\n".encode(), "笔记.MD", Format("text", ".md")),
        (b"print(1)", "a.py", Format("text", ".py")),
        (b"BMW service", "", Format("text", ".txt")),
        (b"PK\3\4\0\0", "合同.docx", Format("other", ".docx")),
        (b"\0\1", "a.b\\..\\c:d", Format("other", ".bin")),
    ],
)
def test_other_files_keep_only_a_harmless_suffix(data, name, format):
    assert identify(data, name) == format


@given(
    st.sampled_from([b"", b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"GIF89a", b"%PDF-"]), st.binary(), st.text()
)
def test_any_bytes_are_a_known_kind_or_a_refusal(start, rest, name):
    with suppress(Refusal):
        assert identify(start + rest, name).suffix[1:].isalnum()


def test_a_sheet_has_a_cell_for_each_item_even_one_that_does_not_open(saved):
    paths = [saved(encode(Image.new("RGB", (900, 9000), RED)), "a.png"), saved(b"broken", "b.png")]
    sheet = Image.open(io.BytesIO(pictures.contact_sheet(list(enumerate(paths, 7)))))
    assert sheet.getpixel((sheet.width // 4, sheet.height // 2)) == near(RED)
    assert sheet.getpixel((sheet.width * 3 // 4, sheet.height // 3)) == near((232, 232, 232))


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "1"])
def test_a_huge_picture_is_reduced_and_still_turned_upright(saved, monkeypatch, mode):
    monkeypatch.setattr(decoding, "_LARGE", 100_000)
    image = Image.new("RGB", (601, 400), "white")
    image.paste("black", (0, 0, 100, 100))
    (exif := Image.Exif())[0x0112] = 6
    small = decoding.upright(saved(encode(image.convert(mode), exif=exif)), 200)
    assert small.size == (200, 301)
    assert [small.getpixel((x, 10)) for x in (10, 190)] == [(255, 255, 255), (0, 0, 0)]
