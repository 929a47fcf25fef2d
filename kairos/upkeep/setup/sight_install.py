"""Turns sight on in the background, for a page that cannot wait minutes for its answer."""

import threading
import time
from pathlib import Path

from loguru import logger

from kairos.archive.search.looks import Sight
from kairos.errors import Refusal, explain
from kairos.sight.installing import Progress, source_folder
from kairos.upkeep.setup.model_choice import tidy
from kairos.workers import in_background


class SightInstall:
    def __init__(self) -> None:
        self.progress: Progress | None = None
        """None unless it is under way."""
        self.failure = ""
        self._starting = threading.Lock()
        self._started_at = 0.0

    @property
    def seconds(self) -> int:
        """How long it has been under way."""
        return int(time.monotonic() - self._started_at)

    def start(self, sight: Sight, source: str) -> None:
        """`source` is a mirror's address or a folder with the published files, or empty for the hub."""
        is_address = (address := tidy(source)).lower().startswith(("http://", "https://"))
        folder = source_folder(Path(source.strip().strip("\"'"))) if address and not is_address else None
        with self._starting:
            if self.progress:
                raise Refusal("识图模型正在安装，等它装完就好。")
            self.progress, self.failure = Progress("准备", 0, 1), ""
            self._started_at = time.monotonic()
        in_background("sight install", lambda: self._run(sight, folder, address if is_address else ""))

    def _run(self, sight: Sight, folder: Path | None, mirror: str) -> None:
        try:
            sight.turn_on(folder, self._report, mirror)
        except Refusal as refusal:
            self.failure = refusal.on_page
        except Exception as error:
            logger.exception("sight was not installed")
            self.failure = explain(error)
        finally:
            self.progress = None

    def _report(self, progress: Progress) -> None:
        self.progress = progress
