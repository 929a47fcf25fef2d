"""An item's facts as a list for the owner, who may correct one that was misread."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from kairos.agenda import Agenda
from kairos.archive import Archive, Item
from kairos.archive.kinds.memo import MEMO
from kairos.db import Database
from kairos.errors import Refusal
from kairos.facts.cues import table
from kairos.facts.noticing import noticed
from kairos.facts.reading import Fact, Reading, read
from kairos.facts.store import LONGEST_READ, Correction, Store
from kairos.owner import Journal, Receipt
from kairos.owner.journal import Store as Things
from kairos.owner.receipts import ITEMS

MOST_LISTED, LONGEST_VALUE = 20, 200
_CONTEXT = 8
"""A correction holds this many characters on each side, so that it changes 12 in one place only."""


@dataclass
class Corrections:
    _db: Database
    _store: Store
    _archive: Archive
    _agenda: Agenda
    _journal: Journal

    def __post_init__(self) -> None:
        self._journal.keep("corrections", Things(self._read, lambda key, new: self._write(key, new["made"])))

    def listed(self, item: Item) -> dict[str, str]:
        """Each value with its label, in the text's order. A day or a clock counts if it may be an event's."""
        reading, names = self._store.reading(item), table("printed")["names"]
        moments = [self._agenda.wording.local(e.at) for e in self._agenda.events.of([item.id]) if e.at]
        timely = {"", *(f"{each:%Y-%m-%d}" for each in moments), *(f"{each:%H:%M}" for each in moments)}
        known = [each for each in reading.of(*names) if each.means in timely or reading.of("flight")]
        shown: dict[Fact, str] = {}
        for fact in (*known, *reading.of("field")):
            if not any(each.start < fact.end and fact.start < each.end for each in shown):
                before = (reading.text[max(0, fact.start - 14) : fact.start].split() or [""])[-1]
                printed = before.endswith((":", "：")) and re.split("[,，。;；、【】()（）]", before[:-1])[-1]
                shown[fact] = printed or names.get(fact.kind) or fact.means or "其他"
        return {reading.value(each): shown[each] for each in sorted(list(shown)[:MOST_LISTED])}

    def correct(self, number: int, wrong: str, right: str) -> Receipt:
        """Answers, events, reminders, the title and search follow. The original and its text stay."""
        if not 0 < len(right := " ".join(right.split())) <= LONGEST_VALUE:
            raise Refusal(f"请写上正确的内容，最多 {LONGEST_VALUE} 字。")
        with self._db.write():
            item = self._archive.get(number)
            if item.deleted_at or item.file_kind is MEMO:
                raise Refusal(f"#{number} 已经删除了。" if item.deleted_at else "便签请直接改它的内容。")
            before, made = self._store.reading(item), self._store.corrections(number)
            if not (label := self.listed(item).get(wrong)):
                raise Refusal("这里刚在别处改过，没有保存。点“取消”可以看到新的内容。")
            text = before.text
            for start in sorted({e.start for e in before.facts if before.value(e) == wrong}, reverse=True):
                start = text.index(wrong, start)
                head, tail = text[:start], text[start + len(wrong) :]
                made.append([head[-_CONTEXT:], wrong, right, tail[:_CONTEXT]])
                text = head + right + tail
            self._journal.change(f"更正 {ITEMS}", {f"corrections:{number}": {"made": made}}, [number])
            # Otherwise it would drop out of the list, and of every answer.
            if right not in map((after := self._store.reading(item)).value, after.facts):
                raise Refusal(f"“{right[:20]}”不像{label}，没有保存。请照原来的写法写，如 {wrong}。")
            self._move_events(item, before, after)
        return Receipt("label", f"已更正 {ITEMS}", (number,), f" 的{label}：{right}", foreign=True)

    def _move_events(self, item: Item, *readings: Reading) -> None:
        events, day = self._agenda.events, self._archive.browsing.day_of(item, dated=True)
        old, new = (noticed(e, item.id, item.title, day, self._agenda.wording.zone)[1] for e in readings)
        stored = {each.at: each for each in events.of([item.id]) if each.state == "open"}
        for was, now in zip_longest([e for e in old if e not in new], [e for e in new if e not in old]):
            if not was:
                added = events.add(now, item.dated_at)
                self._journal.added("改日程", f"events:{added.id}", {"state": "ended"}, [], item.id)
            elif was.at in stored:
                events.amend(stored[was.at], now) if now else events.close(stored[was.at], "ended")

    def _read(self, number: str) -> dict[str, object] | None:
        return (
            {"made": self._store.corrections(int(number))}
            if self._archive.originals.kept([int(number)])
            else None
        )

    def _write(self, number: str, made: list[Correction]) -> None:
        item = self._archive.get(int(number))
        before, earlier = self._store.reading(item), self._store.corrections(item.id)
        self._store.set_corrections(item.id, made)
        day = self._archive.browsing.day_of(item, dated=True)
        after = read(self._store.text(item)[:LONGEST_READ], day)
        swaps = {wrong: right for _, wrong, right, _ in made[len(earlier) :]}
        swaps |= {right: wrong for _, wrong, right, _ in earlier[len(made) :]}
        facts = list(after.facts)
        # What a model pointed at cannot be read again, so it is looked for in the new text.
        for fact in (each for each in before.of("field", "event") if each.means):
            value = swaps.get(before.value(fact), before.value(fact))
            if (start := after.text.find(value)) >= 0:
                facts.append(fact._replace(start=start, end=start + len(value)))
        self._store.put(item, Reading(after.text, sorted(facts)), awaits_model=False)
        zone = self._agenda.wording.zone
        old, new = (noticed(each, item.id, item.title, day, zone)[0] for each in (before, after))
        if old != item.title:  # It was titled by other means, perhaps with the very value.
            new = next((item.title.replace(a, b) for a, b in swaps.items() if len(a) > 2), item.title)
        self._archive.originals.replace_title(item.id, item.title, new or item.title)
