"""Screenshots and photos."""

import io
import re
from pathlib import Path

from kairos.archive.kinds.file_kind import FileKind
from kairos.errors import Refusal
from kairos.reading import formats
from kairos.reading.content import Content, Progress
from kairos.reading.formats import BROKEN_IMAGE, IMAGE_SUFFIXES, open_image

_SIDE = 2000
_NAMES = {*IMAGE_SUFFIXES.values(), ".jpeg", ".tif", ".heif"}
_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|BM....\0{4}|II\*\0|MM\0\*"
    rb"|....ftyp(?:hei[cxms]|hev[cx]|m[is]f1|avi[fs])",
    re.DOTALL,
)


def _recognise(data: bytes, suffix: str) -> str | None:
    if _START.match(data):
        return _checked_suffix(data)
    if suffix in _NAMES:
        raise Refusal(BROKEN_IMAGE)
    return None


def _checked_suffix(data: bytes) -> str:
    stream = io.BytesIO(data)
    try:
        with open_image(stream) as image:
            # Phones save a JPEG that carries a depth or gain map as MPO.
            suffix = IMAGE_SUFFIXES.get(image.format or "", ".jpg")
            if suffix == ".jpg" and data.find(b"\xff\xd9", stream.tell()) < 0:
                image.draft("L", (1, 1))
                image.load()  # No end marker: only decoding tells whether more than that is missing.
            else:
                image.verify()
    except Refusal:
        raise
    except Exception as error:  # Each decoder has its own kinds.
        raise Refusal(BROKEN_IMAGE) from error
    return suffix


def read_image(path: Path, page: int, progress: Progress) -> tuple[Content, int]:
    """The page, and how many there are. Only a TIFF has several: an animation is its first frame."""
    from concurrent.futures import ThreadPoolExecutor

    from PIL import ExifTags

    from kairos.reading import signals
    from kairos.reading.codes import read_codes
    from kairos.reading.decoding import upright
    from kairos.reading.ocr import lines as ocr

    image = upright(path, _SIDE, page or None)
    with open_image(path) as original:
        frames = getattr(original, "n_frames", 1)
        pages = min(frames, formats.MAX_PAGES) if original.format == "TIFF" else 1
        marks = {
            "animated": frames > 1 and original.format in ("GIF", "WEBP", "PNG"),
            "camera": ExifTags.Base.Make in image.getexif(),
        }
    with ThreadPoolExecutor(1) as beside:  # OCR starts on one core.
        codes, colours = beside.submit(read_codes, image), beside.submit(signals.of_picture, image)
        rows = ocr.read_rows(image, progress)
    looks = colours.result() | signals.of_layout(rows, image) | marks
    return Content(ocr.text_of(rows), codes.result(), looks), pages


IMAGE = FileKind("image", "图片", _recognise, read_image, is_picture=True)
