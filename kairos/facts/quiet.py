"""Whether a text's dates are none of the owner's business, as in an advert, the news or idle talk."""

import re
from itertools import pairwise

from kairos.facts.cues import learnt
from kairos.facts.reading import Reading

_OPENING = 400
_SURE = 0.1
"""In log odds. A date that is missed costs the owner more than a needless offer."""
_FEW_WORDS = 20
"""A short text gives less to judge by, and must be the plainer."""


def is_quiet(reading: Reading) -> bool:
    weights = learnt("quiet")["signs"]
    score = sum(weights.get(name, 0) * value for name, value in signs(reading).items())
    return score > _SURE + _FEW_WORDS / (1 + len(reading.text))


def signs(reading: Reading) -> dict[str, float]:
    """Its characters and their pairs, which `scripts/train_offers.py` gives their weights."""
    text = re.sub(r"\d+", "0", reading.folded[:_OPENING])
    found = {*text, *map("".join, pairwise(text))}
    return {each: 6 / len(found) ** 0.5 for each in found} | {"any": 1, "of a kind": bool(reading.kind)}
