"""Runs the weights from `scripts/train.py`: a small classifier of intents, and a CRF for their slots."""

import json
import math
import operator
import re
import sys
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count
from pathlib import Path

from kairos.plain.sounds import sound
from kairos.plain.tokens import BREAKS, FACE, SLOT, intent_features, slot_features
from kairos.text.patterns import regex

WEIGHTS = Path(__file__).with_name("weights.zip")
SOFTENING = 1.3
"""The classifier is surer of sentences from templates than it can be of what people write."""
GREED = 2.0
_NUMBERED = regex("[N一二三四五六七八九十]+号")
OUTSIDE = ""
"""The label of a token in no slot."""


@dataclass(frozen=True)
class Intent:
    """A table of some `wordings.toml`, as far as it is needed after training."""

    name: str
    slots: Sequence[str] = ()
    example: str = ""
    reply: str = ""
    claims: str = ""
    before_model: bool = False
    exact: str = ""
    """For a careful intent: a pattern for the frames of its templates."""
    verbatim: str = ""
    sure_with: str = ""
    or_else: Sequence[str] = ()
    pairs: str = ""
    """The neighbouring symbols in its frames, between spaces."""


class Model:
    def __init__(self, file: Path = WEIGHTS) -> None:
        with zipfile.ZipFile(file) as packed:
            self._rows = memoryview(packed.read("intents.bin")).cast("b")
            about = json.loads(packed.read("about.json"))
        self._file = file
        self.digest: str = about["digest"]
        self.intents = {each["name"]: Intent(**each) for each in about["intents"]}
        self._outer: list[list[float]] = about["outer"]
        self._row_of = dict(zip(about["features"].split("\t"), count()))
        self._transitions: dict[str, dict[str, float]] = about["transitions"]

    @cached_property
    def _states(self) -> dict[str, str]:
        """Each feature's weights, as JSON. Few are ever needed, and small talk needs none."""
        with zipfile.ZipFile(self._file) as packed:
            cells = packed.read("states.tsv").decode().split("\t")
        return dict(zip(cells[::2], map(sys.intern, cells[1::2]), strict=True))

    def classify(self, symbols: Sequence[str]) -> list[tuple[float, Intent]]:
        """Every intent with its probability, the likeliest first."""
        features, width = intent_features(symbols), len(self._outer[0])
        rows = (self._row_of[each] * width for each in features if each in self._row_of)
        sums = map(sum, zip(bytes(width), *(self._rows[at : at + width] for at in rows), strict=True))
        hidden = [max(each, 0) / math.sqrt(len(features)) / SOFTENING for each in sums]
        scores = [math.exp(sum(map(operator.mul, hidden, each))) for each in self._outer]
        total = sum(scores)
        ranked = sorted(zip(scores, self.intents.values(), strict=True), key=lambda each: -each[0])
        return [(score / total, intent) for score, intent in ranked]

    def tag(
        self, symbols: Sequence[str], intent: Intent, *, is_greedy: bool = False, is_strict: bool = False
    ) -> list[str]:
        """The likeliest slot of each symbol, among the intent's own.

        If greedy, it takes all that it can. If strict, no slot comes twice, and a 9号 is in one.
        """
        labels = [OUTSIDE, *(each for each in intent.slots if not (is_greedy and each in ("why", "other")))]
        paths: list[tuple[float, list[str]]] = [(0.0, [])]
        numbered = _NUMBERED.finditer("".join(each[0] for each in symbols)) if is_strict else ()
        in_a_slot = {at for each in numbered for at in range(*each.span())}
        for at, features in enumerate(slot_features(symbols, intent.name, _known_pairs(sound(intent.pairs)))):
            weights = dict.fromkeys(labels, GREED * is_greedy) | {OUTSIDE: 0.0}
            for each in map(_parsed, filter(None, map(self._states.get, features))):
                for label in each.keys() & weights:
                    weights[label] += each[label]
            onward = []
            for label in labels[at in in_a_slot and len(labels) > 1 :]:
                ways = [
                    (score + (self._transitions[path[-1]].get(label, 0) if path else 0), path)
                    for score, path in paths
                    if not (is_strict and label and label in path and label != path[-1])
                ]
                score, path = max(ways, default=(-math.inf, paths[0][1]))
                onward.append((score + weights[label], [*path, label]))
            paths = onward
        return max(paths)[1]


@cache
def model() -> Model:
    return Model()


def frame_of(symbols: Sequence[str], labels: Sequence[str]) -> list[tuple[int, str]]:
    """The words around the slots, with their positions, and one mark for each run of slots."""
    frame = [(-1, "^")]
    for at, (symbol, label) in enumerate(zip(symbols, labels, strict=True)):
        if label and frame[-1][1] != SLOT:
            frame.append((at, SLOT))
        elif not label and symbol not in (*BREAKS, FACE) and symbol.isalnum():
            frame.append((at, symbol))
    return [*frame, (-1, "$")]


def unknown_in(frame: Sequence[tuple[int, str]], intent: Intent) -> list[int]:
    """The positions of the words that never stood beside either of their neighbours in training."""
    known = _known_pairs(intent.pairs)
    return [
        at
        for (_, before), (at, symbol), (_, after) in zip(frame, frame[1:], frame[2:], strict=False)
        if symbol != SLOT and not {before + symbol, symbol + after} & known
    ]


def is_known(one: str, other: str, intent: Intent) -> bool:
    """Whether they stood side by side in training. A pause may stand anywhere."""
    return (
        one + other in _known_pairs(intent.pairs) or not (one + other).replace(SLOT, "").strip(FACE).isalnum()
    )


def fits_exactly(frame: Sequence[tuple[int, str]], intent: Intent) -> bool:
    return bool(re.fullmatch(intent.exact, "".join(symbol for _, symbol in frame[1:-1])))


@cache
def _parsed(weights: str) -> dict[str, float]:
    return dict(json.loads(weights))


@cache
def _known_pairs(pairs: str) -> frozenset[str]:
    return frozenset(pairs.split())
