"""Trains the reader of plain messages from the `wordings.toml` files: `python -m scripts.train`.

It needs the `train` extra, takes a few minutes, and writes `kairos/plain/weights.zip`.
"""

import hashlib
import json
import re
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from kairos.plain import sounds, tokens
from kairos.plain.model import OUTSIDE, WEIGHTS, frame_of
from kairos.plain.tokens import SLOT
from scripts import templates
from scripts.templates import Labelled, Wordings

SENTENCES = 1200
"""For each unit of an intent's weight."""
TAGGED = 0.3
"""The share of them that the tagger is trained on."""
HIDDEN, EPOCHS, BATCH, DROPOUT, RATE, RAREST = 32, 3, 128, 0.2, 0.1, 12
_FREE = ("text", "why", "title", "note", "category", "city")
_KEEPS_ALL = ("remind", "memo", "remember", "add_todo", "append_memo")
"""A remark beside one of these is a part of its text."""


@dataclass(frozen=True)
class Example:
    intent: str
    symbols: list[str]
    labels: list[str]
    has_typo: bool


def digest() -> str:
    """Of all that the weights are made from."""
    sources = [*templates.files(), *(Path(each) for each in (__file__, templates.__file__, tokens.__file__))]
    return hashlib.sha256("".join(each.read_text("utf-8") for each in sources).encode()).hexdigest()[:16]


def examples(wordings: Wordings) -> Iterator[Example]:
    chance = wordings.random.random
    for name, table in wordings.intents.items():
        for _ in range(round(SENTENCES * table.get("weight", 1))):
            said = _surrounded(name, wordings)
            if chance() < 0.25:  # Dictation leaves the commas out, and people type spaces for them.
                put = wordings.random.choice(["", " "])
                said = [(put if each == "，" else each, slot) for each, slot in said if put or each != "，"]
            mistyped = _mistyped(said, wordings) if said and chance() < 0.25 else said
            found = tokens.tokens_of("".join(each for each, _ in mistyped))
            labels = [mistyped[each.start][1] for each in found]
            yield Example(name, [each.symbol for each in found], labels, mistyped != said)


def _surrounded(name: str, wordings: Wordings) -> Labelled:
    """A sentence of the intent, among such words as people put around it."""
    table, chance = wordings.intents[name], wordings.random.random
    said = wordings.sample(f"@{name}", None if table["has_slots"] else "")

    def perhaps(words: str, share: float, slot: str = "") -> Labelled:
        return wordings.sample(words, slot) if chance() < share else []

    if chance() < 0.3:
        made_up = wordings.random.choices(templates.COMMON, k=len(said))
        said = [
            (new if slot in _FREE and each in templates.COMMON and chance() < 0.7 else each, slot)
            for (each, slot), new in zip(said, made_up, strict=True)
        ]
    if name in ("forwarded", "time_alone"):
        return said
    if "reply" not in table and name != "statement":
        said = perhaps("asking", 0.25) + said + perhaps("closing", 0.25)
    if table["has_slots"] or name == "undo":
        remark = perhaps("aside", 0.25, "text" if name in _KEEPS_ALL else "why")
        pause = [("，", "")] * bool(remark)
        said = (
            remark + pause + said if chance() < 0.5 and name not in _KEEPS_ALL[1:] else said + pause + remark
        )
        said = perhaps("hearsay", 0.04, "other") + said + perhaps("retraction", 0.015, "other")
    return perhaps("opening", 0.12) + said


def _mistyped(said: Labelled, wordings: Wordings) -> Labelled:
    at = wordings.random.randrange(len(said))
    alike = next((each for each in _homophones() if said[at][0] in each), said[at][0])
    return [*said[:at], (wordings.random.choice(alike), said[at][1]), *said[at + 1 :]]


@cache
def _homophones() -> list[str]:
    """Many speakers do not tell z from zh, or in from ing."""
    from pypinyin import lazy_pinyin

    groups: dict[str, str] = defaultdict(str)
    for each in templates.COMMON:
        groups[re.sub("(?<=^[zcs])h|(?<=[ie]n)g$", "", lazy_pinyin(each)[0])] += each
    return list(groups.values())


def classifier(
    data: Sequence[tuple[str, Iterable[str]]],
    names: list[str],
    epochs: int = EPOCHS,
    dropout: float = DROPOUT,
) -> tuple[dict[str, Any], bytes]:
    """One hidden layer, by AdaGrad. Features are dropped at random, so that no one of them decides."""
    import numpy as np
    from scipy.sparse import csr_array
    from scipy.special import softmax

    found = [sorted(features) for _, features in data]
    common = [each for each, count in Counter(chain(*found)).items() if count >= RAREST]
    column = {each: at for at, each in enumerate(common)}
    cells = [(len(each) ** -0.5, at, column[f]) for at, each in enumerate(found) for f in each if f in column]
    values, *places = zip(*cells, strict=True)
    rows, wanted = csr_array((values, places)), np.array([names.index(name) for name, _ in data])
    random = np.random.default_rng(0)
    inner, outer = random.normal(0, 0.1, (len(common), HIDDEN)), random.normal(0, 0.1, (HIDDEN, len(names)))
    inner_squares, outer_squares = np.full((len(common), 1), 0.1), np.full(outer.shape, 1e-3)
    for _ in range(epochs):
        for chosen in np.array_split(random.permutation(len(data)), len(data) // BATCH):
            batch = rows[chosen]
            batch.data *= (random.random(batch.nnz) > dropout) / (1 - dropout)
            used, renumbered = np.unique(batch.indices, return_inverse=True)
            batch = csr_array((batch.data, renumbered, batch.indptr))
            hidden = np.maximum(batch @ inner[used], 0)
            error = softmax(hidden @ outer, axis=1) - np.eye(len(names))[wanted[chosen]]
            of_inner, of_outer = batch.T @ (error @ outer.T * (hidden > 0)), hidden.T @ error
            inner_squares[used] += (of_inner**2).mean(axis=1, keepdims=True)
            outer_squares += of_outer**2
            inner[used] -= RATE * of_inner / np.sqrt(inner_squares[used])
            outer -= RATE * of_outer / np.sqrt(outer_squares)
    scale = np.abs(inner).max() / 31  # Six bits are enough, and compress better.
    about = {"features": "\t".join(common), "outer": np.round(outer.T * scale, 5).tolist()}
    return about, np.rint(inner / scale).astype(np.int8).tobytes()


def tagger(data: Sequence[Example], pairs: dict[str, set[str]]) -> dict[str, Any]:
    import pycrfsuite

    trainer = pycrfsuite.Trainer(params={"c1": 0.15, "c2": 0.02, "max_iterations": 60}, verbose=False)
    for each in data:
        trainer.append(
            list(tokens.slot_features(each.symbols, each.intent, pairs[each.intent])),
            [f"_{one}" for one in each.labels],
        )
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/crf")
        opened = pycrfsuite.Tagger()
        opened.open(f"{folder}/crf")
        learnt = opened.info()
    states: dict[str, dict[str, float]] = {}
    transitions: dict[str, dict[str, float]] = {label[1:]: {} for label in learnt.labels}
    for (feature, label), weight in learnt.state_features.items():
        if abs(weight) > 0.03:
            states.setdefault(feature, {})[label[1:]] = round(weight, 2)
    for (last, label), weight in learnt.transitions.items():
        transitions[last[1:]][label[1:]] = round(weight, 2)
    return {"states": states, "transitions": transitions}


def described(name: str, data: Sequence[Example], wordings: Wordings) -> dict[str, Any]:
    table = wordings.intents[name]
    own = [each for each in data if each.intent == name and not each.has_typo]
    about = {
        key: table[key]
        for key in ("example", "reply", "claims", "before_model", "sure_with", "or_else")
        if key in table
    }
    about |= {"name": name, "slots": sorted({label for each in own for label in each.labels} - {OUTSIDE})}
    if table["has_slots"] or "example" in table:
        frames = ([symbol for _, symbol in frame_of(each.symbols, each.labels)] for each in own)
        about["pairs"] = " ".join(sorted({one + other for each in frames for one, other in pairwise(each)}))
    if table.get("careful"):
        # Neighbouring slots are one mark in a frame.
        said = "|".join(
            wordings.pattern(each, f"(?:{SLOT}|(?<={SLOT}))")
            for each in dict.fromkeys(wordings.words[f"@{name}"])
        )
        around = (
            wordings.pattern(templates.parse(each), "") for each in ("[<opening>][<asking>]", "[<closing>]")
        )
        about["exact"] = f"(?:{said})".join(around)
    if "verbatim" in table:
        about["verbatim"] = wordings.pattern(templates.parse(table["verbatim"].strip()), "")
    return about


def pack(about: dict[str, Any], weights: bytes) -> None:
    states = "\t".join(f"{feature}\t{json.dumps(each)}" for feature, each in about.pop("states").items())
    with zipfile.ZipFile(WEIGHTS, "w") as packed:
        for name, content in (
            ("about.json", json.dumps(about, ensure_ascii=False)),
            ("intents.bin", weights),
            ("states.tsv", states),
        ):
            packed.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)


def main() -> None:
    sounds.TABLE.write_text("\n".join([*_homophones(), ""]), "utf-8")
    wordings = Wordings(seed=0)
    data, names = list(examples(wordings)), list(wordings.intents)
    about, weights = classifier([(e.intent, tokens.intent_features(e.symbols)) for e in data], names)
    intents = [described(each, data, wordings) for each in names]
    slotted = {each["name"]: set(sounds.sound(each["pairs"]).split()) for each in intents if each["slots"]}
    tagged = [each for each in data if each.intent in slotted and wordings.random.random() < TAGGED]
    about |= tagger(tagged, slotted) | {"digest": digest(), "intents": intents}
    pack(about, weights)
    print(f"{len(data)} sentences, {len(names)} intents, {WEIGHTS.stat().st_size >> 10} KB")


if __name__ == "__main__":
    main()
