"""What the owner says of bills. Each change is one entry in the undo journal."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from kairos.archive.originals import Originals
from kairos.bills import wording
from kairos.bills.company import Company, company_in
from kairos.bills.fields import BillKind
from kairos.bills.ledger import APART, DISMISSED, REIMBURSED, Ledger
from kairos.bills.money import CURRENCY_NAMES, parse_amount
from kairos.bills.query import kind_named
from kairos.bills.reading.dates import parse_date
from kairos.bills.reading.text import as_name
from kairos.bills.selection import Selection
from kairos.db import Database
from kairos.errors import Refusal
from kairos.owner import Journal
from kairos.owner.receipts import ITEMS, Receipt
from kairos.text.folding import fold
from kairos.when import past

CHANGE = "bill"
LABELS = {
    "金额": "amount",
    "日期": "day",
    "商家": "seller",
    "种类": "kind",
    "币种": "currency",
    "号码": "number",
}
_UNDO, _COMPANY = "bills.change", "bills.company"
_LABELLED = re.compile(
    rf"(?:^|[\s,，;；]+|(?<=\d))(?:发票)?({'|'.join(LABELS)})(?:应该是|改[成为]|[是为:：=\s])*"
)
_WHOLE = {"单独算": {APART: True}, "不是票据": {DISMISSED: True}}
_USAGE = "可以改金额、日期、商家、种类、币种、号码，或者说“没错”“单独算”“不是票据”。比如：#12 金额是 1399"


class Corrections:
    def __init__(self, db: Database, ledger: Ledger, originals: Originals, journal: Journal) -> None:
        self._db = db
        self._ledger = ledger
        self._originals = originals
        self._journal = journal
        journal.on_undo(_UNDO, self._undo)
        journal.on_undo(_COMPANY, lambda before: db.set(_COMPANY, before))

    def company(self) -> Company:
        return Company(**self._db.get(_COMPANY, {}))

    def set_company(self, text: str) -> Company:
        """A tax number alone keeps the name. A new name alone drops the old name's number."""
        with self._db.write():
            before = self.company()
            after = Company() if text.strip() in ("无", "清除") else company_in(text)
            if after.tax_id and not after.name:
                after = Company(before.name, after.tax_id)
            elif after.name and not after.tax_id and before.name in ("", after.name):
                after = Company(after.name, before.tax_id)
            if after != before:
                self._db.set(_COMPANY, asdict(after))
                self._journal.record(_COMPANY, "设置公司抬头", asdict(before))
        return after

    def correct_in_words(self, number: int, text: str, now: datetime) -> Receipt:
        """`text` is such as `金额 1399 日期 10月6日`."""
        text = text.strip(" 。.！!")
        if text in _WHOLE:
            return self._correct(number, _WHOLE[text], now)
        if re.fullmatch("(?:金额)?(?:没错|确认|对的?|正确)", text):
            fields = self._ledger.entry(self._originals.get(number).id).fields
            if not fields or fields.amount is None:
                raise Refusal(f"#{number} 还没有金额。发“#{number} 金额是 …”告诉我。")
            return self._correct(number, {"amount": str(fields.amount)}, now)
        before, *pairs = _LABELLED.split(text[:500])
        if before or not pairs:
            raise Refusal(f"没看懂要改什么，没有改。{_USAGE}")
        values = {LABELS[label]: value for label, value in zip(pairs[::2], pairs[1::2], strict=True)}
        return self.correct(number, values, now)

    def correct(self, number: int, typed: Mapping[str, str], now: datetime) -> Receipt:
        """`typed` has the values as the owner wrote them, by the names of `Fields`."""
        values: dict[str, Any] = {}
        for name, text in typed.items():
            values |= _read_value(name, text.strip(), now)
        if "amount" in values and self._is_red_letter(number):
            values["amount"] = str(-abs(Decimal(values["amount"])))
        return self._correct(number, values | {DISMISSED: False}, now)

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

    def _is_red_letter(self, number: int) -> bool:
        """People say such an invoice's amount without its sign, and it must still subtract."""
        reading = self._ledger.entry(self._originals.get(number).id).reading
        return bool(reading and reading.checked and reading.amount and reading.amount < 0)

    def _correct(self, number: int, values: Mapping[str, Any], now: datetime) -> Receipt:
        with self._db.write():
            if not self._originals.kept([self._originals.get(number).id]):
                raise Refusal(f"#{number} 已经删除了，或者文件不在了。")
            entry = self._ledger.entry(number)
            if not (entry.reading or "amount" in {**entry.corrections, **values}):
                raise Refusal(f"#{number} 没有当作票据。是的话，先发“#{number} 金额是 …”。")
            self._apply(f"修改 {ITEMS} 的票据信息", [number], values)
            fields = self._ledger.entry(number).fields
        if not fields:
            return Receipt(CHANGE, f"{ITEMS} 不再算作票据", (number,))
        summary = f"{wording.title_of(fields)} {wording.day_of(fields.day, now.date())}".strip()
        words = f"{ITEMS} 已改为单独算" if APART in values else f"已更正 {ITEMS}"
        return Receipt(CHANGE, words, (number,), f"：{summary}", foreign=True)

    def _apply(self, summary: str, numbers: Sequence[int], values: Mapping[str, Any]) -> None:
        with self._db.write():
            before = {str(number): dict(self._ledger.entry(number).corrections) for number in numbers}
            if any({**old, **values} != old for old in before.values()):
                for number, old in before.items():
                    self._store(int(number), {**old, **values})
                self._journal.record(_UNDO, summary, {"before": before, "names": list(values)}, numbers)

    def _undo(self, data: Mapping[str, Any]) -> None:
        """Only what that change set goes back, since the page can undo a change that is not the last."""
        with self._db.write():
            for number, old in data["before"].items():
                now = self._ledger.entry(int(number)).corrections
                others = {name: value for name, value in now.items() if name not in data["names"]}
                self._store(int(number), others | {name: old[name] for name in data["names"] if name in old})

    def _store(self, number: int, corrections: Mapping[str, Any]) -> None:
        before = self._ledger.entry(number).fields
        self._ledger.change(number, corrections=corrections)
        after = self._ledger.entry(number).fields
        if before and after:
            self._originals.replace_title(number, wording.title_of(before), wording.title_of(after))


def _read_value(name: str, text: str, now: datetime) -> dict[str, Any]:
    folded = fold(text)
    if name == "amount":
        currency = _currency_in(folded)
        figure = (
            re.sub(f"(?:{'|'.join(CURRENCY_NAMES.values())}|[a-z]{{3}}|钱$)", "", folded)
            if currency
            else folded
        )
        amount = parse_amount(re.sub(r"(?<=\d)块钱?(?=\d)", ".", figure).removesuffix("钱"))
        if amount is None:
            raise Refusal(f"“{text[:20]}”不是金额，没有改。请写成 1399 或 1399.50。")
        return {"amount": str(amount)} | ({"currency": currency} if currency else {})
    values = {
        "day": _day_in(folded, now),
        "seller": as_name(text),
        "kind": kind_named(folded),
        "currency": _currency_in(folded),
        "number": folded if re.fullmatch("[0-9]{8,20}", folded) else None,
    }
    if not values[name]:
        hints = {
            "day": "2024-10-06",
            "kind": "、".join(BillKind),
            "currency": "美元、HKD",
            "number": "8 或 20 位数字",
        }
        label = next(label for label, field in LABELS.items() if field == name)
        raise Refusal(f"“{text[:20]}”当不了{label}，没有改。比如：{hints.get(name, '金陵饭店')}")
    return {name: values[name]}


def _currency_in(folded: str) -> str | None:
    return next(
        (code for code, name in CURRENCY_NAMES.items() if name in folded or code.lower() in folded), None
    )


def _day_in(folded: str, now: datetime) -> str | None:
    if day := parse_date(folded):
        return day.isoformat()
    span = past.span(folded, now)
    is_one_day = span and span[1].date() - span[0].date() == timedelta(1)
    return span[0].date().isoformat() if span and is_one_day else None
