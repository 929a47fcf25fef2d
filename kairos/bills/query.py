"""Which bills are meant, and how they are grouped."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from kairos.bills.fields import BillKind

Grouping = Literal["", "month", "kind", "seller", "category"]
_KIND_NAMES = {kind.value: kind for kind in BillKind} | {
    "高铁票": BillKind.TRAIN,
    "高铁": BillKind.TRAIN,
    "火车": BillKind.TRAIN,
    "飞机票": BillKind.FLIGHT,
    "出租车": BillKind.TAXI,
    "付款": BillKind.PAYMENT,
    "收据": BillKind.TILL,
}


@dataclass(frozen=True)
class Query:
    """With no field set, every bill."""

    ids: tuple[int, ...] = ()
    since: date | None = None
    until: date | None = None
    """Both days are included."""
    to_claim: bool = False
    """Only what goes to an employer and has not been reimbursed."""
    reimbursed: bool = False
    words: tuple[str, ...] = ()
    """Each names a kind, a category or a seller."""
    grouping: Grouping = ""

    def covers(self, day: date | None) -> bool:
        if day is None:
            return not (self.since or self.until)
        return (self.since or day) <= day <= (self.until or day)


def kind_named(word: str) -> BillKind | None:
    return _KIND_NAMES.get(word)
