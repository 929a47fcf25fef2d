"""All the text of an HTML page. Nothing that it refers to is fetched."""

from lxml import etree  # type: ignore[import-untyped]

from kairos.text.patterns import regex

_UNSEEN = ("script", "style", "template", "xml")
_CELLS = ("td", "th")
_BLOCK = regex(r"p|div|br|hr|li|tr|h[1-6]|d[dt]|title|table|section|article|blockquote|pre|option")
_BLANKS = regex(r"[ \t\r\n\xa0]+")


class _Text:
    """A target for lxml's parser, which closes the tags that are left open. No tree is built."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._unseen = self._keeps_lines = 0

    def start(self, tag: str, attributes: object) -> None:
        self._step(tag, 1)
        if tag in _CELLS:
            self._pieces.append("\t")

    def end(self, tag: str) -> None:
        self._step(tag, -1)

    def data(self, text: str) -> None:
        if not self._unseen:
            self._pieces.append(text if self._keeps_lines else _BLANKS.sub(" ", text))

    def close(self) -> str:
        return "\n".join(filter(None, map(str.strip, "".join(self._pieces).split("\n"))))

    def _step(self, tag: str, depth: int) -> None:
        self._unseen += depth * (tag in _UNSEEN)
        self._keeps_lines += depth * (tag == "pre")
        if _BLOCK.fullmatch(tag):
            self._pieces.append("\n")


def text_in_html(html: str) -> str:
    parser = etree.HTMLParser(target=_Text(), encoding="utf-8", huge_tree=True)
    return str(etree.fromstring(f"{html} ".encode(errors="replace"), parser))
