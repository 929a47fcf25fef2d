import io
from itertools import count

from PIL import Image

_shades = count(1)


def picture(size=(64, 48), format="PNG"):
    """A picture whose bytes differ from every other's."""
    shade = next(_shades)
    saved = io.BytesIO()
    Image.new("RGB", size, (shade % 256, shade // 256, 200)).save(saved, format)
    return saved.getvalue()


def label(category, title="标题", **more):
    return {"category": category, "title": title, "summary": "", "tags": [], **more}
