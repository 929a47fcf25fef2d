"""The limits on what is taken in, and opening an image within them."""

from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from kairos.errors import Refusal

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_BYTES = 50 * 2**20
MAX_UNPACKED_BYTES = 200 * 2**20
MAX_XML_BYTES = 16 * 2**20
"""Of one part that is parsed whole, which takes over ten times as much memory."""
MAX_PIXELS = 120_000_000
MAX_SIDE = 65_000
MAX_PAGES = 2000
MAX_TEXT = 1_000_000
"""Characters that are kept of a file. Indexing them holds up every other writer for about a second."""
CACHE_VARIABLE = "OCR_CACHE_FOLDER"
"""Tells the reading process where it may store what it has prepared."""
BROKEN_IMAGE = "图片损坏或不完整，打不开。请重新发一次。"

IMAGE_SUFFIXES = {
    "JPEG": ".jpg",
    "PNG": ".png",
    "GIF": ".gif",
    "WEBP": ".webp",
    "BMP": ".bmp",
    "TIFF": ".tiff",
    "AVIF": ".avif",
    "HEIF": ".heic",
}


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"文件太大（{size / 2**20:.1f} MB，上限 {MAX_BYTES >> 20} MB），没有存档。")


def read_within_limit(path: Path) -> bytes:
    check_size(path.stat().st_size)
    return path.read_bytes()


def open_image(source: Path | BinaryIO) -> "Image":
    """Read the header alone, and refuse what is past the limits."""
    import pillow_heif
    from PIL import Image

    pillow_heif.register_heif_opener()
    Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit warns at a size that phones produce.
    image = Image.open(source, formats=list(IMAGE_SUFFIXES))
    width, height = image.size
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        image.close()
        raise Refusal(
            f"图片太大（{width}×{height}，上限 {MAX_PIXELS / 1e8:g} 亿像素、单边 {MAX_SIDE}），"
            "请缩小或分段再发。"
        )
    return image
