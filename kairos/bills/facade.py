"""Bills as the rest of Kairos sees them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from kairos.archive import Archive, FiledBy, Item
from kairos.archive.dependencies import Description
from kairos.bills import printing, wording
from kairos.bills.claims import Claims
from kairos.bills.company import Company
from kairos.bills.corrections import CHANGE, Corrections
from kairos.bills.expenses import Expense, expenses_of
from kairos.bills.fields import Fields
from kairos.bills.ledger import Bill, Ledger, LedgerRow
from kairos.bills.names import is_given_by_a_person
from kairos.bills.packing import Pack, Packer
from kairos.bills.query import Query
from kairos.bills.scanning import Scanner
from kairos.bills.selection import Selection
from kairos.config import Home, Settings
from kairos.db import Database
from kairos.errors import Refusal
from kairos.files import scratch_folder
from kairos.llm.client import Model
from kairos.owner import Kind, Owner, Receipt, Route
from kairos.reading.reader import Reader
from kairos.workers import Worker

LARGEST_PART = 20 << 20
"""WeChat publishes no limit, so this stays well under what its clients take."""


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
        self.zone = settings.zone
        self._db = db
        self._outbox = owner.outbox
        self._archive = archive
        self._originals = originals = archive.originals
        self._child = Reader(low_priority=False)  # Its own, so that a pack never waits behind OCR.
        self.ledger = Ledger(db, originals, settings.zone, archive.secrecy.hide_details)
        self.scanner = Scanner(db, self.ledger, archive, self._child, *models, self._tell)
        self.corrections = Corrections(db, self.ledger, originals, owner.journal, settings.zone)
        self.claims = Claims(
            db, self.ledger, archive, self.scanner, self.corrections, owner.journal, settings.zone
        )
        self._packer = Packer(originals, self._child)

    # Reading

    def describe(self, item: Item) -> Description:
        """For the receipt of an item that has been classified. One that is still unread is told of later."""
        if item.unread or not (bills := self.scanner.read(item)):
            return Description()
        self.ledger.change(item.id, is_told=True)
        keeps_title = (
            item.owners_title or item.filed_by is not FiledBy.LOCAL or is_given_by_a_person(item.name)
        )
        return self._description(bills, is_titled=not keeps_title)

    def details(self, item: int) -> list[str]:
        """All that a list of bills may say of its seller and its amount."""
        ways = (wording.title_of, wording.name_of, wording.amount_of, lambda fields: fields.seller or "")
        return [way(bill.fields) for bill in self.ledger.of_item(item) for way in ways]

    def catch_up(self) -> None:
        """Read what the worker has not, now."""
        while self.scanner.read_next():
            pass

    def workers(self) -> list[Worker]:
        return [Worker("bills", self.scanner.step)]

    def close(self) -> None:
        self._child.close()

    def preview(self, number: int, page: int, width: int) -> bytes:
        """A JPEG of a PDF's page, counted from 0."""
        with (
            scratch_folder(self._home.spool) as folder,
            self._originals.borrow(self._archive.get(number)) as path,
        ):
            self._child.call(printing.write_preview, str(folder / "page.jpg"), str(path), page, width)
            return (folder / "page.jpg").read_bytes()

    # Packing

    @contextmanager
    def pack(self, chosen: Selection) -> Iterator[Pack]:
        """In one part, which is deleted afterwards."""
        with scratch_folder(self._home.spool) as folder:
            yield self._packer.pack(chosen, self.corrections.company(), folder, None)
        self.claims.note_packed(chosen)

    def send_pack(self, query: Query | None, *, key: str, route: Route) -> Receipt:
        """Sends the total at once, and then the pack, which is slow to build."""
        chosen = self.claims.to_pack(query)
        total, about = self.claims.show(chosen).text, chosen.ids
        self._outbox.send(total, route=route, kind=Kind.REPLY, key=f"bills:total:{key}", about=about)
        pack = self._packer.pack(chosen, self.corrections.company(), self._home.outgoing(key), LARGEST_PART)
        with self._db.write():
            for part in pack.parts:
                own_key = f"bills:pack:{key}:{part.name}"
                self._outbox.send(
                    part.name, route=route, kind=Kind.REPLY, key=own_key, file=part, about=about
                )
            self.claims.note_packed(chosen)
        parts = f"，太大，分成了 {len(pack.parts)} 个 zip" if len(pack.parts) > 1 else ""
        next_step = (
            "。交了说“交上去了”，到账了说“报销到账了”。" if chosen.query.claim and not chosen.stage else "。"
        )
        return Receipt(
            "send", f"已打包 {len(chosen.expenses)} 张{parts}", about, "\n".join([next_step, *pack.remarks])
        )

    # The owner's changes

    def add_expense(self, fields: Fields, *, key: str) -> Receipt:
        """It is kept as a memo, which gives it a number, a place in the search and the trash."""
        text = f"{fields.day} {fields.seller} {wording.amount_of(fields)}"
        [number] = self._archive.memos.save(text, key=key, is_dictated=True).items
        if self.ledger.of_item(number) and self._archive.intake.is_repeat(key):
            raise Refusal(f"#{number} 已经记过一样的一笔，没有再记。是另一笔的话，请多写几个字区分。")
        values = {
            name: str(value)
            for name in ("amount", "currency", "day", "seller", "kind")
            if (value := getattr(fields, name))
        }
        self.corrections.apply(f"记一笔 #{number}", [Bill(self._archive.get(number), LedgerRow())], values)
        described = self._description(self.ledger.of_item(number), is_titled=False)
        detail = "\n".join([f"：{fields.seller} {described.summary}", *described.remarks])
        return Receipt(CHANGE, f"已记一笔 #{number}", (number,), detail)

    def set_company(self, company: Company) -> Receipt:
        company = self.corrections.set_company(company)
        if not (company.name or company.tax_id):
            return Receipt(CHANGE, "已清除公司抬头")
        wrong = [
            each.bill.key
            for each in self.claims.expenses()
            if not each.stage and company.objection_to(each.fields)
        ]
        warning = f"\n⚠ 已有的票里，{wording.named(wrong)} 的抬头或税号对不上。" if wrong else ""
        return Receipt(CHANGE, "已记下公司抬头", detail=f"：{wording.company_of(company)}{warning}")

    def _tell(self, bills: list[Bill]) -> None:
        """An amount alone is not worth one of WeChat's few sends."""
        item, described = bills[0].item, self._description(bills, is_titled=True)
        if item.route:
            text = "\n".join(
                [f"#{item.id} {described.title} {described.summary}".strip(), *described.remarks]
            )
            self._outbox.send(
                text,
                route=item.route,
                kind=Kind.RECEIPT if described.remarks else Kind.ASIDE,
                about=[item.id],
            )

    def _description(self, bills: list[Bill], *, is_titled: bool) -> Description:
        today, company = datetime.now(self.zone).date(), self.corrections.company()
        remarks = {
            bill: wording.remarks_on(each, bill.key, company)
            for bill in bills
            for each in expenses_of(self.ledger.around(bill))
            if any(member.key == bill.key for member in each.members)
        }
        if len(bills) == 1:
            opening = "" if is_titled else wording.amount_of(bills[0].fields)
            summary = wording.summary(Expense(bills[0]), opening, today)
            return Description(
                wording.title_of(bills[0].fields) * is_titled, summary, tuple(remarks.get(bills[0], ()))
            )
        lines = [" ".join([wording.line(Expense(each), today), *remarks.get(each, ())]) for each in bills]
        return Description(f"{len(bills)} 张票据" * is_titled, "", tuple(wording.shortened(lines)))
