"""What the owner says of bills. Each change is one entry in the undo journal."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime, tzinfo
from decimal import Decimal
from typing import Any

from kairos.archive.originals import Originals
from kairos.bills import wording
from kairos.bills.company import Company
from kairos.bills.expenses import Expense
from kairos.bills.ledger import APART, CLAIMED, DISMISSED, Bill, Ledger, LedgerRow, numbers_in
from kairos.db import Database
from kairos.errors import Refusal
from kairos.owner import Journal
from kairos.owner.journal import Fields, Store
from kairos.owner.receipts import Receipt

CHANGE = "bill"
_COMPANY = "bills.company"
_OF_A_WHOLE_FILE = {APART, DISMISSED}
_SAID = "said_"
"""Sets what the owner said of a field apart from the field as an editor shows it."""


@dataclass
class Corrections:
    _db: Database
    _ledger: Ledger
    _originals: Originals
    _journal: Journal
    _zone: tzinfo

    def __post_init__(self) -> None:
        self._journal.keep("bill", Store(self._read, self._write))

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

    def correct(self, keys: Sequence[str], values: Fields, *, confirm: bool = False) -> list[Receipt]:
        """`values` are as they are stored, by the names of a bill's `Fields`."""
        with self._db.write():
            found = [
                bill for key in keys for bill in self._bills(key, one=not values.keys() <= _OF_A_WHOLE_FILE)
            ]
            return [self._correct(each, dict(values), confirm) for each in found]

    def apply(self, summary: str, bills: Sequence[Bill], values: Fields) -> None:
        said = {_SAID + name: value for name, value in values.items()}
        self._journal.change(
            summary, {f"bill:{each.key}": said for each in bills}, [each.id for each in bills]
        )

    def _bills(self, key: str, *, one: bool) -> list[Bill]:
        number, part = numbers_in(key)
        if not self._originals.kept([(item := self._originals.get(number)).id]):
            raise Refusal(f"#{number} 已经删除了，或者文件不在了。")
        entries = self._ledger.entries(number) or [LedgerRow()]
        found = [Bill(item, each) for each in entries[1:] or entries if part in (0, each.part)]
        if not found:
            raise Refusal(f"没有 #{key} 这张票据。")
        if one and len(found) > 1:
            raise Refusal(f"#{number} 里有 {len(found)} 张票，没有改。请写成 {number}.1 或 {number}.2 这样。")
        return found

    def _correct(self, bill: Bill, values: dict[str, Any], confirm: bool) -> Receipt:
        before, name = bill.fields, f"#{bill.key}"
        amount = Decimal(values["amount"]) if "amount" in values else before.amount
        if amount is None and (confirm or CLAIMED in values or "state" in values):
            raise Refusal(f"{name} 还没有金额。发“{name} 金额是 …”告诉我。")
        if amount is None and not (bill.entry.reading or DISMISSED in values):
            raise Refusal(f"{name} 没有当作票据。是的话，先发“{name} 金额是 …”。")
        if amount is not None and (confirm or "amount" in values):
            # People say a red-letter invoice's amount without its sign, and it must still subtract.
            if (read := bill.entry.reading) and read.checked and (read.amount or 0) < 0:
                amount = -abs(amount)
            # What was left after a refund is no new amount, or the refund would come off twice.
            if before.refunded and before.amount == amount + before.refunded and "refunded" not in values:
                amount = before.amount
            values["amount"] = str(amount)
        for part in filter(None, map(values.get, (CLAIMED, "refunded"))):
            if not 0 <= Decimal(part) <= (amount or 0):
                raise Refusal(f"{name} 的金额是 {amount}，{part} 超出了范围，没有改。")
        self.apply(f"修改 {name} 的票据信息", [bill], {DISMISSED: None} | values)
        if values.get(DISMISSED):
            return Receipt(CHANGE, f"{name} 不再算作票据", (bill.id,))
        after = Expense(Bill(bill.item, self._ledger.entry(bill.id, bill.entry.part)))
        words = f"{name} 已改为单独算" if APART in values else f"已更正 {name}"
        summary = wording.summary(after, wording.title_of(after.fields), datetime.now(self._zone).date())
        return Receipt(CHANGE, words, (bill.id,), f"：{summary}", foreign=True)

    def _read(self, key: str) -> Fields:
        entry = self._ledger.entry(*numbers_in(key))
        values = vars(entry.fields) | {CLAIMED: entry.corrections.get(CLAIMED)}
        visible = {name: "" if value is None else value for name, value in values.items()}
        if entry.corrections.get(DISMISSED):
            visible = dict.fromkeys(visible, DISMISSED)
        return visible | {_SAID + name: value for name, value in entry.corrections.items()}

    def _write(self, key: str, values: Fields) -> None:
        number, part = numbers_in(key)
        before = self._ledger.entry(number, part)
        said = {**before.corrections, **{name.removeprefix(_SAID): value for name, value in values.items()}}
        after = replace(
            before, corrections={name: value for name, value in said.items() if value is not None}
        )
        self._ledger.change(number, part, corrections=after.corrections)
        self._originals.replace_title(number, wording.title_of(before.fields), wording.title_of(after.fields))
