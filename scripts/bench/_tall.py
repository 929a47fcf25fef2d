"""How much of a generated 30,000-pixel screenshot the reader finds, and in how much memory."""

import random
import tempfile
import threading
import time
from pathlib import Path

import psutil

from kairos.archive.kinds.image import IMAGE
from kairos.reading.reader import Reader
from scripts.bench._progress import progress
from tests.pictures import chinese_font, draw

HEIGHT, WIDTH, SIZE, PITCH = 30_000, 1080, 36, 71
CHINESE = (
    "明天 下午 会议 改到 三楼 记得 带上 合同 快递 已经 放在 门口 周末 一起 吃饭 发票 报销 项目 进度 确认"
)
ENGLISH = "meeting moved third floor bring contract parcel door weekend dinner invoice project status"


def measure() -> dict:
    progress("reading a tall screenshot")
    chance = random.Random(0)
    words, gap = (CHINESE.split(), "") if chinese_font() else (ENGLISH.split(), " ")
    lines = [
        f"{1000 + row} {gap.join(chance.sample(words, chance.randint(3, 5)))}"
        for row in range((HEIGHT - SIZE) // PITCH)
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tall.png"
        draw(lines, width=WIDTH, height=HEIGHT, size=SIZE, pitch=PITCH).save(path)
        started = time.monotonic()
        text, peak = _read(path)
    counts = [text.replace(" ", "").count(line.replace(" ", "")) for line in lines]
    return {
        "lines": len(lines),
        "recall": round(sum(count > 0 for count in counts) / len(lines), 4),
        "doubled": sum(count > 1 for count in counts),
        "peak_mb": round(peak / 2**20),
        "seconds": round(time.monotonic() - started, 1),
    }


def _read(path: Path) -> tuple[str, int]:
    """The text, and the most resident memory seen in the reader's process."""
    others, peak, done = set(psutil.Process().children()), 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        children: set[psutil.Process] = set()
        while not done.wait(0.01):
            children = children or set(psutil.Process().children()) - others
            peak = max(peak, sum(child.memory_info().rss for child in children))

    reader, watcher = Reader(), threading.Thread(target=watch)
    watcher.start()
    try:
        text = IMAGE.read(reader, path, urgent=True).text
    finally:
        done.set()
        watcher.join()
        reader.close()
    return text, peak
