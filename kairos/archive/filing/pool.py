"""The filing pool: from a saved file to its folder and its receipt, and a second look where one is due."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from loguru import logger

from kairos.archive.contents import Closing, Contents
from kairos.archive.dependencies import Dependencies
from kairos.archive.filing.classifiers import PASSING_FAULTS, Classifiers, Verdict
from kairos.archive.filing.local import UNSURE, Label
from kairos.archive.filing.receipts import Receipts
from kairos.archive.filing.work_queue import WorkQueue
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.items import (
    FROM_CHAT,
    KEPT,
    OUTDATED,
    READ_FAILED,
    SECOND_LOOK,
    UNFILED,
    UNREAD,
    FiledBy,
    Item,
    items,
)
from kairos.archive.storage.names import clean_title
from kairos.backoff import pause_since
from kairos.db import Database
from kairos.errors import explain, is_disk_full
from kairos.llm.providers import Fault, ModelError

MEMORY_TIMEOUT = 30.0
OUTAGE_TIMEOUT = 15.0
HUNG_SECONDS = 30.0
FIRST_RETRY = 1.0
LONGEST_RETRY = 300.0
AWAY_RETRY = 15.0
"""While the archive is absent, nothing is tried on its files."""


@dataclass(frozen=True)
class _Outage:
    """All items share the one in progress, so that twenty wait no longer than one."""

    error: ModelError
    since: float
    retry_at: float
    given_up: bool
    """`OUTAGE_TIMEOUT` has passed and no model answers."""

    def seconds_left(self) -> float:
        return self.since + OUTAGE_TIMEOUT - time.time()


@dataclass
class Filing:
    _db: Database
    _catalog: Catalog
    _contents: Contents
    _classifiers: Classifiers
    _receipts: Receipts
    _dependencies: Dependencies

    def __post_init__(self) -> None:
        self.subscribers: list[Callable[[Item], object]] = []
        self._outage: _Outage | None = None
        self._look_again_at = 0.0
        # Written so that SQLite starts from the few that wait, not from the many that are filed.
        filed = ~(items.c.filed_at + 0).is_(None) & KEPT
        queue = partial(WorkQueue, self._db, self._catalog)
        self.file_next = queue(UNFILED & FROM_CHAT, self._file).step
        self.import_next = queue(UNFILED & ~FROM_CHAT, self._file).step
        self._ahead = queue(UNREAD & UNFILED & FROM_CHAT, self._read)
        self._unread = queue(UNREAD & filed, self._read, first=FROM_CHAT)
        self._failed_reads = queue(READ_FAILED & filed, self._read_again_when_due)
        whole = items.c.altered.is_(None) & ~UNREAD & ~READ_FAILED
        self._outdated = queue(OUTDATED & filed & whole, self._read_outdated)
        self._second_looks = queue(SECOND_LOOK & filed, self._look_again)

    def read_next(self) -> float | None:
        """What the chat waits for is read ahead of its filing. What has failed before comes last."""
        if self._catalog.count(UNFILED, FROM_CHAT):
            return 0 if self._ahead.step() == 0 else FIRST_RETRY
        waits = []
        for queue in (self._unread, self._outdated, self._failed_reads):
            if (wait := queue.step()) == 0:
                return 0
            waits += [] if wait is None else [wait]
        return min(waits, default=None)

    def read_again(self, item: Item) -> None:
        """If it works now, an item that was classified without its text is classified anew."""
        self._contents.read(item.id, urgent=False, again=True)
        with self._db.write():
            item = self._catalog.get(item.id)
            if item.problem or not item.filed_at:
                return
            self._receipts.send_readable(item)
            if item.filed_by not in (FiledBy.LOCAL, FiledBy.TEXT):
                return
            if self._classifiers.has_model:
                self._catalog.change(item.id, second_look=True, core="")
                return
        self._relabel(item, self._classifiers.locally(item), core="")

    def look_again_next(self) -> float | None:
        if (wait := self._look_again_at - time.time()) > 0:
            return wait
        return self._second_looks.step() if self._classifiers.has_model else None

    def _file(self, item: Item) -> float | None:
        self._read(item)  # Meanwhile, words reach the memory.
        is_memory_ready = not self._classifiers.has_model or self._wait_for_memory(item)
        core = self._dependencies.core_digest()
        verdict = self._classify(item)
        if not isinstance(verdict, Verdict):
            return verdict
        labelled = self._label(item, verdict, core, second_look=not is_memory_ready or verdict.provisional)
        described = self._dependencies.describe(labelled, labelled.route)
        with self._db.write():  # The new name is committed before the file takes it.
            if described.title and not self._catalog.get(item.id).owners_title:
                self._catalog.change(item.id, title=clean_title(described.title))
        with self._db.write():
            self._catalog.files.apply_moves(item.id)
            filed = self._catalog.change(item.id, filed_at=time.time())
            self._receipts.send(filed, described)
            self._publish(filed)
        return None

    def _publish(self, item: Item) -> None:
        for subscriber in self.subscribers:
            subscriber(item)

    def _read(self, item: Item) -> None:
        self._contents.read(item.id, urgent=item.route is not None and not item.filed_at)

    def _read_outdated(self, item: Item) -> float | None:
        """In silence, and it stays where it was filed."""
        if self._catalog.files.is_out_of_reach(item):
            return AWAY_RETRY
        self._contents.read(item.id, urgent=False, outdated=True)
        return None

    def _read_again_when_due(self, item: Item) -> float | None:
        if self._catalog.files.is_out_of_reach(item):
            return AWAY_RETRY
        if (wait := self._contents.seconds_until_retry(item.id)) > 0:
            return wait
        self.read_again(item)
        return None

    def _wait_for_memory(self, item: Item) -> bool:
        left = item.received_at + MEMORY_TIMEOUT - time.time()
        return self._dependencies.wait_for_memory(item.received_at, min(max(0.0, left), MEMORY_TIMEOUT))

    def _classify(self, item: Item) -> Verdict | float:
        """The best verdict on hand or, early in an outage, the seconds until another try."""
        try:
            if not self._classifiers.has_model:
                return self._classifiers.locally(item)
            try:
                return self._ask_model(item)
            except ModelError as error:
                outage = self._outage
                if outage and error.fault is Fault.OUTAGE and not outage.given_up:
                    return min(outage.retry_at - time.time(), outage.seconds_left())
                return self._classifiers.locally(item, error)
        except Exception as error:
            if isinstance(error, Closing) or is_disk_full(error):
                raise
            logger.exception("#{} was not classified", item.id)
            self._catalog.change(item.id, problem=f"没能分类：{explain(error)}")
            return Verdict(Label(UNSURE, item.title, "", ()), FiledBy.LOCAL)

    def _ask_model(self, item: Item) -> Verdict:
        started_at, outage = time.time(), self._outage
        is_waiting = outage is None or outage.seconds_left() > 0
        # A provider that hangs would otherwise cost every image in the queue a whole timeout.
        queued = started_at - item.received_at > OUTAGE_TIMEOUT
        if outage and outage.given_up and queued and started_at < outage.retry_at:
            raise outage.error
        try:
            verdict = self._classifiers.by_model(item, stop_at=[Fault.OUTAGE] if is_waiting else [])
        except ModelError as error:
            since = outage.since if outage else started_at
            given_up = not is_waiting or time.time() - started_at > HUNG_SECONDS
            outage = _Outage(error, since, _retry_at(since), given_up)
            self._outage = outage if error.fault is Fault.OUTAGE else None
            raise
        # While only the vision model is down, the text model is asked at once.
        self._outage = replace(outage, given_up=False) if outage and verdict.provisional else None
        return verdict

    def _label(self, item: Item, verdict: Verdict, core: str, *, second_look: bool) -> Item:
        """Store a verdict, except for what the owner has decided meanwhile."""
        label = verdict.label
        changes: dict[str, Any] = {"summary": label.summary, "tags": label.tags, "second_look": False}
        with self._db.write():
            item = self._catalog.get(item.id)
            if not item.owners_title:
                changes["title"] = label.title
            if item.filed_by not in (FiledBy.OWNER, FiledBy.RULE):
                changes |= {
                    # Another thread may just have made a category with a near-identical name.
                    "category": self._catalog.category_for(label.category) or UNSURE,
                    "filed_by": verdict.by,
                    "remark": verdict.remark,
                    "core": "" if verdict.by is FiledBy.LOCAL or verdict.provisional else core,
                    "second_look": second_look,
                }
            return self._catalog.change(item.id, **changes)

    def _look_again(self, item: Item) -> float | None:
        """For an item that the best model missed, or saw before the owner's words had reached memory."""
        if self._catalog.files.is_out_of_reach(item):
            return AWAY_RETRY
        if not self._dependencies.wait_for_memory(item.received_at, 0):
            self._look_again_at = time.time() + FIRST_RETRY
            return None
        core = self._dependencies.core_digest()
        verdict = None
        try:
            if item.core != core:
                verdict = self._classifiers.by_model(item, stop_at=PASSING_FAULTS)
                self._outage = None
        except ModelError as error:
            if error.fault in PASSING_FAULTS:
                self._look_again_at = _retry_at(item.filed_at or 0)
                # It waits twice as long as the others, in case this one item is what the provider fails on.
                return 2 * (self._look_again_at - time.time())
        if verdict is None:
            self._catalog.change(item.id, second_look=False)
        else:
            self._relabel(item, verdict, core)
        return None

    def _relabel(self, item: Item, verdict: Verdict, core: str) -> None:
        with self._db.write():
            before = self._catalog.get(item.id)
            after = self._label(item, verdict, core, second_look=False)
            self._receipts.send_change(before, after)
            self._publish(after)
        self._catalog.files.apply_moves(item.id)


def _retry_at(failing_since: float) -> float:
    return time.time() + pause_since(failing_since, FIRST_RETRY, LONGEST_RETRY)
