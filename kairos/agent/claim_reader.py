"""Tells what a clause of a reply claims, with the weights from `scripts/train_claims.py`."""

import json
import math
import operator
import re
import zipfile
from array import array
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from kairos.text.patterns import regex

WEIGHTS = Path(__file__).with_name("claims.zip")
LONGEST_CLAUSE = 80
_CLAUSE_END = regex(r"[，,；;：（(～~]|(?<!\d):|\.\s")


def clauses_of(sentence: str) -> Iterator[tuple[str, list[str]]]:
    """Each with its features: its runs of characters, and those of the clause before it."""
    before, sentence = "", re.sub(r"\]\([!-~]*\)", "]", sentence)  # A link's target claims nothing.
    for clause in filter(None, map(str.strip, _CLAUSE_END.split(sentence))):
        text = re.sub(r"[^\w#?？.'/]", "", re.sub(r"\d+", "0", clause.lower()))[:LONGEST_CLAUSE].rstrip(".")
        features = _runs(f"^{text}$", 3) | {f"<{each}" for each in _runs(before, 2) if each[1:]}
        yield clause, sorted(features | ({"<?>"} if re.search(r"[对是]吧\W*$", sentence) else set()))
        before = f"{text}$"


def likelihoods(features: list[str]) -> dict[str, float]:
    """By the name of each kind of claim. What they lack of 1 is the likelihood that it claims nothing."""
    about, weights, row_of = _loaded()
    width = len(about["outer"][0])
    rows = (weights[row_of[each] * width : (row_of[each] + 1) * width] for each in features if each in row_of)
    hidden = [max(sum(each), 0) / math.sqrt(len(features)) for each in zip(bytes(width), *rows, strict=True)]
    scores = [math.exp(sum(map(operator.mul, hidden, each))) for each in about["outer"]]
    return {name: score / sum(scores) for name, score in zip(about["names"], scores, strict=True) if name}


def _runs(text: str, longest: int) -> set[str]:
    return {text[at : at + size] for size in range(1, longest + 1) for at in range(len(text) - size + 1)}


@cache
def _loaded() -> tuple[Any, "array[int]", dict[str, int]]:
    with zipfile.ZipFile(WEIGHTS) as packed:
        about, weights = json.loads(packed.read("about.json")), array("b", packed.read("weights.bin"))
    return about, weights, {each: row for row, each in enumerate(about.pop("features").split("\t"))}
