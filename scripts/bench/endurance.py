"""The daemon's resident memory over 5,000 turns and 1,000 images, with real OCR."""

import time
from pathlib import Path

import psutil

from scripts.bench._progress import progress, report, track
from scripts.bench._stage import megabytes, reply_seconds, stage
from tests.daemon import Daemon
from tests.pictures import screenshot
from tests.waiting import until

TURNS = 5000
TURNS_PER_IMAGE = 5


def run(_data: Path | None) -> dict[str, object]:
    with stage() as assistant:
        assistant.configure(vision={"name": "eyes"})
        wechat, samples, peak = assistant.wechat, {}, 0.0
        with Daemon(assistant.home) as daemon:
            process = psutil.Process(daemon.process.pid)
            for turn in track(range(1, TURNS + 1), "turns"):
                reply_seconds(wechat)
                if turn % TURNS_PER_IMAGE == 0:
                    wechat.send_image(screenshot([f"order {turn}", "total 128.50"], width=480))
                    assistant.model.requests.clear()
                    peak = max(peak, megabytes(process.pid))
                if turn % 500 == 0:
                    samples[turn] = round(process.memory_info().rss / 2**20, 1)
                    report({f"daemon_mb_after_turn {turn}": samples[turn]})
            busy = report({"all_processes_peak_mb": round(peak)})
            progress("waiting for the OCR process to finish and leave")
            until(lambda: time.sleep(1) or not process.children(), 1800)
            figures = {
                "all_processes_idle_mb": round(megabytes(process.pid), 1),
                "images_filed": len(list(assistant.home.archive.glob("[!.]*/*.png"))),
            }
    return {"daemon_mb_after_turn": samples} | busy | report(figures)
