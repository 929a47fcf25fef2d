"""The archive as the rest of Kairos sees it."""

import time

from kairos.archive.browsing import EVERYTHING, Browsing, Scope
from kairos.archive.catalog import Catalog
from kairos.archive.classifiers import Classifiers
from kairos.archive.contents import Contents
from kairos.archive.corrections import Corrections
from kairos.archive.folders import Folders
from kairos.archive.intake import Intake
from kairos.archive.items import KEPT, UNFILED, UNREAD
from kairos.archive.pool import Pool
from kairos.archive.receipts import Receipts
from kairos.archive.refiling import Refiling
from kairos.archive.search import Hit, Search
from kairos.archive.showing import Showing
from kairos.archive.surroundings import Surroundings
from kairos.config import Home, Settings
from kairos.db import Database
from kairos.owner import Owner
from kairos.workers import Worker

SCAN_SECONDS = 5.0
_STALE_COPY_SECONDS = 3600.0


class Archive:
    """Safe to use from any thread and any process. `recover` and `workers` are for the one that works."""

    def __init__(
        self, home: Home, settings: Settings, db: Database, owner: Owner, surroundings: Surroundings
    ) -> None:
        self._catalog = catalog = Catalog(home, db)
        self._contents = contents = Contents(db, catalog)
        self._corrections = corrections = Corrections(db, catalog, owner.journal)
        self._browsing = browsing = Browsing(catalog, settings.zone)
        self._search = Search(db, catalog, contents, surroundings.embedding)
        self._folders = Folders(home, db, catalog, owner.outbox)
        self._refiling = Refiling(db, catalog, contents, corrections, owner.questions, surroundings)
        receipts = Receipts(db, owner.outbox, surroundings)
        classifiers = Classifiers(catalog, contents, surroundings, settings.zone)
        self._pool = Pool(db, catalog, contents, classifiers, receipts, surroundings)
        self._filing = Worker("filing", self._file_next, settings.archive.workers)
        self._reading = Worker("reading", self._pool.read_next)
        self._second_look = Worker("second look", self._pool.look_again_next)
        intake = Intake(db, catalog, receipts, self._filing.wake)
        showing = Showing(home, catalog, contents, owner.outbox, surroundings.vision_model)

        self.take_file = intake.take_file
        self.take_link = intake.take_link

        self.get = catalog.get
        self.text = contents.text
        self.categories = catalog.categories
        self.choices = catalog.choices
        self.marker = catalog.version
        self.browse = browsing.browse
        self.months = browsing.months
        self.today = browsing.today
        self.day_of = browsing.day_of
        self.trash = browsing.trash
        self.filed_between = browsing.filed_between
        self.changed_since = browsing.changed_since

        self.view = showing.view
        self.thumbnail = showing.thumbnail
        self.send = showing.send

        self.move = corrections.move
        self.retitle = corrections.retitle
        self.annotate = corrections.annotate
        self.caption = corrections.caption
        self.delete = corrections.delete
        self.restore = corrections.restore
        self.rename_category = corrections.rename_category

        self._folders.rebuild_if_lost()

    def search(self, query: str, scope: Scope = EVERYTHING, *, limit: int = 10) -> list[Hit]:
        """The best matches first. With no words, the newest items in `scope`."""
        if not query.strip():
            return [Hit(item, item.summary, ()) for item in self.browse(scope, limit=limit)]
        return self._search.find(query, self._browsing.conditions(scope), limit)

    def backlog(self) -> int:
        """How many items are not filed yet."""
        return self._catalog.count(UNFILED)

    def unread(self) -> int:
        """How many items' contents are not searchable yet."""
        return self._catalog.count(UNREAD, KEPT)

    def rescan(self) -> None:
        """Catch up with everything that was done in the folders by hand, now."""
        self._folders.scan(thorough=True)

    def recover(self) -> None:
        self._refiling.recover()
        for copy in self._catalog.shelf.copies.glob("*"):
            if copy.stat().st_mtime < time.time() - _STALE_COPY_SECONDS:
                copy.unlink(missing_ok=True)

    def workers(self) -> list[Worker]:
        meaning = [Worker("archive meaning", self._search.meaning.step)] if self._search.meaning else []
        return [
            self._filing,
            self._reading,
            self._second_look,
            Worker.every(SCAN_SECONDS, "folders", self._tidy),
            Worker("refiling", self._refiling.step),
            *meaning,
        ]

    def close(self) -> None:
        self._contents.close()

    def _file_next(self) -> float | None:
        wait = self._pool.file_next()
        if wait == 0:
            self._reading.wake()
            self._second_look.wake()
        return wait

    def _tidy(self) -> None:
        if interrupted := self._catalog.shelf.moving():
            self._catalog.shelf.settle(*interrupted)
        self._folders.scan()
        self._corrections.empty_trash()
