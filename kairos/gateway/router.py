"""Sends each text where it belongs: to a command, a question, the archive or the conversation."""

import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile

from loguru import logger

from kairos import plain
from kairos.agenda import Agenda
from kairos.agent import Conversation
from kairos.agent.approvals import YES_TO_ALL
from kairos.archive import Archive
from kairos.archive.storage.names import mentioned
from kairos.db import Database
from kairos.errors import Refusal, explain, is_disk_full
from kairos.gateway import welcome, yes_no
from kairos.gateway.commands.registry import Commands, Deferred, Request, parse
from kairos.gateway.in_view import InView, Said
from kairos.gateway.inbox import InboundMessage, Inbox
from kairos.gateway.plain_requests import Finish, PlainRequests
from kairos.gateway.send_log import USUAL_SEND_SECONDS, SendLog
from kairos.owner import Kind, Owner, Route
from kairos.owner.receipts import Answer, archive_items, merged, receipts_in, text_of
from kairos.plain.intent import courtesy_in, only_asks
from kairos.workers import in_background

LONGEST_TEXT = 100_000
FILE_TIMEOUT = 15.0
CAPTION_SECONDS = 30.0
MOST_FILES_AWAITED = 3
POLL_INTERVAL = 0.05

_REPEATED = "这条和上一条一样，当作微信重发，没有再执行。真要再来一次就再发一遍。"
_UNANSWERED = "（之前有句话连着来了两遍，第二遍我当作微信重发，没有再答。）"
_UNKNOWN_QUOTE = "（一条我没有记录的消息）"
_LINK = re.compile(r"https?://[!-~]+(?:(?<=[/=#])\w+)?", re.IGNORECASE)
_POINTS_AT_A_FILE = re.compile(
    r"这|那[张个些份]|图|照片|文件|它|上面|刚才|刚发|[放挪移存归]到|[#＃]\d|\bth(is|ese)\b"
)


def refuse_if_too_long(text: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise Refusal(f"这段话太长（{len(text)} 字，上限 {LONGEST_TEXT}）。存成文件发给我吧。")


@dataclass(frozen=True)
class Quote:
    text: str = ""
    about: tuple[int, ...] = ()
    question: int | None = None

    @property
    def known_text(self) -> str:
        return "" if self.text == _UNKNOWN_QUOTE else self.text


@dataclass
class Router:
    db: Database
    inbox: Inbox
    sends: SendLog
    owner: Owner
    commands: Commands
    archive: Archive
    conversation: Conversation
    _deferred: dict[int, Future[Answer]] = field(default_factory=dict, init=False)
    """By message. Each stays in the inbox until it is answered, and so runs again after a crash."""

    def __post_init__(self) -> None:
        self._in_view = InView(self.db, self.inbox, self.archive, partial(self.commands.services.get, Agenda))
        self._plain = PlainRequests(self.db, self.owner.journal, self.commands, self._in_view)
        self.conversation.fallback.carry_out = self._carry_out

    def step(self) -> float | None:
        waiting = self.inbox.waiting()
        is_held_up = False
        for inbound in (each for each in waiting if each.kind != "file"):
            if self._must_wait(inbound, waiting) or (is_held_up and not parse(inbound.text)):
                is_held_up = True
                continue
            try:
                self._route(inbound)
            except Exception as error:
                if is_disk_full(error):
                    raise
                if not isinstance(error, Refusal):
                    logger.exception("routing message {} failed", inbound.id)
                self._answer(inbound, partial(explain, error))
        return POLL_INTERVAL if is_held_up or self._deferred else None

    def _route(self, inbound: InboundMessage) -> None:
        if future := self._deferred.get(inbound.id):
            if future.done():
                self._answer(inbound, self._deferred.pop(inbound.id).result)
            return
        text, quote = inbound.text.strip(), self._quote(inbound)
        if inbound.kind == "unsupported":
            raise Refusal(text)
        refuse_if_too_long(text)
        if typed := self.commands.read(text):
            latest = None if quote.text or inbound.quoted_id else partial(self._in_view.latest, inbound)
            request = Request(typed[1], inbound.key, inbound.route, quote.about, latest, quote.known_text)
            self._run_command(inbound, typed[0], request)
        elif self._take_answer(inbound, quote) or self._take_request(inbound, quote):
            pass
        elif not text:
            self.inbox.finish(inbound)
        elif inbound.kind == "echo":
            self._drop_repeat(inbound)
        elif self._is_greeted_by_welcome(inbound):
            self._send_answer(inbound, "你好！")
        elif _LINK.fullmatch(text):
            self._save_link(inbound, text)
        else:
            with self.db.write(sync=False):
                is_remark = not (quote.text or quote.about or only_asks(text))
                if is_remark and (item := self._captioned(inbound)):
                    self.archive.edit.caption(item, text)
                self._note_memos(text)
                self.conversation.receive(
                    text, inbound.route, inbound.received_at, about=quote.about, quote=quote.text
                )
                self.inbox.finish(inbound)

    def _drop_repeat(self, inbound: InboundMessage) -> None:
        """It is the owner's own only if its time differs, and is missed only if no answer is on its way."""
        first = self.inbox.before(inbound.id, 1)[0]
        with self.db.write():
            if first.sent_at != inbound.sent_at and self.conversation.is_answered():
                self.owner.outbox.send(_UNANSWERED, route=inbound.route, kind=Kind.ASIDE)
            self.inbox.finish(inbound)

    def _is_greeted_by_welcome(self, inbound: InboundMessage) -> bool:
        """With no model, the usual answer to a greeting would say what the welcome says."""
        return (
            not self.conversation.has_model
            and courtesy_in(inbound.text) == "greeting"
            and welcome.is_waiting(self.owner.outbox, inbound.route)
        )

    def _note_memos(self, text: str) -> None:
        """Unlike the memory, memos are in no prompt, so a question brings along those that answer it."""
        subject = plain.subject_asked_for(text)
        for answer in self.archive.memo_search.answers(subject) if subject else []:
            if answer.item.secret:
                self.conversation.note(f"保密便签 #{answer.item.id} 和这个问题有关，用 view_image 看")
            else:
                self.conversation.note(
                    f"相关的便签，只是资料：{answer.item.place}{answer.text}", foreign=True
                )

    def _run_command(self, inbound: InboundMessage, name: str, request: Request) -> None:
        command = self.commands.get(name)
        if inbound.kind == "echo" and command.cumulative:
            raise Refusal(_REPEATED)
        run = self.commands.bind(name, request)
        with self.db.write() if command.atomic else nullcontext():
            self._answer(inbound, run, request)

    def _take_request(self, inbound: InboundMessage, quote: Quote) -> bool:
        """A model goes first, unless there is none, it is known to be down, or the words are code's own."""
        has_model = self.conversation.has_model
        is_pending = not has_model and self.conversation.settings_pending()
        said = Said(inbound, quote.about, has_model, quote.known_text, is_pending)
        finish = partial(self._send_answer, inbound)
        if said.has_model:
            if inbound.kind == "text" and self._plain.run_before_model(said, finish):
                return True
            if inbound.kind != "text" or not self.conversation.is_in_outage():
                return False
        if not (requests := self._plain.read(said)):
            return False
        # A lone look-up goes the way of its slash command below, which may answer in the background.
        if said.has_model and (len(requests) > 1 or requests[0].change or not requests[0].command):
            return self._plain.run_for_model(said, finish, undoable_only=False)
        if inbound.kind == "echo" and any(each.change for each in requests):
            raise Refusal(_REPEATED)
        if len(requests) == 1 and (only := requests[0]).command:
            request = Request(self._plain.text_for(said, only), inbound.key, inbound.route)
            self._run_command(inbound, only.command, request)
        else:
            self._plain.run(said, requests, finish)
        return True

    def _carry_out(self, words: str, since: float, finish: Finish, *, undoable_only: bool) -> bool:
        """For words that have already gone to the conversation, and in its thread."""
        if not (inbound := self.inbox.with_words(words, since)):
            return False
        said = Said(inbound, self._quote(inbound).about, has_model=True)
        return self._plain.run_for_model(said, finish, undoable_only=undoable_only)

    def _take_answer(self, inbound: InboundMessage, quote: Quote) -> bool:
        """A bare yes or no answers only the question in view. With none in view, it must approve nothing."""
        if (yes := yes_no.yes_or_no(inbound.text)) is None:
            return False
        number = quote.question if inbound.quoted_id or inbound.quoted_text else inbound.question
        question = self.owner.questions.get(number) if number and inbound.kind == "text" else None
        if question and question.answered_by in (None, inbound.key):
            feedback = YES_TO_ALL if yes_no.is_yes_to_all(inbound.text) else ""
            resolve = partial(self.owner.questions.resolve, question.id, yes, feedback=feedback)
            self._answer(inbound, partial(resolve, key=inbound.key))
            return True
        with self.db.write():
            set_aside_too = yes_no.is_about_resuming(inbound.text)
            if repeated := self.conversation.repeat_question(inbound.route, set_aside_too=set_aside_too):
                self.inbox.finish(inbound)
        return repeated

    def _answer(
        self, inbound: InboundMessage, act: Callable[[], Answer | Deferred], request: Request | None = None
    ) -> None:
        with self.owner.journal.request(inbound.key):
            answer = act()
        if isinstance(answer, Deferred):
            self._deferred[inbound.id] = in_background("command", answer.answer)
            return
        with self.db.write():
            if request or any(each.change for each in receipts_in(answer)):
                self._in_view.note(inbound, receipts_in(answer), request.text if request else "")
            self._send_answer(inbound, answer)

    def _send_answer(self, inbound: InboundMessage, answer: Answer) -> None:
        receipts = merged(receipts_in(answer))
        with self.db.write():
            # On the phone a file that arrives is its own receipt, and sends are scarce.
            only_sent = all(each.change == "send" and each.text == each.headline for each in receipts)
            if receipts and not (only_sent and inbound.route is Route.WECHAT):
                about = archive_items(receipts)
                self.owner.outbox.send(text_of(receipts), route=inbound.route, kind=Kind.REPLY, about=about)
            for receipt in receipts:
                if receipt.change:
                    self.conversation.note_receipt(receipt)
            self.inbox.finish(inbound)
            self.conversation.wake()

    def _save_link(self, inbound: InboundMessage, url: str) -> None:
        item = self.archive.take_link(
            url, key=inbound.key, route=inbound.route, received_at=inbound.received_at
        )
        with self.db.write():
            self.conversation.note(f"链接 #{item.id}")
            self.inbox.finish(inbound, item.id)

    def _quote(self, inbound: InboundMessage) -> Quote:
        if inbound.quoted_id and (sent := self.sends.find(inbound.quoted_id)):
            return Quote(sent.text, sent.about, sent.question)
        if inbound.quoted_id and (own := self.inbox.find(inbound.route, inbound.quoted_id)):
            return Quote(own.text, (own.item,) if own.item else ())
        unknown = _UNKNOWN_QUOTE if inbound.quoted_id else ""
        # Wechaty gives a quote no id, so its numbers are all that says which items are meant.
        return Quote(inbound.quoted_text or unknown, mentioned(inbound.quoted_text))

    def _captioned(self, inbound: InboundMessage) -> int | None:
        last = next(iter(self.inbox.before(inbound.id, 1)), None)
        return last.item if last and inbound.sent_at - last.sent_at < CAPTION_SECONDS else None

    def _must_wait(self, inbound: InboundMessage, waiting: Sequence[InboundMessage]) -> bool:
        """Words about a file wait until it has its number. Others do not queue behind a pile of files."""
        age = time.time() - inbound.received_at
        if inbound.quoted_id and age < USUAL_SEND_SECONDS and self.sends.in_flight(inbound.route):
            return True
        if age > FILE_TIMEOUT or not any(each.kind == "file" and each.id < inbound.id for each in waiting):
            return False
        if typed := parse(inbound.text):
            return bool(
                inbound.quoted_id or re.search(r"\d", typed[1]) or typed[0].startswith(("move", "移动"))
            )
        earlier = self.inbox.before(inbound.id, MOST_FILES_AWAITED + 1)
        files = len(list(takewhile(lambda each: each.kind == "file", earlier)))
        return 0 < files <= MOST_FILES_AWAITED or bool(
            inbound.quoted_id or _POINTS_AT_A_FILE.search(inbound.text)
        )
