"""All the text of an HTML page. Nothing that it refers to is fetched."""

import re
from html.parser import HTMLParser

from kairos.errors import Refusal
from kairos.reading.packages import BROKEN

_UNSEEN = {"script", "style", "template", "xml"}
_CELLS = {"td", "th"}
_BLOCK = re.compile(r"p|div|br|hr|li|tr|h[1-6]|d[dt]|title|table|section|article|blockquote|pre|option")
_BLANKS = re.compile(r"[ \t\r\n\xa0]+")


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._unseen = ""
        self._keeps_lines = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSEEN:
            self._unseen = self._unseen or tag
        self._keeps_lines |= tag == "pre"
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag == self._unseen:
            self._unseen = ""
        self._keeps_lines &= tag != "pre"
        if tag not in _CELLS:
            self._separate(tag)

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.pieces.append(data if self._keeps_lines else _BLANKS.sub(" ", data))

    def _separate(self, tag: str) -> None:
        if tag in _CELLS:
            self.pieces.append("\t")
        elif _BLOCK.fullmatch(tag):
            self.pieces.append("\n")


def text_in_html(html: str) -> str:
    parser = _Text()
    try:
        parser.feed(html)
        parser.close()
    except (AssertionError, ValueError) as error:  # How html.parser rejects `<![junk` and `&#999…`.
        raise Refusal(BROKEN) from error
    return "\n".join(filter(None, map(str.strip, "".join(parser.pieces).split("\n"))))
