"""What the owner has just seen or sent, which is what 这张, 它 and 交了 refer to."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import takewhile

from kairos.agenda import Agenda
from kairos.agenda.reminders import is_put_off
from kairos.archive import Archive, Item, Scope
from kairos.archive.finding import _words_and_filters, described
from kairos.archive.kinds.memo import MEMO
from kairos.config import Settings
from kairos.db import Database
from kairos.errors import Refusal
from kairos.gateway.inbox import InboundMessage, Inbox
from kairos.owner import Receipt
from kairos.owner.receipts import archive_items
from kairos.plain import AgendaEntry, Items, Situation
from kairos.plain.request import Topic
from kairos.tools.slash import Typed
from kairos.when import periods

RECENT_SECONDS = 1800.0
"""For this long, the last answer is what 它 means."""
MESSAGES_SEARCHED = 100
_LAST_ANSWER = "gateway.last_answer"
_TOPICS: dict[str, Topic] = {"reminder": "reminder", "todo": "todo", "remember": "memory"}
_BY_NUMBER = "请带上编号，比如“9号”。"


@dataclass(frozen=True)
class Said:
    """A message, with what its pronouns depend on."""

    inbound: InboundMessage
    quoted: Sequence[int]
    """The items of the message that it quotes."""
    has_model: bool
    quoted_text: str = ""
    settings_pending: bool = False

    @property
    def quotes_something_else(self) -> bool:
        return bool(self.inbound.quoted_id or self.inbound.quoted_text) and not self.quoted


@dataclass(frozen=True)
class _Answer:
    """The last answer that code gave. What a model says is not known here."""

    to: int = 0
    """The number of the owner's message."""
    at: float = 0.0
    topic: Topic = ""
    numbers: Sequence[int] = ()
    """Of the items, reminders or todos that it was about."""
    change: str = ""
    text: str = ""


@dataclass
class InView:
    _db: Database
    _inbox: Inbox
    _archive: Archive
    _agenda: Agenda

    def note(self, inbound: InboundMessage, receipts: Sequence[Receipt], text: str) -> None:
        """`text` is what the command was given."""
        last = next((each for each in reversed(receipts) if each.change or each.items), Receipt("", ""))
        shown = archive_items(each for each in receipts if each.change != "bill")
        topic = _TOPICS.get(last.change, "items" if shown else "")
        numbers = shown if topic == "items" else list(last.items)
        change = last.change or self._last_answer().change
        answer = _Answer(inbound.id, time.time(), topic, numbers, change, text if topic == "memory" else "")
        self._db.set(_LAST_ANSWER, asdict(answer))

    def situation(self, said: Said) -> Situation:
        inbound = said.inbound
        previous = next(iter(self._inbox.before(inbound.id, 1)), None)
        answer = self._current_answer(said)
        agenda, rang_at = self._entries()
        about = [each for each in agenda if each.kind == answer.topic and [each.id] == answer.numbers]
        topic, entry = answer.topic, next(iter(about), None)
        is_recent = previous is not None and inbound.received_at - previous.received_at < RECENT_SECONDS
        if said.quoted or (previous and previous.item and is_recent and previous.received_at > rang_at):
            topic, entry = "items", None
        elif rang_at > answer.at and self._is_unanswered(rang_at, inbound, previous):
            topic, entry = "reminder", next(each for each in agenda if each.has_rung)
        if said.quotes_something_else and (topic == "items" or sum(each.has_rung for each in agenda) > 1):
            topic, entry = "", None
        return Situation(
            now=self._agenda.wording.now(),
            topic=topic,
            entry=entry,
            agenda=sorted(
                agenda, key=lambda each: each.at.timestamp() if each.at and each.kind != "todo" else 0
            ),
            categories=self._archive.choices(),
            last_change=self._last_answer().change,
            last_memory=answer.text if topic == "memory" else "",
            previous=previous.text if previous and is_recent and previous.kind == "text" else "",
            quoted=said.quoted_text,
            is_memo_in_view=topic == "items" and self._is_one_memo(said.quoted or answer.numbers),
            settings_pending=said.settings_pending,
        )

    def numbers(self, items: Items, said: Said) -> list[int]:
        """Raises `Refusal` where it could be one item or another."""
        if items.numbers:
            return list(items.numbers)
        if items.latest:
            latest = self.latest(said.inbound, items.latest)
            return self._fitting(latest if items.position is None else [latest[items.position]], items.query)
        if items.query:
            return self._only_match(items.query)
        if items.position is not None:
            shown = self._shown(said, None)
            chosen = shown[items.position :][:1] if len(shown) > 1 else []
        else:
            shown = self._shown(said, items.in_view)
            chosen = shown if items.in_view in (None, len(shown)) else []
        if not chosen:
            raise Refusal(f"拿不准是哪一张，所以没有动。{_BY_NUMBER}")
        return chosen

    def latest(self, inbound: InboundMessage, count: int = 1) -> list[int]:
        """The newest items when the message was written, oldest first. A replay gets the same ones."""
        arrivals = {
            each.id: each.received_at
            for each in self._archive.browse(Scope(), limit=MESSAGES_SEARCHED) + self._archive.trash(count)
        }
        files = [
            each
            for each in self._inbox.before(inbound.id, MESSAGES_SEARCHED)
            if each.item or each.kind == "file"
        ]
        # A file that is sent again is the newest, though its item is old.
        arrivals |= {each.item: each.received_at for each in reversed(files) if each.item}
        found: list[int] = []
        for number in sorted(arrivals, key=lambda each: (arrivals[each], each), reverse=True):
            if (
                len(found) < count
                and arrivals[number] < inbound.received_at
                and self._was_kept(number, inbound)
            ):
                found.append(number)
        oldest = arrivals[found[-1]] if len(found) == count else 0
        if any(not each.item and each.received_at > oldest for each in files):
            raise Refusal(f"刚发的文件还没有存下，所以没有动。等有了编号再说一次，或者{_BY_NUMBER[1:]}")
        if len(found) < count:
            raise Refusal(f"存档里只有 {len(found)} 项。" if found else "还没有存档。先发一张图给我。")
        return found[::-1]

    def _shown(self, said: Said, count: int | None) -> list[int]:
        """The items that are quoted, or those of the last answer, or else the files that were sent last."""
        if said.quoted or said.quotes_something_else:
            return list(said.quoted)
        inbound = said.inbound
        answer = self._current_answer(said)
        earlier = self._inbox.before(inbound.id, MESSAGES_SEARCHED)
        batch = list(takewhile(lambda each: each.item or each.kind == "file", earlier))
        if answer.topic == "items":
            if count is None or count <= len(answer.numbers):
                return list(answer.numbers)
            latest = self.latest(inbound, count)
            return latest if set(answer.numbers) <= set(latest) else []
        if said.has_model and not batch:  # The model may have spoken of any item since.
            return []
        return self.latest(inbound, count or len(batch)) if count or batch else []

    def _current_answer(self, said: Said) -> _Answer:
        """Blank once it is old, or a file or a model's answer has come since."""
        inbound, answer = said.inbound, self._last_answer()
        since = [each for each in self._inbox.before(inbound.id, MESSAGES_SEARCHED) if each.id > answer.to]
        is_past = any(said.has_model or each.item or each.kind == "file" for each in since)
        if is_past or inbound.received_at - answer.at > RECENT_SECONDS:
            return replace(_Answer(), at=answer.at)
        return answer

    def _is_one_memo(self, numbers: Sequence[int]) -> bool:
        with suppress(Refusal):  # erased from the trash
            return len(numbers) == 1 and self._archive.get(numbers[0]).file_kind is MEMO
        return False

    def _last_answer(self) -> _Answer:
        return _Answer(**self._db.get(_LAST_ANSWER, {}))

    def _entries(self) -> tuple[list[AgendaEntry], float]:
        """With the reminder that rang last in front, and when it did."""
        reminders, local = self._agenda.reminders, self._agenda.wording.local
        rung = sorted(reminders.just_fired(), key=lambda each: (each.fired_at, each.id), reverse=True)
        current = {each.id: each for each in rung + reminders.pending() if each.kind != "brief"}
        entries = [
            AgendaEntry(
                "reminder",
                each.id,
                each.text,
                local(each.next_at) if each.next_at else None,
                bool(each.repeat),
                each in rung,
                is_put_off(each),
            )
            for each in current.values()
        ]
        entries += [
            AgendaEntry("todo", each.id, each.text, local(each.due_at) if each.due_at else None)
            for each in self._agenda.todos.pending()
        ]
        return entries, (rung[0].fired_at or 0) if rung else 0

    def _is_unanswered(
        self, rang_at: float, inbound: InboundMessage, previous: InboundMessage | None
    ) -> bool:
        """These are the first words since it rang, or they come soon after it."""
        is_first = previous is None or previous.received_at < rang_at
        return rang_at < inbound.received_at and (
            is_first or inbound.received_at - rang_at < RECENT_SECONDS / 3
        )

    def _was_kept(self, number: int, inbound: InboundMessage) -> bool:
        try:
            deleted_at = self._archive.get(number).deleted_at
        except Refusal:  # erased from the trash
            return False
        return deleted_at is None or deleted_at > inbound.received_at

    def _fitting(self, numbers: list[int], query: str) -> list[int]:
        """刚才那张发票 is not the newest item if that is no invoice and another is."""
        found = [each.id for each in self._matches(query, MESSAGES_SEARCHED)] if query else []
        if found and any(each not in found and not self._archive.get(each).unread for each in numbers):
            raise Refusal(f"最新的那张不像是{query}，所以没有动。{_BY_NUMBER}")
        return numbers

    def _only_match(self, query: str) -> list[int]:
        found = self._matches(query, 5)
        if not found:
            raise Refusal(f"没找到“{query}”，所以没有动。{_BY_NUMBER}")
        if len(found) > 1:
            choices = "".join(f"\n{each.heading}" for each in found)
            raise Refusal(f"有好几项都对得上，所以没有动。{_BY_NUMBER}{choices}")
        return [found[0].id]

    def _matches(self, query: str, limit: int) -> list[Item]:
        found = _words_and_filters(
            self._archive, Settings(timezone=str(self._agenda.wording.zone)), Typed(query)
        )
        period = periods.named(found.get("since", ""), self._agenda.wording.now())
        days = (period.since, period.until) if period else (None, None)
        return described(
            self._archive,
            found["query"],
            Scope(found.get("category", ""), days[0], days[1], dated=True),
            limit,
        )
