"""The archive as the rest of Kairos sees it."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from kairos.archive.contents import Contents
from kairos.archive.dependencies import Dependencies
from kairos.archive.display import Display
from kairos.archive.editing import ERASING, Editor
from kairos.archive.filing.classifiers import Classifiers
from kairos.archive.filing.dating import Dating
from kairos.archive.filing.intake import Intake
from kairos.archive.filing.pool import Filing
from kairos.archive.filing.receipts import Receipts
from kairos.archive.filing.refiling import Refiling
from kairos.archive.memos import Memos
from kairos.archive.originals import Originals
from kairos.archive.search import index
from kairos.archive.search.browsing import EVERYTHING, Browsing, Position, Scope
from kairos.archive.search.exact import Search
from kairos.archive.search.loose import LooseSearch
from kairos.archive.search.similar import Similar
from kairos.archive.search.snippets import Hit
from kairos.archive.secrecy import Secrecy
from kairos.archive.storage.catalog import Catalog
from kairos.archive.storage.folders import Folders
from kairos.archive.storage.integrity import Integrity
from kairos.archive.storage.items import KEPT, READ_FAILED, UNFILED, UNREAD, Item
from kairos.config import Home, Settings
from kairos.db import Database
from kairos.errors import Refusal
from kairos.owner import Owner, Receipt
from kairos.owner.questions import Question
from kairos.owner.receipts import ITEMS, listed
from kairos.workers import Worker

SCAN_SECONDS = 5.0
_STALE_COPY_SECONDS = 3600.0


class Archive:
    """Takes items in, finds them and shows them. Its parts, such as `intake` and `edit`, are used directly.

    Safe to use from any thread and any process.
    """

    def __init__(
        self, home: Home, settings: Settings, db: Database, owner: Owner, dependencies: Dependencies
    ) -> None:
        self.catalog = catalog = Catalog(home, db)
        self._contents = contents = Contents(db, catalog)
        self.edit = Editor(db, catalog, owner.journal, settings.zone)

        def erase(question: Question) -> Receipt:
            receipt = self.edit.erase(question.action)
            owner.outbox.erase_copies(question.action, home.spool)
            return receipt

        owner.questions.on_yes(ERASING, erase)
        self.secrecy = Secrecy(db, catalog, contents, owner.journal)
        self.gate, self.core = catalog.gate, dependencies.core
        self.browsing = Browsing(catalog, settings.zone)
        self.exact_search = Search(db, catalog, contents, dependencies.embedding)
        self._loose_search = LooseSearch(self.exact_search, self.browsing, catalog, settings.zone)
        self.similar = Similar(db, catalog, contents)
        self.sight = contents.sight
        self.originals = Originals(db, catalog, contents)
        self.display = Display(home, catalog, contents, owner.outbox, dependencies.vision_model)
        self._integrity = Integrity(home, db, catalog, contents, owner.outbox)
        self._db = db
        self._folders = Folders(home, db, catalog, owner.outbox, self._integrity)
        self._refiling = Refiling(db, catalog, contents, self.edit, owner.questions, dependencies)
        receipts = Receipts(db, catalog.files, owner)
        classifiers = Classifiers(catalog, contents, dependencies, settings.zone)
        self._filing = Filing(db, catalog, contents, classifiers, receipts, dependencies)
        # Each has its own threads, so that a picture from the phone never waits for one that is imported.
        self._filers = [
            Worker(name, partial(self._file_next, step), settings.archive.workers)
            for name, step in (("filing", self._filing.file_next), ("importing", self._filing.import_next))
        ]
        self._dating = Dating(db, catalog, settings.zone)
        self._reading = Worker("reading", self._filing.read_next)
        self._second_look = Worker("second look", self._filing.look_again_next)
        self.intake = Intake(db, catalog, receipts, self._wake_filing, settings.zone)
        self.memos = Memos(
            db,
            catalog,
            contents,
            self.intake,
            classifiers,
            self._integrity,
            owner.journal,
            settings.zone,
            dependencies,
        )
        self._folders.rebuild_if_lost()

    # Taking in

    def on_filed(self, subscriber: Callable[[Item], object]) -> None:
        """Call `subscriber` with each item that is classified, and again after a second look.

        It runs in the item's transaction, so it must be quick. The item's content may still be unread.
        A memo is not classified.
        """
        self._filing.subscribers.append(subscriber)

    # Finding

    def get(self, number: int) -> Item:
        """An item, even one in the trash."""
        return self.catalog.get(number)

    def search(
        self, query: str, scope: Scope = EVERYTHING, *, limit: int = 10, loose: bool = False
    ) -> list[Hit]:
        """The best matches first. With no words, the newest items in `scope`.

        Every word must match, unless `loose` adds the close ones and reads a period or a category in `query`.
        """
        if not query.strip():
            return [Hit(item, item.summary, ()) for item in self.browse(scope, limit=limit)]
        if loose:
            return self._loose_search.find(query, scope, limit)
        return self.exact_search.find(query, self.browsing.conditions(scope), limit)

    def holding(self, words: Sequence[Sequence[str]], limit: int) -> list[int]:
        """The items that hold the most and the rarest of these. Of each, any one word will do."""
        return self.exact_search.holding(words, limit)

    def browse(
        self, scope: Scope = EVERYTHING, *, after: Position | None = None, limit: int = 60
    ) -> list[Item]:
        """A page, newest first."""
        return self.browsing.browse(scope, after=after, limit=limit)

    def filed_between(self, start: float, end: float) -> list[Item]:
        return [self.secrecy.checked(each) for each in self.browsing.filed_between(start, end)]

    # Counting

    def categories(self) -> dict[str, int]:
        """Those in use with their sizes, largest first."""
        return self.catalog.categories()

    def backlog(self) -> int:
        """How many items are not filed yet."""
        return self.catalog.count(UNFILED)

    def unread(self) -> int:
        """How many items' contents are not searchable yet."""
        return self.catalog.count(UNREAD, KEPT)

    def gaps(self) -> str:
        """Why a search may have missed what is there, worded for the owner."""
        count = max(self.unread(), self.sight.state().unseen if self.sight.is_ready else 0)
        cut = self._contents.partly_read()
        unread = f"还有 {count} 项没读完，暂时搜不到。" * bool(count)
        return unread + f"{listed(cut)} 只读了一部分，其余的搜不到。" * bool(cut)

    def troubles(self) -> list[str]:
        """A line for the owner on each fault: of sight, and of absent, damaged, held up or unread files."""
        return [*self._integrity.troubles(), *filter(None, [self.sight.problem()])]

    def failed_reads(self) -> list[Item]:
        """The items whose reading failed, and will be tried again."""
        return self.catalog.find(READ_FAILED, KEPT)

    # Showing

    def text(self, number: int) -> str:
        return self._contents.text(number)

    def view(
        self, number: int, question: str, pages: str = "", start: int = 0, *, is_meant: bool = False
    ) -> str:
        """What is in an item, for a model, whether or not it is filed yet. All of it is outside text.

        Of a long text: the `pages` (such as `3-5`), what follows `start`, or what bears on the question.
        A picture that stays home is shown to the vision model only if it `is_meant` by the owner.
        """
        item = self.secrecy.checked(self.catalog.kept(number), may_wait=True)
        return self.display.view(item, question, pages, start, may_look=is_meant or not item.stays_home)

    # Background work

    def rescan(self) -> None:
        """Catch up with everything that was done in the folders by hand, now."""
        self._folders.scan(thorough=True)
        self._folders.finish_moves()
        self.finish_dating()

    def retry_failed_reads(self) -> None:
        """Read them now, and wait for it."""
        for item in self.failed_reads():
            self._filing.read_again(item)

    def read_again(self, number: int) -> Receipt:
        """Read an item now, whatever came of it before, and wait for it."""
        item = self.catalog.kept(number)
        if not item.can_be_read_again:
            raise Refusal(f"#{number} 不能重新识别。")
        before = self.text(number)
        if item.read_failed:
            self._filing.read_again(item)
        else:
            self._contents.read(number, urgent=True, outdated=True)
        if problem := self.get(number).problem:
            return Receipt("label", f"又读了一遍 {ITEMS}", (number,), f"。{problem}", "failed")
        is_same = self.text(number) == before
        return Receipt("label", f"已重新识别 {ITEMS}{'，文字和原来一样' * is_same}", (number,))

    def finish_dating(self, among: Sequence[int] | None = None) -> None:
        """Date the items that still wait for it, or only these, now."""
        while self._dating.step(among) == 0:
            pass

    def recover(self) -> None:
        self._refiling.recover()
        for copy in self.catalog.files.copies.glob("*"):
            if copy.stat().st_mtime < time.time() - _STALE_COPY_SECONDS:
                copy.unlink(missing_ok=True)

    def hold_backlog(self, is_held: bool) -> None:
        """Importing and OCR for search begin no further item. Files from the chat are still filed."""
        self._filers[-1].is_held = self._reading.is_held = is_held

    def workers(self) -> list[Worker]:
        embeddings = (
            [Worker("archive embeddings", self.exact_search.embeddings.step)]
            if self.exact_search.embeddings
            else []
        )
        return [
            *self._filers,
            self._reading,
            self._second_look,
            Worker.every(SCAN_SECONDS, "folders", self._tidy, self._db.is_quiet),
            Worker("sight", self.sight.step),
            Worker("secrets", self.secrecy.step),
            Worker("dating", self._dating.step),
            Worker("index upgrade", partial(index.upgrade, self._db)),
            Worker("refiling", self._refiling.step),
            *embeddings,
        ]

    def close(self) -> None:
        self._contents.close()

    def _wake_filing(self) -> None:
        for worker in self._filers:
            worker.wake()

    def _file_next(self, step: Callable[[], float | None]) -> float | None:
        wait = step()
        if wait == 0:
            self._reading.wake()
            self._second_look.wake()
        return wait

    def _tidy(self) -> None:
        self._folders.finish_moves()
        self._folders.scan()
        self.edit.empty_trash()
