"""What a file is, told by its bytes, and whether it is within the limits."""

import io
import re
import threading
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, BinaryIO, Literal

from kairos.errors import Refusal

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_BYTES = 50 * 2**20
MAX_PIXELS = 120_000_000
MAX_SIDE = 65_000
MAX_PAGES = 2000
BROKEN_IMAGE = "图片损坏或不完整，打不开。请重新发一次。"

_SUFFIXES = {
    "JPEG": ".jpg",
    "PNG": ".png",
    "GIF": ".gif",
    "WEBP": ".webp",
    "BMP": ".bmp",
    "TIFF": ".tiff",
    "AVIF": ".avif",
    "HEIF": ".heic",
}
_IMAGE_NAMES = {*_SUFFIXES.values(), ".jpeg", ".tif", ".heif"}
_TEXT_NAMES = {".txt", ".md", ".csv", ".log"}
_IMAGE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|BM....\0{4}|II\*\0|MM\0\*"
    rb"|....ftyp(?:hei[cxms]|hev[cx]|m[is]f1|avi[fs])",
    re.DOTALL,
)
_PDF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-")
_pdfium_is_not_thread_safe = threading.Lock()


@dataclass(frozen=True)
class Format:
    kind: Literal["image", "pdf", "text", "other"]
    suffix: str


def identify(data: bytes, name: str) -> Format:
    """The name only lends its suffix to a file whose bytes do not imply one."""
    if not data:
        raise Refusal("文件是空的，没有存档。")
    if len(data) > MAX_BYTES:
        raise Refusal(f"文件太大（{len(data) / 2**20:.1f} MB，上限 {MAX_BYTES >> 20} MB），没有存档。")
    if _IMAGE_START.match(data):
        return Format("image", _image_suffix(data))
    if _PDF_START.match(data):
        _check_pages(data)
        return Format("pdf", ".pdf")
    suffix = PurePath(name).suffix.lower()
    if suffix in _IMAGE_NAMES:
        raise Refusal(BROKEN_IMAGE)
    if not re.fullmatch(r"\.[a-z0-9]{1,12}", suffix):
        suffix = ""
    # A .txt in another encoding counts as text, so that reading it tells the owner what is wrong.
    if suffix in _TEXT_NAMES or _is_text(data):
        return Format("text", suffix or ".txt")
    return Format("other", suffix or ".bin")


def open_image(source: Path | BinaryIO) -> "Image":
    """Read the header alone, and refuse what is past the limits."""
    import pillow_heif
    from PIL import Image

    pillow_heif.register_heif_opener()
    Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit warns at a size that phones produce.
    image = Image.open(source, formats=list(_SUFFIXES))
    width, height = image.size
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        image.close()
        raise Refusal(
            f"图片太大（{width}×{height}，上限 {MAX_PIXELS / 1e8:g} 亿像素、单边 {MAX_SIDE}），"
            "请缩小或分段再发。"
        )
    return image


def _image_suffix(data: bytes) -> str:
    stream = io.BytesIO(data)
    try:
        with open_image(stream) as image:
            # Phones save a JPEG that carries a depth or gain map as MPO.
            suffix = _SUFFIXES.get(image.format or "", ".jpg")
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


def _check_pages(data: bytes) -> None:
    import pypdfium2

    try:
        with _pdfium_is_not_thread_safe, pypdfium2.PdfDocument(data) as document:
            pages = len(document)
    except pypdfium2.PdfiumError:
        return  # One with a password is still worth keeping. Reading it says why it has no text.
    if pages > MAX_PAGES:
        raise Refusal(f"PDF 页数太多（{pages} 页，上限 {MAX_PAGES} 页），请拆开再发。")


def _is_text(data: bytes) -> bool:
    try:
        return "\0" not in data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return False
