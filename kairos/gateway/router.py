"""Sends each text where it belongs: to a command, a question, the archive or the conversation."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from loguru import logger

from kairos.agent import Conversation
from kairos.archive import Archive
from kairos.db import Database
from kairos.errors import Refusal, explain, is_disk_full
from kairos.gateway import answers
from kairos.gateway.commands.registry import Commands, Request, parse
from kairos.gateway.inbox import Arrival, Inbox
from kairos.gateway.sends import SHORT_FLIGHT, Sends
from kairos.owner import Kind, Owner

LONGEST_TEXT = 100_000
FILE_PATIENCE = 15.0
CAPTION_SECONDS = 30.0
LARGEST_HANDFUL = 3
GLANCE = 0.05

_LINK = re.compile(r"https?://[!-~]+(?:(?<=[/=#])\w+)?", re.IGNORECASE)
_POINTS_AT_A_FILE = re.compile(
    r"这|那[张个些份]|图|照片|文件|它|上面|刚才|刚发|[放挪移存归]到|[#＃]\d|\bth(is|ese)\b"
)
_RECEIPT_NUMBER = re.compile(r"#(\d{1,15})【")


@dataclass(frozen=True)
class Quote:
    text: str = ""
    about: tuple[int, ...] = ()
    question: int | None = None


@dataclass
class Router:
    db: Database
    inbox: Inbox
    sends: Sends
    owner: Owner
    commands: Commands
    archive: Archive
    conversation: Conversation

    def step(self) -> float | None:
        waiting = self.inbox.waiting()
        is_held_up = False
        for arrival in (each for each in waiting if each.kind != "file"):
            if self._must_wait(arrival, waiting) or (is_held_up and not parse(arrival.text)):
                is_held_up = True
                continue
            try:
                self._route(arrival)
            except Exception as error:
                if is_disk_full(error):
                    raise
                if not isinstance(error, Refusal):
                    logger.exception("routing message {} failed", arrival.id)
                self._answer(arrival, partial(explain, error))
        return GLANCE if is_held_up else None

    def _route(self, arrival: Arrival) -> None:
        text, quote = arrival.text.strip(), self._quote(arrival)
        if arrival.kind == "unsupported":
            raise Refusal(text)
        if len(text) > LONGEST_TEXT:
            raise Refusal(f"这段话太长（{len(text)} 字，上限 {LONGEST_TEXT}）。存成文件发给我吧。")
        if typed := self.commands.read(text):
            self._run_command(arrival, typed[0], Request(typed[1], arrival.key, arrival.route, quote.about))
        elif self._take_answer(arrival, quote):
            pass
        elif arrival.kind == "echo" or not text:
            self.inbox.finish(arrival)
        elif _LINK.fullmatch(text):
            self._save_link(arrival, text)
        else:
            with self.db.write():
                if not quote.text and not quote.about and (item := self._captioned(arrival)):
                    self.archive.caption(item, text)
                self.conversation.hear(
                    text, arrival.route, arrival.received_at, about=quote.about, quote=quote.text
                )
                self.inbox.finish(arrival)

    def _run_command(self, arrival: Arrival, name: str, request: Request) -> None:
        command = self.commands.get(name)
        if arrival.kind == "echo" and command.cumulative:
            raise Refusal("这条和上一条一样，当作微信重发，没有再执行。真要再来一次就再发一遍。")
        with self.db.write() if command.atomic else nullcontext():
            self._answer(arrival, partial(self.commands.run, name, request))

    def _take_answer(self, arrival: Arrival, quote: Quote) -> bool:
        """A bare yes or no answers only the question in view. With none in view, it must approve nothing."""
        if (yes := answers.yes_or_no(arrival.text)) is None:
            return False
        number = quote.question if arrival.quoted_id or arrival.quoted_text else arrival.question
        question = self.owner.questions.get(number) if number and arrival.kind == "text" else None
        if question and question.answered_by in (None, arrival.key):
            self._answer(arrival, partial(self.owner.questions.answer, question.id, yes, key=arrival.key))
            return True
        with self.db.write():
            shelved_too = answers.is_about_resuming(arrival.text)
            if repeated := self.conversation.repeat_question(arrival.route, shelved_too=shelved_too):
                self.inbox.finish(arrival)
        return repeated

    def _answer(self, arrival: Arrival, act: Callable[[], str]) -> None:
        text = act()
        with self.db.write():
            if text:
                self.owner.outbox.send(text, route=arrival.route, kind=Kind.REPLY)
            if text.startswith("✓"):
                # What follows a colon or stands in a title may have come from an image.
                self.conversation.note(re.split("[：《\n]", text)[0])
            self.inbox.finish(arrival)
            self.conversation.wake()

    def _save_link(self, arrival: Arrival, url: str) -> None:
        item = self.archive.take_link(
            url, key=arrival.key, route=arrival.route, received_at=arrival.received_at
        )
        with self.db.write():
            self.conversation.note(f"链接 #{item.id}")
            self.inbox.finish(arrival, item.id)

    def _quote(self, arrival: Arrival) -> Quote:
        if arrival.quoted_id and (sent := self.sends.find(arrival.quoted_id)):
            return Quote(sent.text, sent.about or _numbers_in(sent.text), sent.question)
        if arrival.quoted_id and (own := self.inbox.find(arrival.route, arrival.quoted_id)):
            return Quote(own.text, (own.item,) if own.item else ())
        unknown = "（一条我没有记录的消息）" if arrival.quoted_id else ""
        return Quote(arrival.quoted_text or unknown, _numbers_in(arrival.quoted_text))

    def _captioned(self, arrival: Arrival) -> int | None:
        last = next(iter(self.inbox.before(arrival.id, 1)), None)
        return last.item if last and arrival.sent_at - last.sent_at < CAPTION_SECONDS else None

    def _must_wait(self, arrival: Arrival, waiting: Sequence[Arrival]) -> bool:
        """Words about a file wait until it has its number. Others do not queue behind a pile of files."""
        age = time.time() - arrival.received_at
        if arrival.quoted_id and age < SHORT_FLIGHT and self.sends.in_flight(arrival.route):
            return True
        if age > FILE_PATIENCE or not any(each.kind == "file" and each.id < arrival.id for each in waiting):
            return False
        if typed := parse(arrival.text):
            return bool(arrival.quoted_id or re.search(r"\d", typed[1]))
        earlier = self.inbox.before(arrival.id, LARGEST_HANDFUL + 1)
        files = len(list(takewhile(lambda each: each.kind == "file", earlier)))
        return 0 < files <= LARGEST_HANDFUL or bool(
            arrival.quoted_id or _POINTS_AT_A_FILE.search(arrival.text)
        )


def _numbers_in(text: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(map(int, _RECEIPT_NUMBER.findall(text))))
