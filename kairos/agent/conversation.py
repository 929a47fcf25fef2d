"""The conversation as the rest of Kairos sees it. It works through the database, so from any process."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from kairos.agenda.events import OFFER
from kairos.agent.cancellation import Cancellation
from kairos.agent.chat_turn import ChatTurn
from kairos.agent.compaction import Compaction
from kairos.agent.fallback import Fallback
from kairos.agent.model_errors import ModelErrors
from kairos.agent.planner import Planner
from kairos.agent.prompt_cache import PromptCache
from kairos.agent.replies import CHOICES, Replies
from kairos.agent.request_reader import RequestReader
from kairos.agent.review import Reviewer
from kairos.agent.store import Store
from kairos.agent.tool_runner import POINTED_AT, ToolRunner
from kairos.agent.turn_runner import TurnRunner
from kairos.agent.turns import Turn
from kairos.config import Settings
from kairos.db import Database
from kairos.errors import Refusal
from kairos.llm.client import Models
from kairos.memory import Memory
from kairos.owner import Owner, Question, Route
from kairos.owner.receipts import archive_items
from kairos.privacy import secrets
from kairos.tools.executor import Executor
from kairos.tools.registry import Toolbox
from kairos.workers import Worker

MOST_QUESTIONS_TOLD = 3
_SHORT_ANSWER = 24
_LAST_QUESTION = "agent.last_question"
_KNOWN_TO_THE_MODEL = (*CHOICES, OFFER)
"""A turn's own questions, and the offer of a reminder, which the agenda notes without its outside text."""


class Conversation:
    def __init__(
        self,
        settings: Settings,
        db: Database,
        owner: Owner,
        models: Models,
        memory: Memory,
        toolbox: Toolbox,
        executor: Executor,
    ) -> None:
        self._db = db
        self._owner, self._gate = owner, models.gate
        self._store = store = Store(db, memory, toolbox, settings.zone)
        self._turns, self._pending = store.turns, store.pending
        self._cancellation = cancellation = Cancellation(store.turns)
        self._replies = replies = Replies(store, owner)
        fallback = Fallback(store, replies, toolbox, executor)
        self.settings_pending: Callable[[], bool] = lambda: False
        """Whether saved settings have yet to be taken up. Set by the daemon, which takes them up."""
        self._errors = ModelErrors(store, replies, fallback, lambda: self.settings_pending())
        self.has_model = models.endpoint("model") is not None
        self.planner = planner = Planner(store, models.client("planner", memory.core), replies, cancellation)
        reader = RequestReader(models.client("requests", memory.lasting), cancellation, settings.zone)
        tools = ToolRunner(store, toolbox, executor, owner, replies, cancellation, reader)
        reviewer = Reviewer(models.client("review", memory.core, "review"), store.transcript)
        as_job, cache = None, PromptCache(store)
        if model := models.client("chat", lambda: cache.memory):
            as_job = partial(
                ChatTurn, store, model, cache, tools, replies, planner, reviewer, cancellation, fallback
            )
        runner = TurnRunner(store, owner.questions, replies, tools, planner, self._errors, as_job)
        self._workers = [Worker("conversation", runner.step)]
        if summariser := models.client("summary", memory.core):
            compaction = Compaction(
                settings.chat, summariser, memory, store.transcript, store.receipts, self._has_open_task
            )
            self._workers.append(Worker("compaction", compaction.step))
        owner.questions.on_yes("resume", self._resume)
        owner.questions.on_no("resume", self._abandon)

    def workers(self) -> list[Worker]:
        return self._workers

    def wake(self) -> None:
        self._db.after_commit(self._workers[0].wake)

    def recover(self) -> None:
        """An ordinary turn carries on by itself. A plan that was under way waits for the owner's word."""
        self._errors.clear()
        turn = self._turns.open()
        if turn and turn.running_plan and not turn.question and not turn.halt:
            self._replies.set_aside(turn, "上次的任务被打断了")

    def close(self) -> None:
        self._cancellation.is_closing = True

    def receive(
        self,
        text: str,
        route: Route,
        at: float,
        about: Sequence[int] = (),
        quote: str = "",
        understood: Any = None,
    ) -> None:
        """`understood` is what code made of the words, for when the model does not act on them."""
        with self._db.write():
            self._db.set(POINTED_AT, list(about) or self._items_last_shown())
            self._note_questions()
            if about:
                self._owner.log.hear("note", "主人引用了图片 " + "、".join(f"#{number}" for number in about))
            elif quote:
                self._owner.log.hear("quote", quote[:1000])
            self._owner.log.hear("words", text, route, at, understood)
            self.wake()

    def count_warned(self) -> int:
        """How many replies claimed what was not done, even after being sent back."""
        return self._turns.count_warned()

    def plan(self, goal: str, route: Route) -> None:
        if (turn := self._turns.open()) and turn.plan:
            raise Refusal("手头还有一个计划。先答复它，或者发 /stop。")
        self._owner.log.hear("plan", goal, route)
        self.wake()

    def stop(self, route: Route | None = None) -> str:
        """Returns what to tell the owner; nothing when the loop will report for itself, over `route` too."""
        with self._db.write():
            had_words = self._pending.cancel_waiting()
            if turn := self._turns.open():
                self._turns.request_halt(self._turns.add_route(turn, route or turn.route), "stop")
                self.wake()
                return ""
            set_aside = self._on_offer() + self._turns.in_state("resumed")
            for turn in set_aside:
                self._turns.end(turn, "stopped")
                self._owner.questions.withdraw(turn.question or 0)
        return "已停下，没有再做任何事。" if had_words or set_aside else "现在没有在做的事。"

    def pause(self, route: Route) -> bool:
        """Set the work in hand aside, if it was asked for over this route."""
        with self._db.write():
            if (turn := self._turns.open()) and route in turn.routes and not turn.question:
                self._turns.request_halt(turn, "pause")
                self.wake()
                return True
        return False

    def start_over(self) -> None:
        with self._db.write():
            if self._turns.open():
                raise Refusal("手头还有事没做完。等它结束，或者先发 /stop。")
            window = self._store.transcript.window()
            self._store.transcript.cut(window, len(window.entries), "")
            self._pending.drop_notes()

    def repeat_question(self, route: Route, *, set_aside_too: bool) -> bool:
        """Put the question that the work waits on to the owner again. Returns whether there is one."""
        set_aside = self._on_offer() if set_aside_too else []
        waiting = [turn for turn in (*set_aside, self._turns.open()) if turn and turn.question]
        question = self._owner.questions.get(waiting[-1].question or 0) if waiting else None
        if question is None or question.state != "open":
            return False
        self._owner.questions.put(question.id, question.text, route, CHOICES[question.kind])
        return True

    def working_for(self) -> Route | None:
        """The route that is owed an answer which is being worked on now."""
        turn = self._turns.open()
        return turn.route if turn and not turn.question and not self._errors.is_in_outage(turn) else None

    def is_answered(self, before: float = float("inf")) -> bool:
        """Whether the turns for all that the owner said before then have ended or paused."""
        # Read in the order in which words travel, so that they cannot slip between the two reads.
        if any(each.at < before for each in self._pending.words()) or self._turns.in_state("resumed"):
            return False
        turn = self._turns.open()
        if turn is None or turn.heard_at >= before:
            return True
        question = self._owner.questions.get(turn.question) if turn.question and not turn.halt else None
        return question is not None and question.state == "open"

    def is_in_outage(self) -> bool:
        return bool((turn := self._turns.open()) and self._errors.is_in_outage(turn))

    def learn_secrets(self, text: str) -> None:
        """A code in a short message may be the password that was just spoken of."""
        before = self._store.transcript.last_words() if len(text) < _SHORT_ANSWER else ""
        self._gate.learn(secrets.values_in(text, wary=secrets.speaks_of_password(before)))

    def _items_last_shown(self) -> list[int]:
        """None while a plain note is the latest news, such as that of a file which has no receipt yet."""
        return [] if self._pending.last_kind() == "note" else archive_items(self._store.receipts.newest())

    def _note_questions(self) -> None:
        """What other parts have asked the owner since. A yes needs no note, as its receipt is one."""
        number, asked = self._db.get(_LAST_QUESTION, 0), []
        while question := self._owner.questions.get(number + 1):
            self._db.set(_LAST_QUESTION, number := question.id)
            is_current = question.state in ("open", "no") and question.expires_at > time.time()
            if is_current and question.kind not in _KNOWN_TO_THE_MODEL:
                asked.append(question)
        for each in asked[-MOST_QUESTIONS_TOLD:]:
            state = f"主人发 /yes {each.id} 才会照办" if each.state == "open" else "主人答了不"
            self._owner.log.note(
                f"系统问过主人（{state}）：{each.text[:1000]}", foreign=True
            )  # it may quote titles

    def _on_offer(self) -> list[Turn]:
        """The turns that were set aside and that the owner can still carry on with."""
        pending = {question.id for question in self._owner.questions.pending()}
        return [turn for turn in self._turns.in_state("set_aside") if turn.question in pending]

    def _has_open_task(self) -> bool:
        return bool(self._turns.open() or self._on_offer() or self._turns.in_state("resumed"))

    def _resume(self, question: Question) -> str:
        if turn := self._turns.get(question.action):
            self._turns.resume(self._turns.add_route(turn, question.answered_over or turn.route))
            self.wake()
        return ""

    def _abandon(self, question: Question) -> str:
        if (turn := self._turns.get(question.action)) and turn.state == "set_aside":
            self._turns.end(turn, "stopped")
            self._owner.log.note("主人放弃了被打断的那件事")
        return "好，放弃了。已经做完的步骤保持原样。"
