"""The daemon's upkeep: quick checks after start-up; each day, the backups and all that call no model."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

from loguru import logger

from kairos.config import Home, load_settings
from kairos.db import Database
from kairos.errors import Refusal, explain
from kairos.owner import Outbox
from kairos.upkeep.findings import Check, Finding

FIRST_PAUSE = 10.0
DAY = 24 * 3600.0
WORTH_LOSING = 5
"""With this many items and no backup folder, the owner is told so, once."""
ASKED_FOR_A_FOLDER = "upkeep.asked_for_a_folder"
_DONE_AT = "upkeep.done_at"
_TOLD = "upkeep.told"


class DailyUpkeep:
    def __init__(self, home: Home, db: Database, outbox: Outbox, checks: Callable[[], list[Check]]) -> None:
        self._home = home
        self._next_backup_try = 0.0
        self._db = db
        self._outbox = outbox
        self._checks = checks
        self._not_before = time.monotonic() + FIRST_PAUSE
        self._has_started = False

    @cached_property
    def _folder(self) -> str:
        with suppress(Refusal):  # The check of the settings tells of it.
            return load_settings(self._home).backup.folder
        return ""

    def step(self) -> float | None:
        """A worker's step. The day is counted in the database, so restarts neither skip nor repeat it."""
        if (wait := self._not_before - time.monotonic()) > 0:
            return wait
        if self._folder and time.monotonic() >= self._next_backup_try:
            self._back_up()
        is_due = abs(time.time() - self._db.get(_DONE_AT, 0)) >= DAY
        if is_due or not self._has_started:
            # Should the database take no write, the whole archive must not be read again at once.
            self._not_before = time.monotonic() + 3600
            self._run_checks(is_due)
            self._has_started = True
        self._not_before = time.monotonic() + 60
        return None

    def _run_checks(self, daily: bool) -> None:
        from kairos.upkeep import home_checks

        checks = [
            *home_checks.foundations(self._home),
            *home_checks.housekeeping(self._home),
            *self._checks(),
        ]
        if daily:
            checks.insert(0, Check("每日快照", self._snapshot, "daily"))
        wanted = ("start", "daily") if daily else ("start",)
        found = {check.name: check.run() for check in checks if check.when in wanted}
        with self._db.write():
            self._tell(found)
            if daily:
                self._db.set(_DONE_AT, time.time())
                self._ask_for_a_folder()

    def _back_up(self) -> None:
        from kairos.upkeep.folder_backup import FolderBackup

        if (backup := FolderBackup(self._home, self._db, self._folder)).is_due():
            self._next_backup_try = time.monotonic() + 3600
            with logger.catch():  # Its finding has the cause.
                backup.run()
            with self._db.write():
                self._tell({"备份": [backup.finding()]})

    def _ask_for_a_folder(self) -> None:
        from kairos.archive.storage.inventory import file_count
        from kairos.upkeep.folder_backup import NAME_ONE

        if not (self._folder or self._db.get(ASKED_FOR_A_FOLDER)) and file_count(self._db) >= WORTH_LOSING:
            self._db.set(ASKED_FOR_A_FOLDER, True)
            self._outbox.send(f"你存的东西只在这台机器上有一份，磁盘坏了就没了。{NAME_ONE}")

    def _snapshot(self) -> Iterator[Finding]:
        from kairos.upkeep import snapshots

        # Snapshots of a damaged database would push the good ones out. Its own check tells the owner.
        if snapshots.damage(self._home.database):
            return
        try:
            snapshots.take(self._home, "daily")
        except OSError as error:
            yield Finding("problem", f"没有做成。{explain(error)}请检查 backups/snapshots。", ("failed",))

    def _tell(self, found: dict[str, list[Finding]]) -> None:
        """A problem is told once, and again only if it went away and came back."""
        told: dict[str, list[str]] = self._db.get(_TOLD, {})
        lines = []
        for name, findings in found.items():
            problems = [each for each in findings if each.level == "problem"]
            known = set(told.get(name, ()))
            lines += [f"- {name}：{each.text}" for each in problems if not known.issuperset(each.news)]
            told[name] = [news for each in problems for news in each.news]
        self._db.set(_TOLD, told)
        if lines:
            self._outbox.send("\n".join(["自检发现了新问题：", *lines]))
