"""Learns what a message does to an event: `python -m scripts.train_changes`.

It needs the `train` extra, prints a cross-validation, and writes `kairos/facts/changes.json.gz`. The pairs in
`data/changes.txt` are model-written and model-labelled, and all arrive on Thursday 2026-12-31. A line that
starts with `=` is a notice of one event. Each line below it is a later message, after what that does:

    -           nothing                      15:00        the same day, at this clock
    x           it is called off             1-14         this day, at the same clock
    1-14,15:00  this day and this clock      1-14,?       this day, at a clock that is not known
"""

import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from kairos.agenda.events import Event
from kairos.facts.changes import ITS, LIKELY, OFF, STAYS, SURE, Choices, Message, Signs, speaks_of_change
from kairos.facts.cues import cue
from kairos.facts.mentions import Then
from kairos.facts.noticing import noticed
from kairos.facts.reading import Reading, read
from kairos.text.terms import coverage
from kairos.when.pinning import pin_days
from scripts.train_answers import HOUSEHOLDS, save

NOW, ZONE = datetime(2026, 12, 31, 10), ZoneInfo("Asia/Shanghai")
RAREST, PENALTY, FOLDS, STRANGERS = 2, 0.5, 5, 4


class Example(NamedTuple):
    notice: int
    sort: str
    message: Message
    right: str

    def lessons(self) -> Iterator[tuple[Choices, str]]:
        """A message that changes nothing may or may not be about the event."""
        if not speaks_of_change(self.message.reading):
            return
        if self.sort == "stranger" or self.right != STAYS:
            yield self.message.links(), STAYS if self.sort == "stranger" else ITS
        if self.sort != "stranger":
            yield self.message.outcomes(), self.right


def pairs() -> Iterator[tuple[Reading, Event, list[tuple[str, str]]]]:
    for block in (HOUSEHOLDS.parent / "changes.txt").read_text("utf-8").split("= ")[1:]:
        first, *lines = block.strip().splitlines()
        notice = read(pin_days(first, NOW), NOW.date())
        [event] = noticed(notice, 0, first, NOW.date(), ZONE)[1]
        yield notice, event, [(line.partition(" ")[0], line.partition(" ")[2]) for line in lines]


def examples() -> Iterator[Example]:
    """Also some changes once more after they have been followed, and each beside other events."""
    notices, chance = list(pairs()), random.Random(0)
    for at, (notice, event, messages) in enumerate(notices):
        for label, text in messages:
            reading, then = read(pin_days(text, NOW), NOW.date()), _then(event)
            yield Example(at, "pair", Message(reading, event, notice, then), right := _outcome(label, then))
            if ":" in right and chance.random() < 0.2:
                moved = replace(then, at=datetime.fromisoformat(right))
                yield Example(at, "repeat", Message(reading, replace(event, first=1), reading, moved), STAYS)
            for other, its, _ in chance.sample(notices, STRANGERS) if right != STAYS else ():
                if not any(each in text for each in cue("happening").findall(its.what)) and its != event:
                    yield Example(at, "stranger", Message(reading, its, other, _then(its)), STAYS)


def bystanders() -> Iterator[Example]:
    """The texts of `data/offers` that share words with an event, and neither move nor end anything."""
    notices = list(pairs())
    for name in ("offer", "quiet"):
        for text in (HOUSEHOLDS.parent / "offers" / f"{name}.txt").read_text("utf-8").splitlines():
            reading = read(text.replace(r"\n", "\n"), NOW.date())
            at = max(range(len(notices)), key=lambda n: coverage(notices[n][1].what, text))
            (notice, event, _), is_a_change = (
                notices[at],
                re.search("改|取消|[推延][迟期后误]|停|算了|不.{1,2}了", text),
            )
            if speaks_of_change(reading) and coverage(event.what, text) > 0.3 and not is_a_change:
                yield Example(at, "bystander", Message(reading, event, notice, _then(event)), STAYS)


def _then(event: Event) -> Then:
    return Then(datetime.fromtimestamp(event.at or 0, ZONE), event.timed, NOW.date())


def _outcome(label: str, then: Then) -> str:
    if label in "-x":
        return STAYS if label == "-" else OFF
    day, _, clock = then.written.partition(" ")
    for part in label.split(","):
        if "-" in part:
            day = "2027-{:0>2}-{:0>2}".format(*part.split("-"))
        else:
            clock = part.zfill(5) * (part != "?")
    return f"{day} {clock}".strip()


def fitted(taught: list[Example]) -> Signs:
    """Makes the readings that come to the right outcome likely, together."""
    import numpy as np
    from scipy.optimize import minimize
    from scipy.sparse import csr_array

    lessons = [(its, right) for e in taught for its, right in e.lessons() if its[1:] and right in dict(its)]
    counts = Counter(chain(*({name for _, signs in its for name in signs} for its, _ in lessons)))
    column = {name: at for at, name in enumerate(sorted(e for e, count in counts.items() if count >= RAREST))}
    listed = [(n, to == right, signs) for n, (its, right) in enumerate(lessons) for to, signs in its]
    cells = ((v, at, column[e]) for at, row in enumerate(listed) for e, v in row[2].items() if e in column)
    values, *places = zip(*cells, strict=True)
    rows = csr_array((values, places), shape=(len(listed), len(column)))
    group, is_right = (np.array([each[at] for each in listed]) for at in (0, 1))

    def loss(weights: Any) -> tuple[float, Any]:
        odds = np.exp(np.clip(rows @ weights, -200, 200))
        whole, right = np.bincount(group, odds), np.bincount(group, odds * is_right)
        slope = (odds / whole[group] - odds * is_right / right[group]) @ rows
        return np.log(whole / right).sum() + PENALTY * weights @ weights / 2, slope + PENALTY * weights

    best = minimize(loss, np.zeros(len(column)), jac=True, method="L-BFGS-B", options={"maxiter": 150}).x
    return dict(zip(column, best, strict=True))


def verdict(example: Example, weights: Signs) -> str:
    chance, best = example.message.likeliest(weights)
    if chance < LIKELY or not speaks_of_change(example.message.reading):
        return "right at once" if example.right == STAYS else "stale"
    if chance >= SURE:
        return "right at once" if best == example.right else "wrongly changed"
    if example.right == STAYS:
        return "needless question"
    return "right after a 好" if best == example.right else "wrong question"


def main() -> None:
    taught, tally = [*examples(), *bystanders()], Counter[tuple[str, str]]()
    for fold in range(FOLDS):
        weights = fitted([each for each in taught if each.notice % FOLDS != fold])
        tally.update((each.sort, verdict(each, weights)) for each in taught if each.notice % FOLDS == fold)
    for (sort, name), count in sorted(tally.items()):
        print(f"{sort:<10}{name:<20}{count:>5}")
    save("changes", {"signs": fitted(taught)}, len(taught))


if __name__ == "__main__":
    main()
