"""Most slips of a phone's keyboard, and of dictation, sound like what was meant: 题醒 for 提醒."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TypeVar

from kairos.text.terms import gist

T = TypeVar("T")
TABLE = Path(__file__).with_name("sounds.txt")
"""Each line holds the characters of one syllable, whatever their tone. `scripts/train.py` writes it."""


def sound(text: str) -> str:
    """With one character standing for all that sound alike."""
    return text.translate(_first_of_its_line())


def spoken_of(words: str, texts: Mapping[T, str]) -> list[T]:
    """Those whose texts share the most with the words, if any shares anything."""
    said = _terms(words)
    shared = {key: len(_terms(text) & said) for key, text in texts.items()}
    most = max(shared.values(), default=0)
    return [key for key, count in shared.items() if 0 < count == most]


def _terms(text: str) -> set[str]:
    return {sound(each) if each[1:] else each for each in gist(text)}


@cache
def _first_of_its_line() -> dict[int, str]:
    return {ord(each): line[0] for line in TABLE.read_text("utf-8").split() for each in line}
