"""Any supported image as upright, opaque, 8-bit RGB."""

from pathlib import Path
from typing import BinaryIO

from PIL import Image, ImageOps, ImageStat

from kairos.errors import Refusal
from kairos.reading.formats import BROKEN_IMAGE, open_image


def upright(path: Path, side: int, frame: int | None = None) -> Image.Image:
    """The primary picture, or one frame. A large JPEG is decoded smaller, but no side under `side`."""
    with path.open("rb") as file:
        return upright_from(file, side, frame)


def upright_from(file: BinaryIO, side: int, frame: int | None = None) -> Image.Image:
    try:
        image = open_image(file)
        if frame is not None:
            image.seek(frame)
        image.draft(None, (side, side))
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        return _opaque(_eight_bits(image))
    except (Refusal, MemoryError, ImportError):  # A library fails to load when memory is short.
        raise
    except Exception as error:  # Each decoder has its own kinds.
        raise Refusal(BROKEN_IMAGE) from error


def scaled(image: Image.Image, factor: float) -> Image.Image:
    size = (max(1, round(image.width * factor)), max(1, round(image.height * factor)))
    return image if size == image.size else image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2)


def _eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips 16-bit grey to white."""
    if image.mode.startswith("I"):
        return image.convert("I").point(lambda value: value / 257).convert("L")
    return image


def _opaque(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    image = image if image.mode == "RGBA" else image.convert("RGBA")
    alpha = image.getchannel("A")
    # White lettering would vanish on white.
    ink = ImageStat.Stat(image.convert("L"), alpha)
    is_pale = ink.count[0] > 0 and ink.mean[0] > 225 and ink.stddev[0] < 20
    ground = Image.new("RGB", image.size, (48, 48, 48) if is_pale else "white")
    ground.paste(image, mask=alpha)
    return ground
