"""Bills as the rest of Kairos sees them."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

from kairos.archive import Archive, FiledBy, Item
from kairos.archive.dependencies import Description
from kairos.bills import printing, wording
from kairos.bills.company import Company
from kairos.bills.corrections import CHANGE, Corrections
from kairos.bills.expenses import Expense, expenses_of
from kairos.bills.fields import Fields
from kairos.bills.ledger import Ledger
from kairos.bills.names import is_given_by_a_person
from kairos.bills.packing import Pack, Packer, require_packable
from kairos.bills.query import Query
from kairos.bills.scanning import Scanner
from kairos.bills.selection import Selection, select
from kairos.config import Home, Settings
from kairos.db import Database
from kairos.errors import Refusal
from kairos.files import scratch_folder
from kairos.llm.client import Model
from kairos.owner import Kind, Owner, Receipt, Route
from kairos.owner.receipts import listed
from kairos.reading.reader import Reader
from kairos.workers import Worker

LARGEST_PART = 20 << 20
"""WeChat publishes no limit, so this stays well under what its clients take."""
JUST_SHOWN_SECONDS = 1800.0
_SHOWN, _PACKED = "bills.shown", "bills.packed"


class Bills:
    """Safe to use from any thread and any process."""

    def __init__(
        self,
        home: Home,
        settings: Settings,
        db: Database,
        owner: Owner,
        archive: Archive,
        models: tuple[Model | None, Model | None],
    ) -> None:
        """`models` are the text and the vision model."""
        self._home = home
        self._zone = settings.zone
        self._db = db
        self._outbox = owner.outbox
        self._archive = archive
        self._originals = originals = archive.originals
        self._child = Reader(low_priority=False)  # Its own, so that a pack never waits behind OCR.
        self._ledger = Ledger(db, originals, settings.zone)
        self._scanner = Scanner(db, self._ledger, archive, originals, self._child, models, self._tell)
        self.corrections = Corrections(db, self._ledger, originals, owner.journal, settings.zone)
        self._packer = Packer(originals, self._child)

    # Reading

    def describe(self, item: Item) -> Description:
        """For the receipt of an item that has been classified. One that is still unread is told of later."""
        if item.unread or not (fields := self._scanner.read(item)):
            return Description()
        self._ledger.change(item.id, is_told=True)
        keeps_title = (
            item.owners_title or item.filed_by is not FiledBy.LOCAL or is_given_by_a_person(item.name)
        )
        summary = self._summary(fields, wording.amount_of(fields) if keeps_title else "")
        return Description("" if keeps_title else wording.title_of(fields), summary, self._remarks(item.id))

    def note_filed(self, item: Item) -> None:
        self._scanner.note_filed(item)

    def catch_up(self) -> None:
        """Read what the worker has not, now."""
        while self._scanner.read_next():
            pass

    def workers(self) -> list[Worker]:
        return [Worker("bills", self._scanner.step)]

    def close(self) -> None:
        self._child.close()

    # Adding up

    def expenses(self) -> list[Expense]:
        return expenses_of(self._ledger.bills())

    def select(self, query: Query) -> Selection:
        return select(self.expenses(), query, self._archive.categories() if query.to_claim else ())

    def unread(self) -> int:
        return self._archive.unread() + self._scanner.backlog()

    def statement(self, chosen: Selection) -> Receipt:
        return wording.statement(chosen, self.corrections.company(), self._now().date(), self.unread())

    def show(self, query: Query) -> Receipt:
        """The statement for the chat. Its bills are what a bare `/pack` or `/reimbursed` then means."""
        chosen = self.select(query)
        self._note_shown(chosen)
        return self.statement(chosen)

    def preview(self, number: int, width: int) -> bytes:
        """A JPEG of a PDF's first page."""
        with (
            scratch_folder(self._home.spool) as folder,
            self._originals.borrow(self._archive.get(number)) as path,
        ):
            self._child.call(printing.write_preview, str(folder / "page.jpg"), str(path), width)
            return (folder / "page.jpg").read_bytes()

    # Packing

    @contextmanager
    def pack(self, chosen: Selection) -> Iterator[Pack]:
        """In one part, which is deleted afterwards."""
        with scratch_folder(self._home.spool) as folder:
            yield self._packer.pack(chosen, self.corrections.company(), folder, None)

    def send_pack(self, query: Query | None, *, key: str, route: Route) -> Receipt:
        """Sends the total at once, and then the pack, which is slow to build.

        With no `query` it holds what was just shown. A period alone means that period's 报销.
        """
        chosen = self.select(self._claim(query, self._just_shown()) or Query(to_claim=True))
        require_packable(chosen, self.unread())
        total, about = self.statement(chosen).text, chosen.ids
        self._outbox.send(total, route=route, kind=Kind.REPLY, key=f"bills:total:{key}", about=about)
        pack = self._packer.pack(chosen, self.corrections.company(), self._home.outgoing(key), LARGEST_PART)
        with self._db.write():
            for part in pack.parts:
                own_key = f"bills:pack:{key}:{part.name}"
                self._outbox.send(
                    part.name, route=route, kind=Kind.REPLY, key=own_key, file=part, about=about
                )
            self._note_shown(chosen)
            self._db.set(_PACKED, about)
        parts = f"，太大，分成了 {len(pack.parts)} 个 zip" if len(pack.parts) > 1 else ""
        detail = "\n".join(["。报完了说一声“这些报销了”。", *pack.remarks])
        return Receipt("send", f"已打包 {len(about)} 张{parts}", tuple(about), detail)

    # The owner's changes

    def mark(self, query: Query | None, *, reimbursed: bool = True) -> Receipt:
        """With no `query`: what was just shown, or else the last pack."""
        just_shown = self._just_shown()
        query = self._claim(query, self._db.get(_PACKED) if just_shown is None else just_shown, reimbursed)
        if query is None:
            raise Refusal("是哪些？先发“还有哪些没报”看一眼，或者带上编号，比如“12号报销了”。")
        with self._db.write():
            return self.corrections.mark(self.select(query), reimbursed=reimbursed)

    def set_company(self, company: Company) -> Receipt:
        company = self.corrections.set_company(company)
        if not (company.name or company.tax_id):
            return Receipt(CHANGE, "已清除公司抬头")
        unclaimed = (each for each in self.expenses() if not each.is_reimbursed)
        wrong = [each.bill.id for each in unclaimed if company.objection_to(each.fields)]
        warning = f"\n⚠ 已有的票里，{listed(wrong)} 的抬头或税号对不上。" if wrong else ""
        return Receipt(CHANGE, "已记下公司抬头", detail=f"：{wording.company_of(company)}{warning}")

    def _claim(
        self, query: Query | None, shown: Sequence[int] | None, unclaimed: bool = True
    ) -> Query | None:
        """What a pack or a marking means. Private payments are in it only if they were named or shown."""
        if query is None:
            if shown is not None and not shown:
                raise Refusal("刚才没有列出票据，所以没有动。")
            return Query(ids=tuple(shown)) if shown else None
        if query.ids or query.words or query.reimbursed:
            return query
        return replace(query, to_claim=unclaimed, reimbursed=not unclaimed)

    def _note_shown(self, chosen: Selection) -> None:
        self._db.set(_SHOWN, {"ids": chosen.ids, "at": time.time()})

    def _just_shown(self) -> list[int] | None:
        shown = self._db.get(_SHOWN)
        return shown["ids"] if shown and time.time() - shown["at"] < JUST_SHOWN_SECONDS else None

    def _tell(self, item: Item) -> None:
        """An amount alone is not worth one of WeChat's few sends."""
        if item.route and (fields := self._ledger.entry(item.id).fields):
            remarks = self._remarks(item.id)
            text = "\n".join([f"#{item.id} {self._summary(fields, wording.title_of(fields))}", *remarks])
            kind = Kind.RECEIPT if remarks else Kind.ASIDE
            self._outbox.send(text, route=item.route, kind=kind, about=[item.id])

    def _summary(self, fields: Fields, opening: str) -> str:
        caution = wording.caution(fields)
        return (
            f"{opening} {wording.day_of(fields.day, self._now().date())}".strip()
            + f"（{caution}）" * bool(caution)
        )

    def _remarks(self, number: int) -> tuple[str, ...]:
        own = (each for each in self.expenses() if any(bill.id == number for bill in each.members))
        return tuple(
            line for each in own for line in wording.remarks_on(each, number, self.corrections.company())
        )

    def _now(self) -> datetime:
        return datetime.now(self._zone)
