"""Pictures inside a document."""

import io
from collections.abc import Callable, Iterable

from kairos.errors import Refusal
from kairos.reading.content import Content
from kairos.reading.formats import open_image

MOST_PICTURES = 20
_SMALLEST_WITH_TEXT = 100_000  # pixels; smaller ones are logos and icons
_TEXT_PER_PICTURE = 200


def read_pictures(pictures: Iterable[bytes], typed: str, progress: Callable[[], None]) -> Content:
    """Their QR codes, and their text if there is little besides, as in a scan or pasted screenshots."""
    from kairos.reading.codes import read_codes
    from kairos.reading.decoding import upright_from
    from kairos.reading.ocr import lines as ocr

    sized = [(data, pixels) for data in pictures if (pixels := _pixels(data))]
    large = sum(pixels >= _SMALLEST_WITH_TEXT for _, pixels in sized)
    needs_ocr = len(typed) < _TEXT_PER_PICTURE * large
    texts: list[str] = []
    codes: list[str] = []
    problem = f"只读了里面的 {MOST_PICTURES} 张图。" if needs_ocr and large > MOST_PICTURES else ""
    if large > MOST_PICTURES:
        sized = [(data, pixels) for data, pixels in sized if pixels >= _SMALLEST_WITH_TEXT]
    for data, pixels in sized[:MOST_PICTURES]:
        try:
            image = upright_from(io.BytesIO(data), 2000)
        except Refusal:
            problem = "里面有图片损坏，没读出来。"
            continue
        codes += read_codes(image)
        if needs_ocr and pixels >= _SMALLEST_WITH_TEXT:
            texts.append(ocr.read_text(image, progress))
        progress()
    return Content("\n".join(filter(None, texts)), tuple(dict.fromkeys(codes)), {}, problem=problem)


def is_logo(data: bytes) -> bool:
    return 0 < _pixels(data) < _SMALLEST_WITH_TEXT


def _pixels(data: bytes) -> int:
    """0 for a drawing, or any other format that cannot be decoded."""
    try:
        with open_image(io.BytesIO(data)) as image:
            return image.width * image.height
    except (MemoryError, ImportError):
        raise
    except Exception:  # Each decoder has its own kinds.
        return 0
