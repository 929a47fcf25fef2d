"""Claims. A claim is a name and the bills that bear its number, and has come as far as they all have."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from decimal import Decimal
from typing import NoReturn

from kairos.archive import Archive
from kairos.bills import wording
from kairos.bills.corrections import CHANGE, Corrections
from kairos.bills.expenses import Expense, Stage, expenses_of
from kairos.bills.ledger import CLAIM, HANDED_IN, PRIVATE, REIMBURSED, Bill, Ledger
from kairos.bills.packing import require_packable
from kairos.bills.query import CURRENT, Query
from kairos.bills.scanning import Scanner
from kairos.bills.selection import NO_BILL, TAKEN, Selection, select
from kairos.db import Database
from kairos.errors import Refusal
from kairos.owner import Journal, Receipt

JUST_SHOWN_SECONDS = 1800.0
LONGEST_NAME = 40
_SHOWN, _COUNT = "bills.shown", "bills.claims"
_NAME, _PACKED = "bills.claim:{}", "bills.packed{}"
"""By a claim's number. The last pack that was no claim's has none."""


@dataclass
class Claims:
    _db: Database
    _ledger: Ledger
    _archive: Archive
    _scanner: Scanner
    _corrections: Corrections
    _journal: Journal
    _zone: tzinfo
    _known: tuple[object, list[Expense]] | None = None

    # Finding

    def expenses(self) -> list[Expense]:
        version, known = (self._archive.catalog.version(), self._ledger.version()), self._known
        if not known or known[0] != version:
            known = self._known = version, expenses_of(self._ledger.with_lookalikes())
        return known[1]

    def select(self, query: Query) -> Selection:
        if query.claim:
            query = replace(self._claim(query, *Stage).query, grouping=query.grouping)
        return select(self.expenses(), query, self._archive.categories() if query.to_claim else ())

    def all(self, expenses: list[Expense] | None = None) -> list[Selection]:
        """Newest first. One that has lost all its bills is gone."""
        own: dict[int, list[Expense]] = {}
        for each in self.expenses() if expenses is None else expenses:
            own.setdefault(each.said(CLAIM) or 0, []).append(each)
        numbers = sorted(own.keys() - {0}, reverse=True)
        return [
            select(own[each], Query(claim=each, name=self._db.get(_NAME.format(each), "")), ())
            for each in numbers
        ]

    def effects_of_erasing(self, items: Sequence[int]) -> list[str]:
        left = expenses_of([each for each in self._ledger.with_lookalikes() if each.id not in items])
        after = {each.query.claim: wording.headline(each) for each in self.all(left)}
        return [
            f"之后是 {now}" if now else f"{wording.subject_of(each.query)}没有别的票据，会一起删掉。"
            for each in self.all()
            if (now := after.get(each.query.claim)) != wording.headline(each)
        ]

    def show(self, chosen: Selection) -> Receipt:
        """Its bills are what 打包 and 这些 then mean."""
        query, company = chosen.query, self._corrections.company()
        shown = {"ids": chosen.keys, "claim": query.claim, "to_claim": query.to_claim, "at": time.time()}
        self._db.set(_SHOWN, shown | {"name": wording.claim_name(query)})
        return wording.statement(chosen, company, datetime.now(self._zone).date(), self._scanner.unread())

    def progress(self, query: Query | None) -> list[str]:
        """How far each claim has come, or the claim or the bills that are named."""
        if not (claim := query and self._whole_claim(query, *Stage)) and query:
            return wording.progress(self.select(query), datetime.now(self._zone).date())
        return [wording.headline(each) for each in ([claim] if claim else self.all())]

    def keys_of(self, query: Query | None) -> Query:
        """Words such as 酒店 stand for the one bill that they fit, among those in view if any does."""
        if not query or query.keys:
            return query or _refuse("是哪一张？请带上编号，比如“12号”。")
        found = select(self.expenses(), query, ())
        shown = self._in_view()
        keys = [each.bill.key for each in (*found.expenses, *found.omitted)]
        if len(keys := [each for each in keys if shown and each in shown.keys] or keys) != 1:
            _refuse(f"是 {wording.named(keys)} 里的哪一张？" if keys else "没找到这张票据。请带上编号。")
        return Query(tuple(keys))

    # Putting together

    def start(self, query: Query | None, name: str = "") -> Receipt:
        return _told("已建好", self.show(self.gather(self._to_claim(query or self._in_view()), name)))

    def to_pack(self, query: Query | None) -> Selection:
        """A pack of bills that are all still to claim is a claim. An open one goes before mere spending."""
        shown = self._in_view()
        if not (query or (shown and shown.to_claim)) and (claim := self._find(None, Stage.OPEN)):
            query = claim.query
        require_packable(chosen := self._to_claim(query or shown), self._scanner.unread())
        is_taken = any(each.stage or (chosen.query.is_named and each.said(CLAIM)) for each in chosen.expenses)
        return chosen if chosen.query.claim or is_taken else self.gather(chosen)

    def note_packed(self, chosen: Selection) -> None:
        self._db.set(_PACKED.format(chosen.query.claim or ""), chosen.keys)

    def gather(self, chosen: Selection, name: str = "") -> Selection:
        """Into the open claim of that name or, with no name, one that they hold whole. Else a new one."""
        query, name = chosen.query, _checked(name) or wording.claim_name(chosen.query)
        chosen.keep(lambda each: not each.stage, TAKEN)
        chosen.keep(lambda each: query.is_named or not each.said(PRIVATE), "你说了不报")
        keys, claims = set(chosen.keys), [each for each in self.all() if not each.stage]
        own = [e for e in claims if keys == {*e.keys} or (e.query.name == name if name else keys > {*e.keys})]
        number = own[0].query.claim if own else self._db.get(_COUNT, 0) + 1
        chosen.keep(lambda each: query.is_named or each.said(CLAIM) in (None, number), "在别的报销单里")
        _require(chosen, "没有可以报的票据，没有建报销单。")
        with self._db.write():
            if not own:
                self._db.set(_COUNT, number)
                self._db.set(_NAME.format(number), name or wording.days_of(chosen))
            self._corrections.apply(f"整理报销单{number}", _papers(chosen), {CLAIM: number, PRIVATE: None})
        claim = self.select(Query(claim=number))
        return replace(chosen, query=claim.query, expenses=claim.expenses)

    def add(self, query: Query | None, number: int = 0) -> Receipt:
        chosen = self.select(self.keys_of(query))
        chosen.keep(lambda each: not each.stage, TAKEN)
        _require(chosen, "没有加。")
        listed = None if number else self._new_list()
        made = self.gather(listed) if listed and not {*chosen.keys} <= {*listed.keys} else None
        claim = made or self._find(Query(claim=number or CURRENT), Stage.OPEN) or self.gather(chosen)
        if claim.stage:
            _refuse(f"报销单{claim.query.claim} 已经交了，没有加。可以先把它重开。")
        words = f"加上 {wording.named(chosen.keys)}"
        self._corrections.apply(words, _papers(chosen), {CLAIM: claim.query.claim, PRIVATE: None})
        return self._changed(f"已{words}。", claim, chosen, is_new=bool(made))

    def leave_out(self, query: Query | None, *, for_good: bool) -> Receipt:
        chosen = self.select(self.keys_of(query))
        chosen.keep(lambda each: each.stage < Stage.PAID, "已经报销过")
        _require(chosen, "没有改。")
        if (first := chosen.expenses[0]).replaced and not first.bill.is_among(chosen.query.keys):
            _refuse(f"改签前的票本来就没算，只算了 #{first.bill.key}。没有改。")
        # Only a claim can hold a list less a bill that is still to be claimed.
        listed = None if for_good or first.said(CLAIM) else self._new_list()
        own = (each for each in self.all() if {*each.keys} & {*chosen.keys})
        claim = self.gather(listed) if listed else next(own, None)
        words = f"{wording.named(chosen.keys)} {'不报' if for_good else '这次先不报'}"
        marks = {CLAIM: None, HANDED_IN: None, PRIVATE: for_good or None}
        self._corrections.apply(words, _members(chosen.expenses), marks)
        return self._changed(f"{words}。", claim, chosen, is_new=bool(listed))

    def rename(self, name: str, query: Query | None) -> Receipt:
        claim, name = self._claim(query, *Stage).query, _checked(name) or _refuse("名字是空的，没有改。")
        self._journal.set("给报销单改名", _NAME.format(claim.claim), name)
        return Receipt(CHANGE, f"报销单{claim.claim} 已改名", detail=f"：{name}")

    # Handing in

    def hand_in(self, query: Query | None) -> Receipt:
        claim = self._find(query, Stage.OPEN)
        query = None if query and query.claim else query
        if not claim and (query or self._new_list()):
            claim = self.gather(self._to_claim(query or self._in_view()))
        return self._advance(claim or self._claim(None, Stage.OPEN), Stage.HANDED_IN)

    def mark_paid(self, query: Query | None, received: Decimal | None = None) -> Receipt:
        """By default what was just shown, else the claim that waits for its money, else the last pack."""
        query = query or self._in_view()
        claim = self._whole_claim(query, Stage.HANDED_IN, Stage.OPEN)
        chosen = claim or self._to_claim(query or self._last_pack())
        chosen.expenses += [each for each in chosen.omitted if each.stage is Stage.HANDED_IN and each.spent]
        return self._advance(chosen, Stage.PAID, received)

    def reopen(self, query: Query | None) -> Receipt:
        """A whole claim is open again. A bill by itself leaves its claim."""
        query = query or self._in_view()
        claim = self._whole_claim(query, Stage.HANDED_IN, Stage.PAID)
        chosen = claim or self.select(replace(query or self._last_pack(), reimbursed=True, to_claim=False))
        chosen.keep(lambda each: each.stage, "本来就是未报销的")
        _require(chosen, "没有改。")
        words = f"把 {wording.named(chosen.keys, 20)} 标为未报销"
        marks = dict.fromkeys((HANDED_IN, REIMBURSED) if claim else (HANDED_IN, REIMBURSED, CLAIM))
        self._corrections.apply(words, _members(chosen.expenses), marks)
        if not claim:
            return Receipt(CHANGE, f"已{words}，共 {wording.sum_of(chosen)}", chosen.ids)
        self.note_packed(Selection(claim.query, []))
        return _told("已重开", self.show(self.select(claim.query)))

    def _advance(self, chosen: Selection, stage: Stage, received: Decimal | None = None) -> Receipt:
        """Of a list or a claim that was packed, only what was in the pack."""
        label, query = wording.STAGES[stage], chosen.query
        chosen = Selection(replace(query, to_claim=True), chosen.expenses, unknown=chosen.unknown)
        chosen.keep(lambda each: each.stage < stage, f"本来就是{label}的")
        _require(chosen, "没有标记。")
        claims = {0, *(each.said(CLAIM) or 0 for each in chosen.expenses)}
        packed = {key for each in claims for key in self._packed(each)}
        late = [e for e in chosen.expenses if not (e.stage or any(b.key in packed for b in e.members))]
        if len(late) < len(chosen.expenses) and not query.is_named:
            chosen.keep(lambda each: each not in late, "不在打好的包里")
            self._corrections.apply("移出没打包的票据", _members(late if query.claim else []), {CLAIM: None})
        words = f"把 {wording.named(chosen.keys, 20)} 标为{label}"
        self._corrections.apply(
            words, _papers(chosen), {REIMBURSED if stage is Stage.PAID else HANDED_IN: True}
        )
        lines = [
            f"（{wording.subject_of(query)}）" * bool(query.claim),
            *wording.omissions(chosen, doubles=False),
            *wording.shortfall(chosen, received),
        ]
        return Receipt(CHANGE, f"已{words}，共 {wording.sum_of(chosen)}", chosen.ids, "\n".join(lines))

    def _packed(self, claim: int) -> tuple[str, ...]:
        return tuple(map(str, self._db.get(_PACKED.format(claim or ""), [])))

    # What is meant

    def _in_view(self) -> Query | None:
        shown = self._db.get(_SHOWN)
        if not shown or time.time() - shown["at"] > JUST_SHOWN_SECONDS or "name" not in shown:
            return None
        # An undo may have taken the claim back.
        claim = shown["claim"] if any(each.query.claim == shown["claim"] for each in self.all()) else 0
        to_claim = shown["to_claim"] or bool(shown["claim"])
        return Query(
            tuple(shown["ids"]) or (NO_BILL,),
            to_claim=to_claim,
            claim=claim,
            name=shown["name"],
            is_shown=True,
        )

    def _last_pack(self) -> Query:
        return Query(
            self._packed(0) or _refuse("是哪些？先发“还有哪些没报”看一眼，或者带上编号，比如“12号报销了”。")
        )

    def _new_list(self) -> Selection | None:
        """What is in view, if it is a list of bills to claim and none of them is in a claim."""
        listed = self.select(shown) if (shown := self._in_view()) and shown.to_claim else None
        is_new = listed and listed.expenses and not any(e.stage or e.said(CLAIM) for e in listed.expenses)
        return listed if is_new else None

    def _whole_claim(self, query: Query | None, *stages: Stage) -> Selection | None:
        return None if query and query.keys and not query.claim else self._find(query, *stages)

    def _find(self, query: Query | None, *stages: Stage) -> Selection | None:
        """By its number, name or bills. Else the one in view, or the only one at the first of `stages`."""
        claims = self.all()
        if query and query.claim > 0:
            found = (each for each in claims if each.query.claim == query.claim)
            return next(found, None) or _refuse(f"没有报销单 {query.claim}。发“看看报销单”可以看。")
        claims = [each for each in claims if each.stage in stages]
        if query and not query.claim:
            name, keys = wording.claim_name(query), set(query.keys)
            return next((e for e in claims if (keys & set(e.keys) if keys else e.query.name == name)), None)
        shown = self._in_view()
        in_view = [each for each in claims if shown and each.query.claim == shown.claim]
        first = min((stages.index(each.stage) for each in claims), default=0)
        if len(likeliest := in_view or [each for each in claims if each.stage is stages[first]]) > 1:
            _refuse(
                "\n".join(["是哪一单？请带上它，比如“报销单1”。", *map(wording.headline, likeliest[:10])])
            )
        return next(iter(likeliest), None)

    def _claim(self, query: Query | None, *stages: Stage) -> Selection:
        return self._find(query, *stages) or _refuse("没有这样的报销单。可以说：这个月的做个报销单")

    def _to_claim(self, query: Query | None) -> Selection:
        """Private payments are in it only if they were named or shown."""
        query = query or Query()
        return self.select(replace(query, to_claim=query.to_claim or not (query.reimbursed or query.words)))

    def _changed(self, words: str, claim: Selection | None, about: Selection, *, is_new: bool) -> Receipt:
        """With the claim's sum as it is now, and its bills if the change made it of a list."""
        lines = wording.omissions(about, doubles=False)
        for now in (each for each in self.all() if claim and each.query.claim == claim.query.claim):
            lines.insert(0, f"已建好{self.show(now).text}" if is_new else self.show(now).headline)
            if not now.stage and {*self._packed(now.query.claim)} not in (set(), {*now.keys}):
                lines.append("和打好的包不一样了，交之前再说一次“打包”。")
        return Receipt(CHANGE, words, about.ids, "\n".join(lines))


def _told(words: str, statement: Receipt) -> Receipt:
    return Receipt(CHANGE, words, statement.items, statement.text, foreign=True)


def _require(chosen: Selection, refusal: str) -> None:
    if not chosen.expenses:
        _refuse("\n".join([refusal, *wording.omissions(chosen)]))


def _refuse(text: str) -> NoReturn:
    raise Refusal(text)


def _members(expenses: list[Expense]) -> list[Bill]:
    return [bill for each in expenses for bill in each.members]


def _papers(chosen: Selection) -> list[Bill]:
    """A payment bears no mark unless it was named, since it may yet turn out to go with another invoice."""
    named = chosen.query.keys if chosen.query.is_named else ()
    return [e for each in chosen.expenses for e in each.members if e in each.papers or e.is_among(named)]


def _checked(name: str) -> str:
    if len(name := " ".join(name.split())) > LONGEST_NAME:
        raise Refusal(f"名字太长（上限 {LONGEST_NAME} 字），没有改。")
    return name
