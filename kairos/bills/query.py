"""Which bills are meant, and how they are grouped."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

from kairos.bills.fields import BillKind

Grouping = Literal["", "month", "kind", "seller", "category"]
CURRENT = -1
_KIND_NAMES = {
    BillKind.TRAIN: "高铁票?|动车票?|火车",
    BillKind.FLIGHT: "飞机票?",
    BillKind.TAXI: "出租车|网约车|打的|打车费|车费",
    BillKind.PAYMENT: "付款",
    BillKind.TILL: "收据",
}
_SELLERS = {
    BillKind.TAXI: "滴滴|打车|出租汽?车|(?:曹操|t3|享道|如祺|阳光)出行|首汽约车|花小猪|uber|taxi",
    BillKind.TRAIN: "铁路|12306",
    BillKind.FLIGHT: "航空|机票",
    "酒店|住宿|宾馆": "酒店|宾馆|民宿|客栈|旅馆|住宿|华住|亚朵|如家|汉庭|全季|hotel",
    "吃饭|餐饮|餐费": "餐|饭|[面菜]馆|火锅|烧烤|酒楼|小吃|外卖|饿了么|肯德基|麦当劳|海底捞|restaurant",
    "咖啡": "咖啡|星巴克|瑞幸|库迪|coffee|caf[eé]|manner",
    "加油|油费": "加油|石化|石油|壳牌",
}
"""What a kind of spending is called, and the words in the names of those who are paid for it."""


@dataclass(frozen=True)
class Query:
    """With no field set, every bill."""

    keys: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None
    """Both days are included."""
    to_claim: bool = False
    """Only what goes to an employer and has not been handed in."""
    reimbursed: bool = False
    words: tuple[str, ...] = ()
    """Each names a kind, a category or a seller."""
    grouping: Grouping = ""
    trip: str = ""
    """A city. Its tickets give the days."""
    claim: int = 0
    """A claim's number, or `CURRENT`."""
    name: str = ""
    """What a claim of these bills is called, where the other fields do not say."""
    is_shown: bool = False
    """The `keys` are those of a list that the owner saw, and were not named one by one."""

    @property
    def is_named(self) -> bool:
        return bool(self.keys) and not self.is_shown

    def covers(self, day: date | None) -> bool:
        if day is None:
            return not (self.since or self.until)
        return (self.since or day) <= day <= (self.until or day)


def kind_named(word: str) -> BillKind | None:
    return next(
        (each for each in BillKind if re.fullmatch(f"{each}|{_KIND_NAMES.get(each, each)}", word)), None
    )


def sells(seller: str | None, spending: str | None) -> bool:
    patterns = (sellers for names, sellers in _SELLERS.items() if re.fullmatch(names, spending or ""))
    return any(re.search(each, (seller or "").lower()) for each in patterns)
