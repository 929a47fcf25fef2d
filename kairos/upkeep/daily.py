"""The daemon's upkeep: quick checks after start-up; each day, a snapshot and all that call no model."""

import time
from collections.abc import Callable, Iterator

from kairos.config import Home
from kairos.db import Database
from kairos.errors import explain
from kairos.owner import Outbox
from kairos.upkeep.findings import Check, Finding

FIRST_PAUSE = 10.0
DAY = 24 * 3600.0
_DONE_AT = "upkeep.done_at"
_TOLD = "upkeep.told"


class DailyUpkeep:
    def __init__(self, home: Home, db: Database, outbox: Outbox, checks: Callable[[], list[Check]]) -> None:
        self._home = home
        self._db = db
        self._outbox = outbox
        self._checks = checks
        self._not_before = time.monotonic() + FIRST_PAUSE
        self._has_started = False

    def step(self) -> float | None:
        """A worker's step. The day is counted in the database, so restarts neither skip nor repeat it."""
        if (wait := self._not_before - time.monotonic()) > 0:
            return wait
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
