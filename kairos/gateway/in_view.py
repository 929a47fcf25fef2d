"""What the owner has just seen or sent, which is what 这张, 它 and 交了 refer to."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any

from kairos.archive import Scope
from kairos.archive.finding import described
from kairos.archive.kinds.memo import MEMO
from kairos.db import Database
from kairos.errors import Refusal
from kairos.gateway.inbox import InboundMessage, Inbox
from kairos.owner import Receipt
from kairos.owner.receipts import archive_items
from kairos.plain import Items, Scene
from kairos.plain.scene import Topic
from kairos.text.folding import fold
from kairos.tools.registry import Request, Toolbox
from kairos.when import periods

RECENT_SECONDS = 1800.0
"""For this long, the last answer is what 它 means."""
BATCH_GAP = 20.0
"""Files that were sent further apart than this are not 这些 together."""
MESSAGES_SEARCHED = MOST_DESCRIBED = 100
UNKNOWN_QUOTE = "（一条我没有记录的消息）"
_LAST_ANSWER = "gateway.in_view"
_TOPICS: dict[str, Topic] = {"reminder": "reminder", "todo": "todo", "remember": "memory"}
_BY_NUMBER = "请带上编号，比如“9号”。"


@dataclass(frozen=True)
class Quote:
    text: str = ""
    about: tuple[int, ...] = ()
    question: int | None = None

    @property
    def known_text(self) -> str:
        return "" if self.text == UNKNOWN_QUOTE else self.text


@dataclass(frozen=True)
class Said:
    """A message, with what its pronouns depend on."""

    inbound: InboundMessage
    text: str
    quote: Quote
    has_model: bool

    @property
    def quotes_something_else(self) -> bool:
        return bool(self.inbound.quoted_id or self.inbound.quoted_text) and not self.quote.about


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
    request: Any = None
    """As it is stored."""
    was_refused: bool = False


@dataclass
class InView:
    _db: Database
    _inbox: Inbox
    _world: Scene
    _toolbox: Toolbox

    def note(self, inbound: InboundMessage, request: Request, receipts: Sequence[Receipt]) -> None:
        last = next((each for each in reversed(receipts) if each.change or each.items), Receipt("", ""))
        shown = archive_items(receipts)
        topic = _TOPICS.get(last.change, "items" if shown else "")
        numbers = shown if topic == "items" else list(last.items)
        change = last.change or self._last_answer().change
        self._db.set(
            _LAST_ANSWER, asdict(_Answer(inbound.id, time.time(), topic, numbers, change, request.stored))
        )

    def note_refusal(self, said: Said, request: Request) -> None:
        """The next words may give what it lacked."""
        answer = replace(self._current_answer(said), to=said.inbound.id, at=time.time())
        self._db.set(_LAST_ANSWER, asdict(replace(answer, request=request.stored, was_refused=True)))

    def scene(self, said: Said) -> Scene:
        inbound, answer = said.inbound, self._current_answer(said)
        previous = next(iter(self._inbox.before(inbound.id, 1)), None)
        rung = self._world.agenda.reminders.just_fired()
        latest = max(rung, key=lambda each: (each.fired_at, each.id), default=None)
        rang_at = (latest and latest.fired_at) or 0
        topic, about, is_fresh = answer.topic, answer.numbers, False
        is_recent = previous is not None and inbound.received_at - previous.received_at < RECENT_SECONDS
        if said.quote.about or (previous and previous.item and is_recent and previous.received_at > rang_at):
            topic, about, is_fresh = "items", said.quote.about, True
        elif latest and rang_at > answer.at and self._is_unanswered(rang_at, inbound, previous):
            topic, about, is_fresh = "reminder", [latest.id], True
        if said.quotes_something_else and (topic == "items" or len(rung) > 1):
            topic, about = "", ()
        is_known = answer.request and answer.request["action"] in self._toolbox
        return replace(
            self._world,
            numbers=partial(self._numbers, said),
            topic=topic,
            about=about,
            is_fresh=is_fresh,
            last_change=self._last_answer().change,
            last=self._toolbox.restored(answer.request) if is_known else None,
            was_refused=answer.was_refused and previous is not None and previous.id == answer.to,
            previous=previous.text if previous and is_recent and previous.kind == "text" else "",
            quoted=said.quote.known_text,
        )

    def _numbers(self, said: Said, items: Items) -> list[int]:
        """Raises `Refusal` where it could be one item or another."""
        if items.numbers:
            return list(items.numbers)
        if items.latest:
            latest = self.latest(said.inbound, items.latest, no_memo=items.no_memo)
            return self._fitting(latest if items.position is None else [latest[items.position]], items)
        if items.query or items.period:
            return self._matching(items)
        if items.position is not None:
            shown = self._shown(said, None)
            chosen = shown[items.position :][:1] if len(shown) > 1 else []
        else:
            shown = self._shown(said, items.in_view)
            if items.no_memo and not said.quote.about and any(map(self._is_memo, shown)):
                shown = self.latest(said.inbound, items.in_view, no_memo=True) if items.in_view else []
            chosen = shown if items.in_view in (None, len(shown)) else []
        if not chosen:
            raise Refusal(f"拿不准是哪一张，所以没有动。{_BY_NUMBER}")
        return self._fitting(chosen, items)

    def latest(self, inbound: InboundMessage, count: int = 1, *, no_memo: bool = False) -> list[int]:
        """The newest items when the message was written, oldest first. A replay gets the same ones."""
        arrivals = {
            each.id: each.received_at
            for each in self._world.archive.browse(Scope(), limit=MESSAGES_SEARCHED)
            + self._world.archive.browsing.trash(count)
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
                and not (no_memo and self._is_memo(number))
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
        if said.quote.about or said.quotes_something_else:
            return list(said.quote.about)
        inbound, answer = said.inbound, self._current_answer(said)
        if answer.topic == "items":
            if count is None or count <= len(answer.numbers):
                return list(answer.numbers)
            latest = self.latest(inbound, count)
            return latest if set(answer.numbers) <= set(latest) else []
        own = (
            each for each in self._inbox.before(inbound.id, MESSAGES_SEARCHED) if each.route is inbound.route
        )
        files = list(takewhile(lambda each: each.item or each.kind == "file", own))
        gaps = (at for at in range(1, len(files)) if files[at - 1].sent_at - files[at].sent_at > BATCH_GAP)
        batch = files[: count or next(gaps, None)]
        if all(each.item for each in batch) and len(batch) == (count or len(batch) or 1):
            return list(dict.fromkeys(each.item for each in batch[::-1] if each.item))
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

    def _last_answer(self) -> _Answer:
        return _Answer(**self._db.get(_LAST_ANSWER, {}))

    def _is_unanswered(
        self, rang_at: float, inbound: InboundMessage, previous: InboundMessage | None
    ) -> bool:
        """These are the first words since it rang, or they come soon after it."""
        is_first = previous is None or previous.received_at < rang_at
        return rang_at < inbound.received_at and (
            is_first or inbound.received_at - rang_at < RECENT_SECONDS / 3
        )

    def _is_memo(self, number: int) -> bool:
        return self._world.archive.get(number).file_kind is MEMO

    def _was_kept(self, number: int, inbound: InboundMessage) -> bool:
        try:
            deleted_at = self._world.archive.get(number).deleted_at
        except Refusal:  # erased from the trash
            return False
        return deleted_at is None or deleted_at > inbound.received_at

    def _fitting(self, numbers: list[int], items: Items) -> list[int]:
        """刚才那张发票 is not the newest item if that is no invoice and another is."""
        found = described(self._world.archive, items.kind, Scope(), MESSAGES_SEARCHED) if items.kind else []
        unlike = set(numbers) - {each.id for each in found}
        if found and any(not self._world.archive.get(each).unread for each in unlike):
            raise Refusal(f"刚才那张不像是{items.kind}，所以没有动。{_BY_NUMBER}")
        return numbers

    def _matching(self, items: Items) -> list[int]:
        period = periods.named(items.period, self._world.agenda.wording.now())
        scope = Scope("", period.since, period.until, dated=True) if period else Scope()
        found = described(self._world.archive, items.query, scope, 5 if items.in_view else MOST_DESCRIBED + 1)
        if not found:
            raise Refusal(f"没找到“{items.period}{items.query}”，所以没有动。{_BY_NUMBER}")
        if len(found) > MOST_DESCRIBED:
            raise Refusal(f"超过 {MOST_DESCRIBED} 项，所以没有动。请加上时间，或者在网页上勾选。")
        if not items.in_view:
            return [each.id for each in found]
        words = fold(items.query).split()
        found = [each for each in found if all(one in fold(each.title) for one in words)] or found
        if len(found) > 1:
            choices = "".join(f"\n{each.heading}" for each in found)
            raise Refusal(f"有好几项都对得上，所以没有动。{_BY_NUMBER}{choices}")
        return [found[0].id]
