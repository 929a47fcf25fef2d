"""Learns which texts deserve no offer of a reminder: `python -m scripts.train_offers`.

It needs the `train` extra, and writes `kairos/facts/quiet.json.gz`. The texts are model-written and
model-labelled: one on each line of `data/offers/quiet.txt` and `offer.txt`, and the households' items that
say whether they are `quiet`.
"""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

from kairos.facts.quiet import signs
from kairos.facts.reading import Reading
from scripts.train_answers import HOUSEHOLDS, save

RAREST, PENALTY = 2, 0.5


def examples() -> Iterator[tuple[str, bool]]:
    for name in ("quiet", "offer"):
        lines = (HOUSEHOLDS.parent / "offers" / f"{name}.txt").read_text("utf-8").splitlines()
        yield from ((each.replace(r"\n", "\n"), name == "quiet") for each in lines)
    for file in sorted(HOUSEHOLDS.glob("*.jsonl")):
        items = map(json.loads, file.read_text("utf-8").splitlines())
        yield from ((each["text"], each["quiet"]) for each in items if "quiet" in each)


def main() -> None:
    """Logistic regression."""
    import numpy as np
    from scipy.optimize import minimize
    from scipy.sparse import csr_array
    from scipy.special import expit

    texts, labels = zip(*examples(), strict=True)
    found, sides = [signs(Reading(each, ())) for each in texts], np.where(labels, 1, -1)
    names = sorted(name for name, count in Counter(chain(*found)).items() if count >= RAREST)
    column = {name: at for at, name in enumerate(names)}
    cells = (
        (v, at, column[name]) for at, each in enumerate(found) for name, v in each.items() if name in column
    )
    values, *places = zip(*cells, strict=True)
    rows = csr_array((values, places))

    def loss(weights: Any) -> tuple[float, Any]:
        margins = sides * (rows @ weights)
        cost = np.logaddexp(0, -margins).sum() + PENALTY * weights @ weights / 2
        return cost, PENALTY * weights - (sides * expit(-margins)) @ rows

    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    save("quiet", {"signs": dict(zip(names, best, strict=True))}, len(texts))


if __name__ == "__main__":
    main()
