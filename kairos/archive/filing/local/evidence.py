"""The evidence in an item's words for each starter category."""

import math
import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib import resources

from kairos.text.folding import fold

_LONGEST = 4000
_WEAK = 0.3
_PATTERNS = {"patterns": 0.5, "proofs": 3.0}


@dataclass(frozen=True)
class _Vocabulary:
    weights: dict[str, float]
    patterns: dict[re.Pattern[str], float]


@dataclass(frozen=True)
class Evidence:
    weight: float
    words: tuple[str, ...]
    """The telling words that were found."""


def evidence_in(text: str) -> dict[str, Evidence]:
    """A word counts once however often it occurs, and each further match of a pattern counts for less."""
    folded = fold(text[:_LONGEST])
    latin = f" {' '.join(re.findall(r'[a-z0-9]+', folded))} "
    found = {}
    for category, vocabulary in _vocabularies().items():
        words = [word for word in vocabulary.weights if word in (latin if word[0] == " " else folded)]
        weight = sum(vocabulary.weights[word] for word in words)
        weight += sum(
            worth * math.log1p(len(each.findall(folded))) for each, worth in vocabulary.patterns.items()
        )
        found[category] = Evidence(weight, tuple(w.strip() for w in words if vocabulary.weights[w] == 1))
    return found


@cache
def _vocabularies() -> dict[str, _Vocabulary]:
    listed = tomllib.loads((resources.files(__package__) / "vocabulary.toml").read_text(encoding="utf-8"))
    return {
        category: _Vocabulary(
            dict.fromkeys(map(_whole, entry["weak"].split()), _WEAK)
            | dict.fromkeys(map(_whole, entry["strong"].split()), 1.0),
            {
                re.compile(each, re.ASCII): worth
                for key, worth in _PATTERNS.items()
                for each in entry.get(key, ())
            },
        )
        for category, entry in listed.items()
    }


def _whole(word: str) -> str:
    """A Latin word must match whole. Chinese has no spaces to match."""
    return f" {' '.join(re.findall(r'[a-z0-9]+', word))} " if word.isascii() else word.replace("_", " ")
