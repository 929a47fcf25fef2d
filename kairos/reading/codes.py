"""QR codes in a picture."""

import zxingcpp
from PIL import Image

from kairos.reading.decoding import scaled

_SIDE = 2000


def read_codes(image: Image.Image) -> tuple[str, ...]:
    grey = scaled(image.convert("L"), min(1, _SIDE / min(image.size)))
    found = zxingcpp.read_barcodes(grey, formats=zxingcpp.BarcodeFormat.QRCode)
    return tuple(dict.fromkeys(code.text for code in found if code.text))
