"""The conversation's worker. It picks the turn, and hands it to the loop unless it is halted or waiting."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from loguru import logger

from kairos.agent import loop
from kairos.agent.cancellation import Cancelled
from kairos.agent.model_errors import SETTINGS_PENDING, ModelErrors
from kairos.agent.planner import Planner
from kairos.agent.replies import Replies
from kairos.agent.store import Store
from kairos.agent.tool_runner import ToolRunner
from kairos.agent.turns import Turn
from kairos.errors import explain, is_disk_full
from kairos.llm.messages import Message
from kairos.llm.providers import ModelError
from kairos.owner import Questions, Route

ADD_A_MODEL = "在网页的“设置”里加个模型（或运行 kairos init）"
NO_MODEL = f"还没有配置模型，不能聊天。请{ADD_A_MODEL}。存图和命令照常能用，见 /help。"


@dataclass
class TurnRunner:
    _store: Store
    _questions: Questions
    _replies: Replies
    _tools: ToolRunner
    _planner: Planner
    _errors: ModelErrors
    _as_job: Callable[[Turn], loop.Job] | None
    """None when no model is set."""

    def step(self) -> float | None:
        turn = self._store.turns.open() or self._resume() or self._store.pending.admit(None)
        if turn is None:
            return None
        try:
            return self._advance(turn)
        except Cancelled:
            pass
        except ModelError as error:
            self._errors.handle(self._as_stored(turn), error)
        except Exception as error:
            if is_disk_full(error):
                raise
            logger.exception("turn {} failed", turn.id)
            self._replies.fail(self._as_stored(turn), explain(error))
        return 0

    def _as_stored(self, turn: Turn) -> Turn:
        """The step that failed may have taken in words from another route, which is then owed the error."""
        return self._store.turns.get(turn.id) or turn

    def _advance(self, turn: Turn) -> float | None:
        if turn.halt == "stop":
            self._replies.stop(turn, "你叫停了")
        elif turn.halt == "pause":
            self._replies.set_aside(turn, "已暂停")
        elif self._as_job is None:
            self._errors.drop_turn(turn, SETTINGS_PENDING if self._errors.settings_pending() else NO_MODEL)
        elif turn.question:
            return self._take_answer(turn, turn.question)
        elif (pause := self._errors.backoff.remaining()) and not self._store.pending.words():
            return pause
        else:
            loop.step(self._as_job(turn))
            if self._errors.backoff.failures:
                self._errors.clear()
        return 0

    def _take_answer(self, turn: Turn, number: int) -> float | None:
        """Any other words from the owner are a no, with those words as the reason."""
        question = self._questions.get(number)
        assert question is not None
        words = self._store.pending.words()
        if question.state == "open" and not words:
            return None
        with self._store.db.write():
            if question.state == "open":
                question = replace(question, state="no", feedback="\n".join(each.text for each in words))
                self._questions.lapse(number, turn.id, question.feedback)
                if not turn.plan:  # The question was its route's answer. A plan still owes its report.
                    turn = self._store.turns.add_route(turn, Route(words[0].route), instead_of=question.route)
            elif question.answered_over:
                turn = self._store.turns.add_route(turn, question.answered_over)
            turn = self._store.turns.wait_on(turn, None)
            if question.state == "expired":
                self._replies.stop(turn, f"第 {number} 号问题一直没有答复，过期了")
            elif question.kind == "approval":
                if question.state == "no":
                    self._tools.deny(turn, question.feedback)
            elif turn.plan and question.state == "yes":
                self._planner.start(turn, turn.plan)
            elif turn.plan and question.feedback:
                self._planner.revise(turn, turn.plan, question.feedback)
            else:
                self._replies.stop(turn, "你没有同意这个计划")
        return 0

    def _resume(self) -> Turn | None:
        store = self._store
        if not (turn := next(iter(store.turns.in_state("resumed")), None)):
            return None
        succeeded = {each.call_id for each in store.calls.of(turn.id) if each.state == "done"}

        def outcome(result: Message) -> str:
            return "[此步骤已成功完成]" if result.call_id in succeeded else "[此步骤没有成功]"

        asked = next(each.message for each in store.transcript.whole(turn.id) if each.source == "owner")
        with store.db.write():
            store.turns.reopen(turn)
            store.transcript.shorten(turn.id, outcome)
            store.pending.tell_time(turn, time.time())
            store.transcript.note(turn.id, f"主人让你接着做被打断的事，做完的不要重做：{asked.text[:500]}")
            if turn.running_plan:
                self._planner.start(turn, turn.running_plan)
        return store.turns.open()
