"""Sight's part of the benchmarks. `SIGLIP2_FOLDER` names a folder with the model's published files."""

import os
import random
import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from unittest import mock

from kairos.archive import Archive
from kairos.archive.filing.local import categories, evidence
from kairos.reading.content import Content
from scripts.bench._progress import progress, track

WEIGHTS = (10, 20, 30, 45, 70, 100)
FOLDS = 6
KEPT_VOCABULARY = 0.5
SEEDS = range(6)

Labelled = Sequence[tuple[Content, str]]

# Model-written. Everyday things and papers that a folder of screenshots is unlikely to hold.
ABSENT = """
斑马 小提琴 热气球 冲浪的人 极光 毕业典礼 圣诞树 网球比赛 拖拉机 海豚
黄色的校车 自由女神像 雪人 轮椅 月饼 劳动合同 港澳通行证 结婚证 行驶证 疫苗接种记录
门锁密码 李清照 黑洞蒸发 装修报价 xkcdqz 钢琴谱 病假条 电影票 停车罚单 健身计划
"""


def turn_on(archive: Archive) -> bool:
    if folder := os.environ.get("SIGLIP2_FOLDER"):
        progress("building the model for sight")
        archive.sight.turn_on(Path(folder))
    return bool(folder)


def look_at_all(archive: Archive) -> dict:
    """The first picture also loads the model."""
    seconds = []
    while unseen := archive.sight.state().unseen:
        if not len(seconds) % 10:
            progress(f"looking at pictures: {unseen} left")
        started = time.perf_counter()
        archive.sight.step()
        seconds.append(time.perf_counter() - started)
        if problem := archive.sight.problem():
            raise SystemExit(problem)
    return {
        "first_image_seconds": round(seconds[0], 2),
        "image_seconds": round(statistics.median(seconds), 2),
    }


def offered_for_absent(archive: Archive) -> str:
    """For how many queries about what is not there sight still offers a picture."""
    queries = ABSENT.split()
    return f"{sum(bool(archive.sight.matching(each)) for each in queries)}/{len(queries)}"


def with_half_the_vocabulary(labelled: Labelled) -> dict:
    """The text classifier was built with these images. Without half of its words it does about as well on
    them as it does whole on others, so that is where the weight of sight is cross-validated."""
    right = {weight: _mean_outcomes(labelled, weight) for weight in track((0, *WEIGHTS), "weights of sight")}
    held_out, chosen = [], []
    for fold in range(FOLDS):
        training = [at for at in range(len(labelled)) if at % FOLDS != fold]
        totals = {weight: sum(right[weight][at] for at in training) for weight in WEIGHTS}
        chosen.append(max(totals, key=totals.__getitem__))
        held_out += right[chosen[-1]][fold::FOLDS]
    return {
        "half_vocabulary_text_alone": round(statistics.mean(right[0]), 3),
        "half_vocabulary_cross_validated": round(statistics.mean(held_out), 3),
        "half_vocabulary_weights": chosen,
    }


def _mean_outcomes(labelled: Labelled, weight: float) -> list[float]:
    """For each image, the share of the thinned vocabularies with which it is filed rightly."""
    rounds = []
    for seed in SEEDS:
        with (
            mock.patch.object(evidence, "_vocabularies", return_value=_thinned(seed)),
            mock.patch.object(categories, "SIGHT_WEIGHT", weight),
        ):
            rounds.append([_category(each, has_sight=weight > 0) == wanted for each, wanted in labelled])
    return [statistics.mean(each) for each in zip(*rounds, strict=True)]


def _category(reading: Content, *, has_sight: bool) -> str:
    seen = reading if has_sight else Content(reading.text, reading.codes, reading.signals)
    return categories.likeliest(categories.scores(seen))


def _thinned(seed: int) -> dict:
    chance = random.Random(seed)

    def some(weights: dict) -> dict:
        return {each: weight for each, weight in weights.items() if chance.random() < KEPT_VOCABULARY}

    return {
        name: type(each)(some(each.weights), some(each.patterns))
        for name, each in evidence._vocabularies().items()
    }
