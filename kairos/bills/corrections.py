"""What the owner says of bills. Each change is one entry in the undo journal."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, tzinfo
from decimal import Decimal

from kairos.archive.originals import Originals
from kairos.bills import wording
from kairos.bills.company import Company
from kairos.bills.fields import Fields as BillFields
from kairos.bills.ledger import APART, DISMISSED, REIMBURSED, Ledger
from kairos.bills.selection import Selection
from kairos.db import Database
from kairos.errors import Refusal
from kairos.owner import Journal
from kairos.owner.journal import Fields, Store
from kairos.owner.receipts import ITEMS, Receipt

CHANGE = "bill"
_COMPANY = "bills.company"
_SAID = "said_"
"""Sets what the owner said of a field apart from the field as an editor shows it."""


class Corrections:
    def __init__(
        self, db: Database, ledger: Ledger, originals: Originals, journal: Journal, zone: tzinfo
    ) -> None:
        self._db = db
        self._ledger = ledger
        self._originals = originals
        self._journal = journal
        self._zone = zone
        journal.keep("bill", Store(self._read, self._write))

    def company(self) -> Company:
        return Company(**self._db.get(_COMPANY) or {})

    def set_company(self, new: Company) -> Company:
        """A tax number alone keeps the name. A new name alone drops the old name's number."""
        with self._db.write():
            old = self.company()
            if new.tax_id and not new.name:
                new = Company(old.name, new.tax_id)
            elif new.name and not new.tax_id and old.name in ("", new.name):
                new = Company(new.name, old.tax_id)
            if new != old:
                self._journal.set("设置公司抬头", _COMPANY, asdict(new))
        return new

    def confirm(self, number: int) -> Receipt:
        fields = self._ledger.entry(self._originals.get(number).id).fields
        if not fields or fields.amount is None:
            raise Refusal(f"#{number} 还没有金额。发“#{number} 金额是 …”告诉我。")
        return self.correct(number, {"amount": str(fields.amount)})

    def correct(self, number: int, values: Fields) -> Receipt:
        """`values` are as they are stored, by the names of a bill's `Fields`."""
        with self._db.write():
            if not self._originals.kept([self._originals.get(number).id]):
                raise Refusal(f"#{number} 已经删除了，或者文件不在了。")
            entry = self._ledger.entry(number)
            if not (entry.reading or "amount" in {**entry.corrections, **values}):
                raise Refusal(f"#{number} 没有当作票据。是的话，先发“#{number} 金额是 …”。")
            # People say a red-letter invoice's amount without its sign, and it must still subtract.
            if "amount" in values and (read := entry.reading) and read.checked and (read.amount or 0) < 0:
                values = {**values, "amount": str(-abs(Decimal(values["amount"])))}
            self._apply(f"修改 {ITEMS} 的票据信息", [number], values)
            fields = self._ledger.entry(number).fields
        if not fields:
            return Receipt(CHANGE, f"{ITEMS} 不再算作票据", (number,))
        summary = f"{wording.title_of(fields)} {wording.day_of(fields.day, datetime.now(self._zone).date())}"
        words = f"{ITEMS} 已改为单独算" if APART in values else f"已更正 {ITEMS}"
        return Receipt(CHANGE, words, (number,), f"：{summary.strip()}", foreign=True)

    def mark(self, chosen: Selection, *, reimbursed: bool) -> Receipt:
        state = "已报销" if reimbursed else "未报销"
        changing = [each for each in chosen.expenses if each.is_reimbursed != reimbursed]
        if not chosen.expenses:
            raise Refusal("这里面没有票据，没有标记。")
        if not changing:
            raise Refusal(f"这 {len(chosen.expenses)} 张本来就是{state}的。")
        members = [bill.id for each in changing for bill in each.members]
        self._apply(f"把 {ITEMS} 标为{state}", members, {REIMBURSED: reimbursed})
        words = f"已把 {ITEMS} 标为{state}，共 {wording.sum_of(changing)}"
        return Receipt(CHANGE, words, tuple(each.bill.id for each in changing))

    def _apply(self, summary: str, numbers: Sequence[int], values: Fields) -> None:
        said = {_SAID + name: value or None for name, value in values.items()}
        self._journal.change(summary, {f"bill:{number}": said for number in numbers}, numbers)

    def _read(self, number: str) -> Fields:
        entry = self._ledger.entry(int(number))
        shown = {
            name: "" if value is None else value
            for name, value in vars(entry.fields or BillFields(None)).items()
        }
        if entry.corrections.get(DISMISSED):
            shown = dict.fromkeys(shown, DISMISSED)
        return shown | {_SAID + name: value for name, value in entry.corrections.items()}

    def _write(self, key: str, values: Fields) -> None:
        before = self._ledger.entry(number := int(key))
        said = {**before.corrections, **{name.removeprefix(_SAID): value for name, value in values.items()}}
        self._ledger.change(number, corrections={k: v for k, v in said.items() if v})
        if before.fields and (after := self._ledger.entry(number).fields):
            self._originals.replace_title(number, wording.title_of(before.fields), wording.title_of(after))
