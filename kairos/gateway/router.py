"""Sends each text where it belongs: to a command, a question, the archive or the conversation."""

import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile

from loguru import logger

from kairos import plain
from kairos.agent import Conversation
from kairos.agent.approvals import YES_TO_ALL
from kairos.agent.model_errors import SETTINGS_PENDING
from kairos.agent.turn_runner import ADD_A_MODEL
from kairos.archive import Archive
from kairos.archive.storage.names import mentioned
from kairos.db import Database
from kairos.errors import Refusal, explain, is_disk_full
from kairos.gateway import welcome, yes_no
from kairos.gateway.in_view import InView, Said
from kairos.gateway.inbox import InboundMessage, Inbox
from kairos.gateway.send_log import USUAL_SEND_SECONDS, SendLog
from kairos.owner import Kind, Owner, Route
from kairos.owner.receipts import Answer, archive_items, merged, receipts_in, text_of
from kairos.plain import PlainRequest
from kairos.plain.intent import courtesy_in, only_asks
from kairos.privacy.secrets import holds_secret
from kairos.tools import undo
from kairos.tools.executor import Executor
from kairos.tools.outputs import Result, shown
from kairos.tools.registry import Call, Request
from kairos.tools.slash import Commands, Typed, parse
from kairos.workers import in_background

LONGEST_TEXT = 100_000
FILE_TIMEOUT = 15.0
CAPTION_SECONDS = 30.0
MOST_FILES_AWAITED = 3
POLL_INTERVAL = 0.05

_REPEATED = "这条和上一条一样，当作微信重发，没有再执行。真要再来一次就再发一遍。"
_UNANSWERED = "（之前有句话连着来了两遍，第二遍我当作微信重发，没有再答。）"
_UNKNOWN_QUOTE = "（一条我没有记录的消息）"
_COURTESIES = {"thanks": "不客气。", "farewell": "好，有事再叫我。"}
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
    executor: Executor
    archive: Archive
    conversation: Conversation
    _in_view: InView
    _slow: dict[int, Future[object]] = field(default_factory=dict, init=False)
    """By message. Each stays in the inbox until it is answered, and so runs again after a crash."""

    def step(self) -> float | None:
        # In this order, so that one which is answered in between is not taken for new.
        self._slow = {number: each for number, each in self._slow.items() if not each.done()}
        waiting = [each for each in self.inbox.waiting() if each.id not in self._slow]
        is_held_up = False
        for inbound in (each for each in waiting if each.kind != "file"):
            if self._must_wait(inbound, waiting) or (is_held_up and not parse(inbound.text)):
                is_held_up = True
                continue
            self._answering_errors(inbound, partial(self._route, inbound))
        return POLL_INTERVAL if is_held_up or self._slow else None

    def _answering_errors(self, inbound: InboundMessage, act: Callable[[], object]) -> None:
        try:
            act()
        except Exception as error:
            if is_disk_full(error):
                raise
            if not isinstance(error, Refusal):
                logger.exception("routing message {} failed", inbound.id)
            self._send_answer(inbound, explain(error))

    def _route(self, inbound: InboundMessage) -> None:
        text, quote = inbound.text.strip(), self._quote(inbound)
        if inbound.kind == "unsupported":
            raise Refusal(text)
        refuse_if_too_long(text)
        latest = None if quote.text or inbound.quoted_id else partial(self._in_view.latest, inbound)
        if request := self.commands.read(Typed(text, quote.about, quote.known_text, latest)):
            self._run(inbound, [request])
        elif not self._take_answer(inbound, quote):
            self._take_words(inbound, text, quote)

    def _take_words(self, inbound: InboundMessage, text: str, quote: Quote) -> None:
        has_model = self.conversation.has_model
        is_pending = not has_model and self.conversation.settings_pending()
        said = Said(inbound, quote.about, has_model, quote.known_text, is_pending)
        read = plain.read(text, self._in_view.situation(said))
        if self._take_request(said, read):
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
            understood: dict[str, object] = {
                "key": inbound.key,
                "changes": [e.change for e in read],
                "requests": [],
            }
            with suppress(Refusal):
                if all(each.command for each in read):
                    understood["requests"] = [self._request(said, each).stored for each in read]
            with self.db.write(sync=False):
                is_remark = not (quote.text or quote.about or only_asks(text))
                if is_remark and (item := self._captioned(inbound)):
                    self.archive.edit.caption(item, text)
                if not has_model:
                    self._send_answer(inbound, SETTINGS_PENDING if is_pending else _unread(text))
                    return
                self._note_memos(text)
                self.conversation.receive(
                    text,
                    inbound.route,
                    inbound.received_at,
                    about=quote.about,
                    quote=quote.text,
                    understood={**understood, "can_be_undone": all(each.can_be_undone for each in read)},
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
                self.owner.log.note(f"保密便签 #{answer.item.id} 和这个问题有关，用 view_image 看")
            else:
                self.owner.log.note(f"相关的便签，只是资料：{answer.item.place}{answer.text}", foreign=True)

    def _run(
        self, inbound: InboundMessage, requests: Sequence[Request], questions: Sequence[str] = ()
    ) -> None:
        if inbound.kind == "echo" and any(self._is_repeat(inbound, each) for each in requests):
            raise Refusal(_REPEATED)

        def finish(results: list[Result]) -> None:
            if requests:
                self._in_view.note(inbound, shown(results), requests[-1].arguments.get("text", ""))
            self._send_answer(inbound, shown([*results, *(Result(text=each) for each in questions)]))

        run = partial(self.executor.run, requests, Call(inbound.key, inbound.route, by_owner=True), finish)
        if any(each.action.slow for each in requests):
            self._slow[inbound.id] = in_background("command", partial(self._answering_errors, inbound, run))
        else:
            run()

    def _is_repeat(self, inbound: InboundMessage, request: Request) -> bool:
        """WeChat may deliver a message twice, under two ids. Only the time of sending can tell them apart."""
        has_own_time = self.inbox.before(inbound.id, 1)[0].sent_at != inbound.sent_at
        return bool(request.action.changes) and not (request.action.cumulative and has_own_time)

    def _take_request(self, said: Said, read: Sequence[PlainRequest]) -> bool:
        """A model goes first, unless there is none, it is known to be down, or the words are code's own."""
        inbound, commands = said.inbound, [each for each in read if each.command]
        is_codes = inbound.kind == "text" and any(each.before_model for each in read)
        is_secret = is_codes and any(holds_secret(each) for each in (inbound.text, *(e.text for e in read)))
        if not read:
            return False
        if not said.has_model or is_secret:
            self._run(inbound, [self._request(said, each) for each in commands], [e.question for e in read])
            return True
        if len(commands) == len(read) and (
            is_codes or (inbound.kind == "text" and self.conversation.is_in_outage())
        ):
            with suppress(Refusal):
                self._run(inbound, [self._request(said, each) for each in commands])
                return True
        return False

    def _request(self, said: Said, read: PlainRequest) -> Request:
        numbers = self._in_view.numbers(read.items, said) if read.items else []
        if len(numbers) > 1 and read.change == "label":
            raise Refusal("标题和备注一次只能改一项，所以没有动。")
        words = [
            f"/{read.command}",
            *(f"#{each}" for each in numbers),
            "→" * (read.command == "move") + read.text,
        ]
        request = self.commands.read(Typed(" ".join(words)))
        assert request
        return request

    def _take_answer(self, inbound: InboundMessage, quote: Quote) -> bool:
        """A bare yes or no answers only the question in view. With none in view, it must approve nothing."""
        if (yes := yes_no.yes_or_no(inbound.text)) is None:
            return False
        number = quote.question if inbound.quoted_id or inbound.quoted_text else inbound.question
        question = self.owner.questions.get(number) if number and inbound.kind == "text" else None
        if question and question.answered_by in (None, inbound.key):
            feedback = YES_TO_ALL if yes_no.is_yes_to_all(inbound.text) else ""
            self._run(inbound, [(undo.agree if yes else undo.decline)(number=question.id, feedback=feedback)])
            return True
        with self.db.write():
            set_aside_too = yes_no.is_about_resuming(inbound.text)
            if repeated := self.conversation.repeat_question(inbound.route, set_aside_too=set_aside_too):
                self.inbox.finish(inbound)
        return repeated

    def _send_answer(self, inbound: InboundMessage, answer: Answer) -> None:
        receipts = merged(receipts_in(answer))
        with self.db.write():
            # On the phone a file that arrives is its own receipt, and sends are scarce.
            only_sent = all(each.change == "send" and each.text == each.headline for each in receipts)
            if receipts and not (only_sent and inbound.route is Route.WECHAT):
                about = archive_items(receipts)
                self.owner.outbox.send(
                    text_of(receipts),
                    route=inbound.route,
                    kind=Kind.REPLY,
                    about=about,
                    question=next((each.question for each in receipts if each.question), None),
                    key=f"answer:{inbound.key}",
                )
            self.inbox.finish(inbound)
            self.conversation.wake()

    def _save_link(self, inbound: InboundMessage, url: str) -> None:
        item = self.archive.take_link(
            url, key=inbound.key, route=inbound.route, received_at=inbound.received_at
        )
        with self.db.write():
            self.owner.log.note(f"链接 #{item.id}")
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


def _unread(text: str) -> str:
    if (courtesy := courtesy_in(text)) in _COURTESIES:
        return _COURTESIES[courtesy]
    opening, example = "在的" if courtesy else "没看懂", plain.example_for(text)
    return f"{opening}，可以这样说：“{example}”。更多见“帮助”；想聊天，先{ADD_A_MODEL}。"
