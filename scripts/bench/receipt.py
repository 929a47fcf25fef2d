"""A screenshot's receipt from the real daemon with no model, after a pause and with OCR loaded.

Each picture is sent once the reading process has left, and then again with other bytes, so that it is read
twice. DATA holds screenshots; without it they are drawn.
"""

import time
from pathlib import Path
from statistics import median

import psutil

from kairos.reading.reader import IDLE_SECONDS
from scripts.bench._progress import report, track
from scripts.bench._stage import megabytes, stage
from tests.daemon import Daemon
from tests.pictures import screenshot
from tests.servers.ilink import IlinkServer
from tests.waiting import until

ROUNDS = 7


def run(data: Path | None) -> dict:
    images = [each.read_bytes() for each in sorted(data.glob("*.png"))[: ROUNDS + 1]] if data else []
    images = images or [
        screenshot([f"line {n} of picture {i}" for n in range(20)]) for i in range(ROUNDS + 1)
    ]
    rounds = []
    with stage(cap=None) as assistant:
        assistant.configure(model=None)
        with Daemon(assistant.home) as daemon:
            first = _receipt_seconds(assistant.wechat, images[0])
            for image in track(images[1:], "pictures"):
                until(lambda: not psutil.Process(daemon.process.pid).children(), 3 * IDLE_SECONDS)
                idle = megabytes(daemon.process.pid)
                cold = _receipt_seconds(assistant.wechat, image)
                time.sleep(1)
                rounds.append((cold, _receipt_seconds(assistant.wechat, image + b"\0"), idle))
    cold_times, warm_times, idle_sizes = zip(*rounds, strict=True)
    return report(
        {
            "first_in_a_new_home_s": round(first, 2),
            "after_a_pause_s": round(median(cold_times), 2),
            "loaded_s": round(median(warm_times), 2),
            "ratio": round(median(cold / warm for cold, warm, _ in rounds), 2),
            "idle_mb": round(max(idle_sizes)),
        }
    )


def _receipt_seconds(wechat: IlinkServer, image: bytes) -> float:
    seen, began = len(wechat.shown), time.monotonic()
    wechat.send_image(image)
    return until(lambda: [each for each in wechat.shown[seen:] if "已存档" in each.text], 120)[0].at - began
