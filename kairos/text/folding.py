"""Text folded so that width, case and script (繁/简) make no difference to a search."""

import unicodedata
from functools import cache
from typing import Any


@cache
def _converter(direction: str) -> Any:
    import opencc

    return opencc.OpenCC(direction)


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        folded = unicodedata.normalize("NFKC", chr(code)).casefold()
        if unicodedata.category(folded[0]) == "Lo":
            folded = _converter("t2s").convert(folded)
        self[code] = folded
        return folded


_FOLDS = _Folds()


def fold(text: str) -> str:
    """Each character folds alone, so a substring's fold is always a substring of the whole's fold."""
    return text.translate(_FOLDS)


def traditional(text: str) -> str:
    return str(_converter("s2t").convert(text))


def folded_in_place(text: str) -> str:
    """Of the same length, so that a position in it is one in `text`."""
    return "".join(map(_folded_alone, text))


@cache
def _folded_alone(character: str) -> str:
    folded = fold(character).replace("–", "-").replace("—", "-")
    return folded if len(folded) == 1 else character
