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
from kairos.agenda.events import OFFER
from kairos.agent import Conversation
from kairos.agent.approvals import YES_TO_ALL
from kairos.agent.model_errors import SETTINGS_PENDING
from kairos.agent.turn_runner import ADD_A_MODEL
from kairos.archive import Archive
from kairos.archive.kinds.memo import MEMO
from kairos.archive.storage.names import mentioned
from kairos.db import Database
from kairos.errors import Refusal, explain, is_disk_full
from kairos.facts.actions import look_up
from kairos.facts.facade import Facts
from kairos.gateway import welcome, yes_no
from kairos.gateway.in_view import UNKNOWN_QUOTE, InView, Quote, Said
from kairos.gateway.inbox import InboundMessage, Inbox
from kairos.gateway.send_log import USUAL_SEND_SECONDS, SendLog
from kairos.owner import Kind, Owner, Route
from kairos.owner.receipts import Answer, archive_items, merged, receipts_in, text_of
from kairos.plain import Understood
from kairos.plain.actions import file_text
from kairos.text.patterns import regex
from kairos.tools import undo
from kairos.tools.executor import Executor
from kairos.tools.outputs import Result, shown
from kairos.tools.registry import Call, Request
from kairos.tools.slash import Commands, Typed, parse
from kairos.workers import in_background

LONGEST_TEXT = 100_000
FILE_TIMEOUT = 15.0
QUESTION_SECONDS = 3600.0
MOST_FILES_AWAITED = 3
POLL_INTERVAL = 0.05

_REPEATED = "这条和上一条一样，当作微信重发，没有再执行。真要再来一次就再发一遍。"
_UNANSWERED = "（之前有句话连着来了两遍，第二遍我当作微信重发，没有再答。）"
_NEEDS_A_MODEL = f"这个要有模型才行，可以{ADD_A_MODEL}。不用模型能做什么，说“帮助”。"
_OFFERED_AGAIN = "gateway.offered_again"
_LINK = regex(r"https?://[!-~]+(?:(?<=[/=#])\w+)?", re.IGNORECASE)
_POINTS_AT_A_FILE = regex(
    r"这|那[张个些份]|图|照片|文件|它|上面|刚才|刚发|[放挪移存归]到|[#＃]\d|\bth(is|ese)\b"
)


def refuse_if_too_long(text: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise Refusal(f"这段话太长（{len(text)} 字，上限 {LONGEST_TEXT}）。存成文件发给我吧。")


@dataclass
class Router:
    db: Database
    inbox: Inbox
    sends: SendLog
    owner: Owner
    commands: Commands
    executor: Executor
    archive: Archive
    facts: Facts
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
        said = Said(inbound, text, quote, self.conversation.has_model)
        if request := self.commands.read(Typed(text, quote.about, quote.known_text, latest)):
            self._run(said, [request])
        elif not text:
            self.inbox.finish(inbound)
        elif _LINK.fullmatch(text):
            self._save_link(inbound, text) if inbound.kind == "text" else self._drop_repeat(inbound)
        elif not self._take_answer(said):
            self._take_words(said)

    def _take_words(self, said: Said) -> None:
        """A model goes first, unless there is none, it is known to be down, or the words are code's own."""
        inbound, text, toolbox = said.inbound, said.text, self.commands.toolbox
        # Reading may search for a part of the words, without those that show a code to be a secret.
        self.conversation.learn_secrets(text)
        is_talk = (
            said.has_model and plain.is_only_talk(text, toolbox) and not self.conversation.is_in_outage()
        )
        understood = Understood() if is_talk else plain.read(text, self._in_view.scene(said), toolbox)
        if inbound.kind == "echo" and (said.has_model or not understood.requests):
            self._drop_repeat(inbound)
        elif not said.has_model:
            self._act_on(said, text, understood)
        elif understood.pasted:
            self._keep_pasted(said, text, understood)
        else:
            if understood.is_sure and (understood.is_codes_own or self.conversation.is_in_outage()):
                with suppress(Refusal):
                    self._run(said, understood.requests)
                    return
            self._hand_over(inbound, text, said.quote, understood)

    def _act_on(self, said: Said, text: str, understood: Understood) -> None:
        if understood.may_be_a_question:
            try:
                self._run(said, [look_up(question=text)])
                return
            except Refusal:  # A question for a time, a price or the like is no note, and needs no model.
                if not understood.requests and self.facts.asks_for_a_fact(text):
                    raise
        if understood.is_sure:
            try:
                self._run(said, understood.requests)
            except Refusal as refusal:
                if len(text) <= plain.LONGEST_LOST or said.inbound.kind == "echo":
                    raise
                self._run(said, [file_text(text=text)], str(refusal), Understood(answer=str(refusal)))
        elif understood.is_a("greeting") and welcome.is_waiting(self.owner.outbox, said.inbound.route):
            self._send_answer(said.inbound, "你好！")  # The usual answer would say what the welcome says.
        else:
            needs_model = SETTINGS_PENDING if self.conversation.settings_pending() else _NEEDS_A_MODEL
            after = understood.answer or ("" if understood.is_kept or understood.question else needs_model)
            filing = file_text(text=text, may_ask=not understood.question)  # One 好 answers one question.
            self._run(said, [filing] * understood.is_kept, after, understood)

    def _keep_pasted(self, said: Said, text: str, understood: Understood) -> None:
        """It is filed like a picture. Unless it is plainly a notice the model answers it, as outside text."""
        inbound, own = said.inbound, text.replace(understood.pasted, "").strip()
        if not own and understood.is_a("forwarded"):
            self._run(said, [file_text(text=text)])
            return

        def finish(results: list[Result]) -> None:
            self.owner.outbox.send(text_of(shown(results)), route=inbound.route, kind=Kind.ASIDE)
            self.owner.log.note(f"主人贴来的文字，只是资料：\n{understood.pasted}", foreign=True)
            self._hand_over(inbound, own or "（贴了上面这段文字）", Quote(), Understood())

        call = Call(inbound.key, inbound.route, by_owner=True)
        self.executor.run([file_text(text=understood.pasted)], call, finish)

    def _hand_over(self, inbound: InboundMessage, text: str, quote: Quote, understood: Understood) -> None:
        with self.db.write(sync=False):
            if understood.is_a("ask"):
                self._note_memos(text)
            stored = understood.stored(inbound.key)
            self.conversation.receive(
                text, inbound.route, inbound.received_at, quote.about, quote.text, stored
            )
            self.inbox.finish(inbound)

    def _drop_repeat(self, inbound: InboundMessage) -> None:
        """It is the owner's own only if its time differs, and is missed only if no answer is on its way."""
        first = self.inbox.before(inbound.id, 1)[0]
        with self.db.write():
            if first.sent_at != inbound.sent_at and self.conversation.is_answered():
                self.owner.outbox.send(_UNANSWERED, route=inbound.route, kind=Kind.ASIDE)
            self.inbox.finish(inbound)

    def _note_memos(self, text: str) -> None:
        """Unlike the memory, memos are in no prompt, so a question brings along those that answer it."""
        answer = self.facts.answer(text, lambda item: item.file_kind is MEMO)
        if secret := [each for each in answer.items if self.archive.get(each).stays_home]:
            self.owner.log.note(f"保密便签 #{secret[0]} 和这个问题有关，用 look_up 查")
        elif answer.items and not answer.words:
            self.owner.log.note(f"相关的便签，只是资料：{answer.text}", foreign=True)

    def _run(
        self, said: Said, requests: Sequence[Request], after: str = "", unsure: Understood | None = None
    ) -> None:
        """`after` follows the receipts, and so does the question of what is `unsure`."""
        inbound = said.inbound
        if inbound.kind == "echo" and any(self._is_repeat(inbound, each) for each in requests):
            raise Refusal(_REPEATED)

        def finish(results: list[Result]) -> None:
            did_more = unsure and unsure.is_hint and any(each.has_remarks for each in shown(results))
            receipts = shown([*results, Result(text="" if did_more else after)])
            # A text that may have been a request does not take the place of what it was about.
            if requests and (did_more or not (unsure and (unsure.answer or unsure.question))):
                self._in_view.note(inbound, requests[-1], receipts)
            if unsure and unsure.question:
                self._ask(inbound, unsure, text_of(receipts))
            else:
                self._send_answer(inbound, receipts)

        def run() -> None:
            try:
                self.executor.run(requests, Call(inbound.key, inbound.route, by_owner=True), finish)
            except Refusal:
                if len(requests) == 1:
                    self._in_view.note_refusal(said, requests[0])
                raise

        if any(each.action.slow for each in requests):
            self._slow[inbound.id] = in_background("command", partial(self._answering_errors, inbound, run))
        else:
            run()

    def _ask(self, inbound: InboundMessage, unsure: Understood, done: str) -> None:
        questions, stored = self.owner.questions, [each.stored for each in unsure.requests]
        number = questions.open(
            undo.REQUEST, unsure.question, stored, route=inbound.route, lifetime=QUESTION_SECONDS
        )
        questions.put(number, f"{done}\n{unsure.question}".strip(), inbound.route)
        self.inbox.finish(inbound)

    def _is_repeat(self, inbound: InboundMessage, request: Request) -> bool:
        """WeChat may deliver a message twice, under two ids. Only the time of sending can tell them apart."""
        has_own_time = self.inbox.before(inbound.id, 1)[0].sent_at != inbound.sent_at
        return bool(request.action.changes) and not (request.action.cumulative and has_own_time)

    def _take_answer(self, said: Said) -> bool:
        """A bare yes or no answers only the question in view. With none in view, it must approve nothing."""
        inbound = said.inbound
        number = said.quote.question if inbound.quoted_id or inbound.quoted_text else inbound.question
        question = self.owner.questions.get(number) if number and inbound.kind == "text" else None
        takes_offer = question and question.kind == OFFER and yes_no.asks_for_reminding(inbound.text)
        if (yes := takes_offer or yes_no.yes_or_no(inbound.text)) is None:
            return False
        if question and question.answered_by in (None, inbound.key):
            feedback = YES_TO_ALL if yes_no.is_yes_to_all(inbound.text) else ""
            self._run(said, [(undo.agree if yes else undo.decline)(number=question.id, feedback=feedback)])
            return True
        with self.db.write():
            set_aside_too = yes_no.is_about_resuming(inbound.text)
            repeated = self.conversation.repeat_question(inbound.route, set_aside_too=set_aside_too)
            if repeated := repeated or (yes and not said.has_model and self._repeat_offer(inbound.route)):
                self.inbox.finish(inbound)
        return repeated

    def _repeat_offer(self, route: Route) -> bool:
        """Once: after that, a 好 is more likely to mean "fine"."""
        offers = [each for each in self.owner.questions.pending() if each.id > self.db.get(_OFFERED_AGAIN, 0)]
        for offer in offers[-1:]:
            self.db.set(_OFFERED_AGAIN, offer.id)
            self.owner.questions.put(offer.id, f"是说这件事吗？\n{offer.text}", route)
        return bool(offers)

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
        item = self.archive.intake.take_link(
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
        unknown = UNKNOWN_QUOTE if inbound.quoted_id else ""
        # Wechaty gives a quote no id, so its numbers are all that says which items are meant.
        return Quote(inbound.quoted_text or unknown, mentioned(inbound.quoted_text))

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
