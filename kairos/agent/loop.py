"""The agent loop. Each step reads the turn from the database and does one thing, so it can stop anywhere."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from loguru import logger

from kairos.agent import asking, claims, guards
from kairos.agent.actions import Action, Actions
from kairos.agent.hearing import Hearing
from kairos.agent.patience import Halted, Patience
from kairos.agent.performer import Performer
from kairos.agent.planner import GIVING_UP, Planner
from kairos.agent.review import Reviewer, Verdict
from kairos.agent.setbacks import Setbacks
from kairos.agent.transcript import Transcript, Window
from kairos.agent.turns import Turn, Turns
from kairos.agent.voice import Voice
from kairos.db import Database
from kairos.errors import explain, is_disk_full
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.messages import Message, unticked
from kairos.llm.providers import ModelError
from kairos.owner import Questions
from kairos.tools.registry import Toolbox

QUICK_SUCCESSION = 5.0
NO_MODEL = "还没有配置模型，不能聊天。在电脑上运行 kairos init 就能加一个。存图和命令照常能用，见 /help。"
UNBACKED = "你的回答像是已经做了，但没有对应的工具回执。要做就现在调用工具，否则照实说没做"


@dataclass
class Loop:
    db: Database
    model: Model | None
    toolbox: Toolbox
    questions: Questions
    turns: Turns
    transcript: Transcript
    actions: Actions
    hearing: Hearing
    voice: Voice
    patience: Patience
    performer: Performer
    planner: Planner
    reviewer: Reviewer
    setbacks: Setbacks

    def step(self) -> float | None:
        turn = self.turns.open() or self._resume() or self.hearing.admit(None)
        if turn is None:
            return None
        try:
            return self._advance(turn)
        except Halted:
            pass
        except ModelError as error:
            self.setbacks.meet(turn, error)
        except Exception as error:
            if is_disk_full(error):
                raise
            logger.exception("turn {} failed", turn.id)
            self.voice.fail(turn, explain(error))
        return 0

    def _advance(self, turn: Turn) -> float | None:
        actions = self.actions.of(turn.id)
        if turn.halt == "stop":
            self.voice.stop(turn, "你叫停了")
        elif turn.halt == "pause":
            self.voice.shelve(turn, "已暂停")
        elif self.model is None:
            self.setbacks.leave_out(turn, NO_MODEL)
        elif turn.question:
            return self._take_answer(turn, turn.question)
        elif reason := guards.reason_to_stop(turn, actions, lambda: self.transcript.count_said(turn.id)):
            self.voice.stop(turn, reason)
        elif action := next((each for each in actions if not each.finished), None):
            self.performer.perform(turn, action, actions)
        elif (pause := self.setbacks.pause()) and not self.hearing.words():
            return pause
        else:
            self._think(self.hearing.admit(turn) or turn, self.model, actions)
            self.setbacks.clear()
        return 0

    def _think(self, turn: Turn, model: Model, actions: Sequence[Action]) -> None:
        if turn.plan and not turn.running_plan:
            self.planner.draft(turn, turn.plan)
            return
        window = self.transcript.window()
        specs = [tool.spec for tool in self.toolbox.tools()]
        answer = self.patience.wait_for(lambda: model.chat(_task(), window.messages(), specs))
        changes, words = [backing for each in actions if (backing := each.backing)], window.words(turn.id)
        false_claims = claims.unbacked(answer.text, changes, self.actions.latest_receipts, words)
        was_denied = any(each.state == "denied" for each in actions)
        # No single step of a plan has to meet the request.
        unmet = [] if turn.plan else asking.unmet(answer.text, changes, words, was_denied=was_denied)
        if answer.calls:
            self._queue_calls(turn, window, answer, may_speak=not false_claims)
        elif self._more_is_coming(turn):
            pass
        elif (false_claims or unmet) and not turn.corrections:
            self._send_back(turn, window, answer, UNBACKED, corrections=1)
        elif false_claims and turn.running_plan:
            self.voice.stop(turn, "模型说这一步做了，其实没有做")
        elif false_claims:
            self._conclude(turn, window, Message("assistant", claims.admission(false_claims)), Verdict())
        elif unmet:
            self._conclude(turn, window, Message("assistant", asking.caveat(answer.text, unmet)), Verdict())
        else:
            self._report(turn, window, answer, actions)

    def _queue_calls(self, turn: Turn, window: Window, answer: Message, may_speak: bool) -> None:
        with self.db.write():
            self._record(turn, window, answer)
            self.actions.add(turn, answer.calls)
            if answer.text and may_speak and _was_interrupted(turn, window):
                self.voice.say(turn, unticked(answer.text))

    def _more_is_coming(self, turn: Turn) -> bool:
        """Messages in quick succession get one answer: this one is dropped, and the next sees them all."""
        words = self.hearing.words()
        return (
            bool(words) and not turn.plan and words[0].at - self.hearing.last_admitted_at < QUICK_SUCCESSION
        )

    def _report(self, turn: Turn, window: Window, answer: Message, actions: Sequence[Action]) -> None:
        plan = turn.running_plan
        if plan and answer.text.startswith(GIVING_UP):
            self.voice.stop(turn, unticked(answer.text).removeprefix(GIVING_UP).strip("。：: \n"))
        elif plan and _was_interrupted(turn, window):
            with self.db.write():
                self._send_back(turn, window, answer, f"已转告主人。接着做第 {plan.at + 1} 步，做完再汇报")
                self.voice.say(turn, unticked(answer.text))
        elif plan and plan.at + 1 < len(plan.steps):
            with self.db.write():
                self._record(turn, window, answer)
                self.planner.advance(turn, plan, unticked(answer.text))
        elif not self.reviewer.is_due(actions):
            self._conclude(turn, window, answer, Verdict())
        elif (verdict := self.patience.wait_for(lambda: self.reviewer.judge(turn, answer.text))).send_back:
            self._send_back(turn, window, answer, f"{verdict.text}。请改正后再汇报", reviews=turn.reviews + 1)
        else:
            self._conclude(turn, window, answer, verdict)

    def _conclude(self, turn: Turn, window: Window, answer: Message, verdict: Verdict) -> None:
        with self.db.write():
            self._record(turn, window, answer)
            self.voice.reply(turn, answer.text, window.trust, verdict.text)

    def _send_back(self, turn: Turn, window: Window, answer: Message, reason: str, **counts: int) -> None:
        with self.db.write():
            if counts:
                self.turns.change(turn, **counts)
            self._record(turn, window, answer)
            self.transcript.note(turn.id, reason, window.echo)

    def _record(self, turn: Turn, window: Window, answer: Message) -> None:
        shown = self.model.system_prompt(_task()) if self.model else ""
        self.transcript.add(turn.id, "model", answer, window.echo, system_prompt=shown)

    def _take_answer(self, turn: Turn, number: int) -> float | None:
        """Any other words from the owner are a no, with those words as the reason."""
        question = self.questions.get(number)
        assert question is not None
        words = self.hearing.words()
        if question.state == "open" and not words:
            return None
        with self.db.write():
            if question.state == "open":
                question = replace(question, state="no", feedback="\n".join(each.text for each in words))
                self.questions.answer(number, False, key=f"turn:{turn.id}", feedback=question.feedback)
            turn = self.turns.change(turn, question=None)
            if question.state == "expired":
                self.voice.stop(turn, f"第 {number} 号问题一直没有答复，过期了")
            elif question.kind == "approval":
                if question.state == "no":
                    self.performer.deny(turn, question.feedback)
            elif turn.plan and question.state == "yes":
                self.planner.start(turn, turn.plan)
            elif turn.plan and question.feedback:
                self.planner.revise(turn, turn.plan, question.feedback)
            else:
                self.voice.stop(turn, "你没有同意这个计划")
        return 0

    def _resume(self) -> Turn | None:
        for turn in self.turns.in_state("resumed"):
            with self.db.write():
                self.turns.change(turn, state="open", question=None)
                self.transcript.shorten(turn.id, _outcome)
                asked = next(
                    each.message for each in self.transcript.whole(turn.id) if each.source == "owner"
                )
                self.hearing.tell_time(turn, time.time())
                self.transcript.note(turn.id, f"主人让你接着做被打断的事，做完的不要重做：{asked.text[:500]}")
                if turn.running_plan:
                    self.planner.start(turn, turn.running_plan)
            return self.turns.open()
        return None


def _task() -> str:
    return prompt("kairos.agent", "chat")


def _outcome(result: Message) -> str:
    return "[此步骤没有成功]" if result.content.startswith(("⚠", "没有做成")) else "[此步骤已成功完成]"


def _was_interrupted(turn: Turn, window: Window) -> bool:
    """Whether the owner has just spoken in the middle of the work, and so waits for a word."""
    since = turn.plan.began_after if turn.plan else 0
    own = [each for each in window.entries if each.turn == turn.id and each.source != "note"]
    is_under_way = turn.running_plan is not None or any(each.source == "model" for each in own)
    return is_under_way and bool(own) and own[-1].source == "owner" and own[-1].id > since
