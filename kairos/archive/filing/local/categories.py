"""How well an item fits each starter category, before any correction is considered."""

import math
from collections.abc import Mapping
from typing import Any

from kairos.archive.filing.local.evidence import evidence_in
from kairos.reading.content import Content

CODE, ERROR, BILL, CHAT, TRAVEL = "代码笔记", "报错日志", "票据账单", "聊天记录", "出行"
SHOPPING, ARTICLE, CHART, STICKER, PHOTO = "购物", "文章资料", "图表数据", "表情包", "照片"
PAPERS = PARCEL, MEDICAL, IDENTITY, NOTICE, CONTRACT = "快递", "医疗", "证件", "通知", "合同保单"
"""Only their words tell these apart."""
STARTER_CATEGORIES = (CODE, ERROR, BILL, CHAT, TRAVEL, SHOPPING, ARTICLE, CHART, STICKER, PHOTO, *PAPERS)
UNSURE = "待整理"
_LEAST_FIT = 0.55
SIGHT_WEIGHT = 70.0
"""Brings cosines to the scale of the other scores. `bench archive` cross-validates it."""


def scores(reading: Content, name: str = "") -> dict[str, float]:
    """About 0.7 for one telling word, and 2 or more for a clear case."""
    weights = {kind: each.weight for kind, each in evidence_in(f"{name}\n{reading.text}").items()}
    # An error is shown amid code, and still it is what the picture was taken for.
    weights[ERROR] += min(weights[CODE], weights[ERROR])
    fits = {kind: math.log1p(weight) for kind, weight in weights.items()}
    if "flat" in reading.signals:
        for kind, fit in _by_looks(reading.text, reading.signals).items():
            fits[kind] += fit
    return _with_sight(fits, reading.look.categories()) if reading.look else fits


def _with_sight(fits: Mapping[str, float], seen: dict[str, float]) -> dict[str, float]:
    """The mean of the two opinions. Code and an error in a terminal look alike: words must part those."""
    seen[ERROR] = max(seen[ERROR], seen[CODE])
    middle = sum(seen.values()) / len(seen)
    as_paper = max(seen[each] for each in (BILL, ARTICLE, CHART, SHOPPING))
    seen |= {each: as_paper if fits[each] > 1 else middle for each in PAPERS}
    return {kind: (fit + SIGHT_WEIGHT * (seen[kind] - middle)) / 2 for kind, fit in fits.items()}


def likeliest(fits: Mapping[str, float]) -> str:
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] >= _LEAST_FIT else UNSURE


def _by_looks(text: str, signals: Mapping[str, Any]) -> dict[str, float]:
    def rises(key: str, low: float, high: float) -> float:
        return _ramp(signals.get(key, 0), low, high)

    characters = "".join(text.split())
    letters = sum(map(str.isalpha, characters))
    width, height = signals.get("width", 1), signals.get("height", 1)
    wordy = _ramp(letters, 25, 90)
    grainy = 1 - rises("flat", 0.3, 0.65)
    many_colours = 1 - rises("palette", 0.45, 0.8)
    natural = max(grainy * (0.5 + 0.5 * many_colours), 0.8 * many_colours)
    small = 1 - _ramp(max(width, height), 400, 1000)
    square = 1 - 0.6 * _ramp(max(width, height) / min(width, height), 1.1, 1.8)
    captioned = rises("lettering", 0.04, 0.1) * _ramp(letters, 0, 3)
    upright_screen = _ramp(height / width, 1.4, 1.8) * (1 - grainy)
    numeric = _ramp(sum(map(str.isdigit, characters)) / max(1, len(characters)), 0.12, 0.4)
    several_rows = rises("rows", 2, 7)
    terminal = rises("dark", 0.4, 0.7) * (1 - grainy) * wordy
    poster = _ramp(max(width, height), 2000, 3000)
    sticker = square * (0.4 + 0.8 * small + 0.9 * captioned) * (1 - poster) + 1.5 * signals.get(
        "animated", False
    )
    return {
        CODE: 0.3 * terminal,
        ERROR: 0.3 * terminal,
        BILL: 0.3 * grainy * wordy,
        CHAT: rises("bubble", 0.002, 0.015) * rises("rows", 0, 2)
        + rises("balloons", 0.15, 0.5) * (1 - grainy) * several_rows
        + 0.2 * upright_screen,
        SHOPPING: 0.2 * upright_screen * (1 + rises("red", 0.003, 0.02)),
        ARTICLE: 0.6 * rises("wide", 0.2, 0.6) * wordy * (1 - terminal),
        CHART: several_rows
        * (1 - upright_screen)
        * (
            0.6 * numeric
            + 0.3 * rises("columns", 0.2, 0.6)
            + 0.4 * (1 - rises("cover", 0.08, 0.2)) * (1 - natural)
        ),
        STICKER: (1 - wordy) * (1 - 0.6 * rises("rows", 3, 8)) * sticker * (not signals.get("camera")),
        PHOTO: (1 - wordy)
        * (natural * (2 - 0.5 * small - 0.7 * captioned) + 0.6 * signals.get("camera", False)),
    }


def _ramp(value: float, low: float, high: float) -> float:
    """0 up to `low`, 1 from `high`, and a slope between: no picture falls off a threshold."""
    return min(1, max(0, (value - low) / (high - low)))
