"""Documents that stay open from one page to the next, since opening takes longer the more pages there are."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

Document = TypeVar("Document")

_MOST = 3
_between_pages: dict[Path, Any] = {}


@contextmanager
def opened(path: Path, page: int, parse: Callable[[bytes], Document]) -> Iterator[Document]:
    """The first page always opens it anew. It is held as bytes, so that the file can be moved."""
    if not page:
        _close(path)
    document: Document = _between_pages.pop(path) if path in _between_pages else parse(path.read_bytes())
    try:
        yield document
    finally:
        _close(path)
        _between_pages[path] = document
        close_all(but=_MOST)


def close_all(but: int = 0) -> None:
    for path in list(_between_pages)[: -but or None]:
        _close(path)


def _close(path: Path) -> None:
    """Not left to the garbage collector, which may run on a second thread. PDFium allows only one."""
    if close := getattr(_between_pages.pop(path, None), "close", None):
        close()
