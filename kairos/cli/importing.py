"""`kairos add`: files go in a few at a time, so that an import of thousands stops when it is told to."""

import hashlib
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from itertools import count
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from kairos.app import App
from kairos.archive import Item
from kairos.archive.filing.work_queue import FAILURES
from kairos.archive.storage.listing import is_litter
from kairos.archive.storage.unpacked import unpacked_from
from kairos.cli.context import printable
from kairos.errors import Refusal, explain, is_disk_full
from kairos.reading.formats import read_within_limit

AT_ONCE = 32
REPORT_SECONDS = 30.0
"""How often the progress is written as a line, where there is no terminal to draw a bar on."""
_POLL_SECONDS = 0.1
_PROBE_POLLS = 30
_SPEED_SECONDS = 300.0


class Import:
    """Running it again continues it, since the archive knows a file by its content."""

    def __init__(self, app: App, paths: Sequence[str], show: Callable[[str, Item, bool], None]) -> None:
        """`show` gets each source, its searchable item, and whether that was there already."""
        self._app = app
        self._show = show
        self._sources = [source for given in paths for source in _sources(given)]
        self._in_hand: deque[tuple[str, int, bool]] = deque()
        self._started_at = time.time()
        self._refused = 0
        self._done, self._total = 0, len(self._sources)
        self._reported_at = time.monotonic()
        self._console = Console(stderr=True)
        self._progress = Progress(
            *(
                TextColumn("存档"),
                BarColumn(),
                MofNCompleteColumn(),
                TextColumn("还要"),
                TimeRemainingColumn(),
            ),
            console=self._console,
            redirect_stdout=sys.stdout.isatty(),
            speed_estimate_period=_SPEED_SECONDS,
        )
        self._bar = self._progress.add_task("", total=len(self._sources))

    def run(self) -> bool:
        """Whether every source was taken."""
        try:
            self._app.work()
            with self._progress:
                for source in self._sources:
                    self._start(source)
                    while len(self._in_hand) >= AT_ONCE:
                        self._finish_oldest()
                while self._in_hand:
                    self._finish_oldest()
        except BaseException:
            self._warn(f"已停在 {self._done}/{self._total}。再运行同一条命令，就会接着存。")
            raise
        return not self._refused

    def _start(self, source: str) -> None:
        # The file is saved under its key, so a run after a kill must use the key that was cut off.
        place = hashlib.sha256(os.fsencode(Path(source).absolute())).hexdigest()[:32]
        keys = (f"add:{place}:{n}" for n in count())
        key = next(each for each in keys if not self._app.archive.intake.has_taken(each))
        try:
            item = _take(self._app, source, key)
        except (Refusal, OSError) as error:
            if is_disk_full(error):
                raise
            self._give_up(f"{source}：{explain(error)}")
        else:
            for number, repeated in unpacked_from(self._app.db, key):
                self._in_hand.append((f"{source}/{self._app.archive.get(number).name}", number, repeated))
                self._total += 1
            self._progress.update(self._bar, total=self._total)
            self._in_hand.append((source, item.id, self._app.archive.intake.is_repeat(key)))

    def _finish_oldest(self) -> None:
        source, number, repeated = self._in_hand.popleft()
        for polls in count(1):
            if _is_settled(item := self._app.archive.get(number)):
                break
            for failed, at, cause in self._app.db.get(FAILURES, []):
                if failed == number and at > self._started_at:
                    self._give_up(f"{source}：收下了（#{number}），但还没整理好。{cause}")
                    return
            if polls % _PROBE_POLLS == 0:  # It raises where a worker could not even record its failure.
                self._app.db.set("add.waiting_at", time.time())
            self._app.work()  # Should the daemon stop meanwhile, this process takes over.
            time.sleep(_POLL_SECONDS)
        if trouble := item.problem + ("" if repeated else item.remark):
            self._warn(f"#{item.id} {trouble}")
        events = self._app.agenda.events
        coming = [f"日程：{events.heading(each)}" for each in events.of([item.id]) if each.is_coming]
        for remark in () if repeated else (*self._app.bills.describe(item).remarks, *coming):
            self._warn(f"#{item.id} {remark}")
        self._show(source, item, repeated)
        self._advance(took_work=not repeated)

    def _give_up(self, text: str) -> None:
        self._warn(text)
        self._refused += 1
        self._advance(took_work=False)

    def _advance(self, *, took_work: bool) -> None:
        self._done += 1
        if took_work:
            self._progress.advance(self._bar)
        else:  # It takes no time, so it must not count in the speed that gives the time left.
            self._progress.tasks[0].completed += 1
        if not self._console.is_terminal and time.monotonic() - self._reported_at >= REPORT_SECONDS:
            self._reported_at = time.monotonic()
            left = self._progress.tasks[0].time_remaining
            self._warn(
                f"存档 {self._done}/{self._total}" + (f"，还要 {timedelta(seconds=left)}" if left else "")
            )

    def _warn(self, text: str) -> None:
        self._console.out(printable(text), highlight=False)


def _is_settled(item: Item) -> bool:
    return bool(item.deleted_at or item.missing_at or (item.filed_at and not item.unread))


def _sources(given: str) -> Iterator[str]:
    """The path as given or, for a folder that holds any, the files under it that are no litter.

    A folder inside that cannot be read is listed too, so that it is refused by name.
    """
    top = Path(given).expanduser()
    inside: list[Path] = []

    def list_unreadable(error: OSError) -> None:
        inside.append(Path(error.filename))

    if given and top.is_dir():
        for folder, inner, files in os.walk(top, onerror=list_unreadable):
            inner[:] = [name for name in inner if not is_litter(name)]
            inside.extend(Path(folder, name) for name in files if not is_litter(name))
    separator = "" if given.endswith(("/", "\\")) else os.sep
    yield from [f"{given}{separator}{path.relative_to(top)}" for path in sorted(inside)] or [given]


def _take(app: App, source: str, key: str) -> Item:
    if source.lower().startswith(("http://", "https://")):
        return app.archive.intake.take_link(source, key=key, route=None, received_at=time.time())
    path = Path(source).expanduser()
    if path.is_dir():
        next(path.iterdir(), None)  # It raises for a folder that cannot be read.
        raise Refusal("这个文件夹里没有文件。")
    if not path.is_file():
        raise Refusal("没有这个文件。")
    return app.archive.intake.take_file(
        read_within_limit(path),
        path.name,
        key=key,
        route=None,
        received_at=time.time(),
        modified_at=path.stat().st_mtime,
    )
