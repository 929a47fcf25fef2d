"""Any supported image as upright, opaque, 8-bit RGB."""

from pathlib import Path
from typing import BinaryIO

from PIL import Image, ImageOps, ImageStat

from kairos.errors import Refusal
from kairos.reading.formats import BROKEN_IMAGE, open_image

_LARGE = 24_000_000  # pixels
_BAND = 64  # rows of the result


def upright(path: Path, side: int, frame: int | None = None) -> Image.Image:
    """The primary picture, or one frame. A large one is made smaller, towards a short side of `side`."""
    with path.open("rb") as file:
        return upright_from(file, side, frame)


def upright_from(file: BinaryIO, side: int, frame: int | None = None) -> Image.Image:
    try:
        image = open_image(file)
        if frame is not None:
            image.seek(frame)
        image.draft(None, (side, side))
        image.load()
        if image.width * image.height > _LARGE:
            image = _reduced(
                image, max(1 + (image.width * image.height > 3 * _LARGE), min(image.size) // side)
            )
        ImageOps.exif_transpose(image, in_place=True)
        return _opaque(_eight_bits(image))
    except (Refusal, MemoryError, ImportError):  # A library fails to load when memory is short.
        raise
    except Exception as error:  # Each decoder has its own kinds.
        raise Refusal(BROKEN_IMAGE) from error


def scaled(image: Image.Image, factor: float) -> Image.Image:
    size = (max(1, round(image.width * factor)), max(1, round(image.height * factor)))
    return image if size == image.size else image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2)


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    """A band at a time, since each step on the whole would make another copy of hundreds of megabytes."""
    if factor == 1:
        return image
    mode = "RGBA" if image.has_transparency_data else "RGB"
    small = Image.new(mode, (-(-image.width // factor), -(-image.height // factor)))
    for top in range(0, small.height, _BAND):
        band = image.crop((0, top * factor, image.width, min(image.height, (top + _BAND) * factor)))
        small.paste(_eight_bits(band).convert(mode).reduce(factor), (0, top))
    small.info["exif"] = image.getexif().tobytes()
    return small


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
