"""Learns what speaks for an answer: `python -m scripts.train_answers`.

It needs the `train` extra, takes a few minutes, and writes `kairos/facts/answers.json.gz`. Run it after
changing the signs in `evidence.py` or `stretches.py`, or much of `asked.toml`.

Each file in `data/households` is an invented household, model-written and model-labelled. A line is an item:
the `day` that it came, its `title`, its `text` as `laid_out` gives it, and `questions`, each with the
spellings of its answer. The last line has the day of asking, and the questions about what is `absent`.
"""

import gzip
import json
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import permutations
from multiprocessing import Pool
from pathlib import Path
from typing import Any

from kairos.facts.cues import table
from kairos.facts.evidence import Text, likeliest
from kairos.facts.noticing import noticed
from kairos.facts.questions import understood
from kairos.facts.reading import CLAUSE, LINE, Reading, Span, read
from kairos.facts.stretches import stretches
from kairos.text.folding import fold
from scripts.templates import PACKAGE

HOUSEHOLDS = Path(__file__).parent / "data" / "households"
RAREST, STEPS, LEAST_WEIGHT = 8, 120, 0.02
PENALTY, PENALTY_OF_A_WORD = 10.0, 0.5
ABSENT, WITHOUT_ITS_ITEM, WITHOUT_ITS_ANSWER = 1.5, 0.3, 0.5
"""How much each sort of question with no answer counts, beside one that has an answer."""
_ASKED_ALONE = (
    "pickup",
    "tax",
    "id",
    "tracking",
    "flight",
    "train",
    "gate",
    "seat",
    "plate",
    "email",
    "booking",
)
_ASKING = {"day": "是哪天", "clock": "几点", "place": "在哪"}
_ENDINGS = ("", "多少", "是多少", "是啥", "是什么", "呢", "多少来着")


@dataclass
class Rows:
    """A sparse matrix of signs, as it is built."""

    columns: list[int] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    """A text's question, or a stretch's text."""

    def add(self, signs: Iterable[tuple[str, float]], parent: int, names: dict[str, int]) -> None:
        before = len(self.values)
        for name, value in signs:
            self.columns.append(names.setdefault(name, len(names)))
            self.values.append(value)
        self.sizes.append(len(self.values) - before)
        self.parents.append(parent)


@dataclass
class Examples:
    names: dict[str, int] = field(default_factory=dict)
    texts: Rows = field(default_factory=Rows)
    stretches: Rows = field(default_factory=Rows)
    is_right: list[bool] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)

    def add(
        self, asked: str, today: date, texts: Sequence[Text], right: dict[int, list[Span]], weight: float
    ) -> None:
        first = len(self.is_right)
        for each in likeliest(understood(asked, today), texts)[:4]:
            for fact, signs in stretches(each).items():
                self.stretches.add(signs, len(self.texts.sizes), self.names)
                self.is_right.append(
                    any(a < fact.end and fact.start < b for a, b in right.get(each.index, ()))
                )
            self.texts.add(each.signs(), len(self.weights), self.names)
        # An answer that is not among the candidates teaches nothing.
        self.weights.append(weight * (not right or any(self.is_right[first:])))


def examples(file: Path) -> Examples:
    """Some questions are also asked with their item or their answer taken away, and some of a new owner."""
    *items, last = map(json.loads, file.read_text("utf-8").splitlines())
    today, made, chance = date.fromisoformat(last["day"]), Examples(), random.Random(file.name)
    texts = [_text(each["text"], each) for each in items]

    def add(asked: str, among: list[Text], own: Text | None, values: list[str], weight: float) -> None:
        if chance.random() < 0.15:
            best = [among[each.index] for each in likeliest(understood(asked, today), among)[:1]]
            among = [e for e in among if e is own or e in best or chance.random() < 0.05]
        spans = {
            at: _spans(e.reading, [v for v in values if e is own or v[5:]]) for at, e in enumerate(among)
        }
        made.add(asked, today, among, spans if values else {}, weight)

    for asked in last["absent"]:
        add(asked, texts, None, [], ABSENT)
    for item, own in zip(items, texts, strict=True):
        for asked, values in item["questions"].items():
            add(asked, texts, own, values, 1)
            spans, lot = _spans(own.reading, values), chance.random()
            others = [
                e for e in texts if e is not own and not _spans(e.reading, [v for v in values if v[3:]])
            ]
            if spans and lot < 0.25:
                add(asked, others, None, [], WITHOUT_ITS_ITEM)
            elif spans and lot < 0.75:
                text = own.reading.text
                for each in reversed(own.reading.clauses):
                    if any(a < each.end and each.start < b for a, b in spans):
                        text = text[: each.start] + text[each.end + 1 :]
                add(asked, [*others, rest := _text(text, item)], rest, [], WITHOUT_ITS_ANSWER)
    rows = list(_row_questions(texts))
    for asked, right in [*_plain_questions(texts, chance), *chance.sample(rows, min(len(rows), 20))]:
        among = [e for at, e in enumerate(texts) if at in right or chance.random() < len(right) / 3]
        made.add(asked, today, among, {among.index(texts[at]): spans for at, spans in right.items()}, 1)
    return made


def _plain_questions(texts: list[Text], chance: random.Random) -> Iterator[tuple[str, dict[int, list[Span]]]]:
    """People write few of the easiest: for a kind of fact by itself, or for a value by its label."""
    for words, wants in table("asked")["asks"].items():
        right = {at: [e.span for e in each.reading.of(wants.split()[0])] for at, each in enumerate(texts)}
        if wants.split()[0] in _ASKED_ALONE and (
            right := {at: spans for at, spans in right.items() if spans}
        ):
            yield chance.choice(["", "我的"]) + words.split()[0] + chance.choice(_ENDINGS), right
    labelled: dict[str, dict[int, list[Span]]] = {}
    for at, each in enumerate(texts):
        for fact in each.reading.of("field"):
            label = each.reading.beside(fact.span, CLAUSE + " ")[0].rstrip(":")
            labelled.setdefault(label, {}).setdefault(at, []).append(fact.span)
    labels = [e for e, right in labelled.items() if len(right) == 1 and re.fullmatch("[一-鿿]{3,6}", e)]
    yield from (
        (e + chance.choice(_ENDINGS), labelled[e]) for e in chance.sample(labels, min(len(labels), 8))
    )


def _row_questions(texts: list[Text]) -> Iterator[tuple[str, dict[int, list[Span]]]]:
    """In a table, one cell names the row and another is asked for."""
    for at, reading in enumerate(each.reading for each in texts):
        for name, cell in permutations(reading.of("field")[:30], 2):
            key, label = reading.value(name), reading.beside(cell.span, CLAUSE + " ")[0].rstrip(":")
            is_a_row = reading.around(name.span, LINE) == reading.around(cell.span, LINE)
            is_unique = (
                re.fullmatch("[一-鿿]{2,6}", key) and sum(e.reading.text.count(key) for e in texts) == 1
            )
            if is_a_row and is_unique and reading.folded.count(f"{label}:") > 1:
                inside = [_ASKING[e.kind] for e in reading.of(*_ASKING) if e.overlaps(cell)]
                yield key + [*inside, f"的{label}是多少"][0], {at: [cell.span]}


def _text(text: str, item: dict[str, Any]) -> Text:
    reading = read(text, day := date.fromisoformat(item["day"]))
    events = (e for e in noticed(reading, 1, item["title"], day, UTC)[1] if e.at)
    moments = [(datetime.fromtimestamp(each.at or 0, UTC), each.timed) for each in events]
    times = {f"{at:%Y-%m-%d}" for at, _ in moments} | {f"{at:%H:%M}" for at, timed in moments if timed}
    return Text(
        reading, Reading(item["title"], ()), [e for e in reading.of("day", "clock") if e.means in times]
    )


def _spans(reading: Reading, values: list[str]) -> list[Span]:
    spans = []
    for value in map(fold, values):
        spelt = r"[\s’,]*".join(map(re.escape, re.sub(r"[\s,]", "", value)))
        spans += [each.span() for each in re.finditer(rf"(?<![1-9]){spelt}(?!(?<=\d)\d)", reading.folded)]
        if time := re.fullmatch(r"(?:\d{4}\D)?(\d\d?)([:月/-])(\d\d?)[日号]?", value):
            meant = f"{time[1]:0>2}{':' if time[2] == ':' else '-'}{time[3]:0>2}"
            spans += [each.span for each in reading.of("day", "clock") if each.means.endswith(meant)]
    return spans


def fitted(parts: list[Examples]) -> dict[str, dict[str, float]]:
    """Two nested softmaxes, each with a choice of none, by L-BFGS."""
    import numpy as np
    from scipy.optimize import minimize
    from scipy.sparse import csr_array, vstack

    names = {name: at for at, name in enumerate(dict.fromkeys(name for each in parts for name in each.names))}

    def stacked(rows: list[Rows], parents: list[int]) -> tuple[Any, Any]:
        blocks = []
        for own, part in zip(rows, parts, strict=True):
            columns = np.array([names[each] for each in part.names], "i4")[own.columns]
            cells = np.array(own.values, "f4"), columns, np.cumsum([0, *own.sizes])
            blocks.append(csr_array(cells, shape=(len(own.sizes), len(names))))
        shifted = (np.add(e.parents, shift) for e, shift in zip(rows, np.cumsum([0, *parents]), strict=False))
        return vstack(blocks), np.concatenate(list(shifted))

    texts, question_of = stacked([e.texts for e in parts], [len(e.weights) for e in parts])
    spans, text_of = stacked([e.stretches for e in parts], [len(e.texts.sizes) for e in parts])
    common = np.bincount(np.r_[texts.indices, spans.indices]) >= RAREST
    texts, spans, kept = texts[:, common], spans[:, common], np.array(list(names))[common]
    weights, is_right = (
        np.concatenate([e.weights for e in parts]),
        np.concatenate([e.is_right for e in parts]),
    )
    is_absent = np.bincount(question_of[text_of], is_right, len(weights)) == 0
    penalty = np.tile([PENALTY_OF_A_WORD if re.search("[一-鿿]", e) else PENALTY for e in kept], 2)

    def softmax(scores: Any, parent: Any, count: int) -> tuple[Any, Any]:
        """With the chance of none."""
        odds = np.exp(np.minimum(scores, 40).astype(float))
        none = 1 / (1 + np.bincount(parent, odds, count))
        return odds * none[parent], none

    def loss(both: Any) -> tuple[float, Any]:
        of_text, of_stretch = np.split(both.astype("f4"), 2)
        text, no_text = softmax(texts @ of_text, question_of, len(weights))
        stretch, no_stretch = softmax((texts @ of_stretch)[text_of] + spans @ of_stretch, text_of, len(text))
        fits = np.where(
            is_absent[question_of], no_stretch, np.bincount(text_of, stretch * is_right, len(text))
        )
        likelihood = np.bincount(question_of, text * fits, len(weights)) + is_absent * no_text + 1e-30
        share = weights[question_of] * text * fits / likelihood[question_of]
        by_text = weights[question_of] * text - share
        by_stretch = share[text_of] * stretch * (1 - is_right / (fits[text_of] + 1e-30))
        summed = np.bincount(text_of, by_stretch, len(text))
        slope = np.r_[by_text @ texts, summed @ texts + by_stretch.astype("f4") @ spans]
        return penalty @ both**2 / 2 - weights @ np.log(likelihood), slope + penalty * both

    best = minimize(loss, np.zeros(len(penalty)), jac=True, method="L-BFGS-B", options={"maxiter": STEPS}).x
    levels = zip(("text", "stretch"), np.split(best, 2), strict=True)
    return {level: dict(zip(map(str, kept), own, strict=True)) for level, own in levels}


def save(name: str, weights: dict[str, dict[str, float]], count: int) -> None:
    kept = {
        level: {sign: round(each, 2) for sign, each in own.items() if abs(each) >= LEAST_WEIGHT}
        for level, own in weights.items()
    }
    packed = gzip.compress(json.dumps(kept, ensure_ascii=False, sort_keys=True).encode(), mtime=0)
    (PACKAGE / "facts" / f"{name}.json.gz").write_bytes(packed)
    print(f"{count} examples, {sum(map(len, kept.values()))} weights, {len(packed) >> 10} KB")


def main() -> None:
    with Pool() as pool:
        parts = pool.map(examples, sorted(HOUSEHOLDS.glob("*.jsonl")), 1)
    save("answers", fitted(parts), sum(len(each.weights) for each in parts))


if __name__ == "__main__":
    main()
