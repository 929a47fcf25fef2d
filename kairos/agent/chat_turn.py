"""One step of a conversation turn, as a job for the loop. All its state is rows."""

from dataclasses import dataclass, field, replace

from kairos.agent import guards
from kairos.agent.cancellation import Cancellation
from kairos.agent.fallback import Fallback
from kairos.agent.planner import GIVING_UP, Planner
from kairos.agent.prompt_cache import PromptCache
from kairos.agent.replies import Replies
from kairos.agent.reply_check import CheckedReply, Evidence, check_reply
from kairos.agent.review import Reviewer
from kairos.agent.store import Store
from kairos.agent.tool_calls import RecordedCall
from kairos.agent.tool_runner import ToolRunner
from kairos.agent.transcript import Window
from kairos.agent.turns import Turn
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.messages import Message, unticked

QUICK_SUCCESSION = 5.0


@dataclass
class ChatTurn:
    _store: Store
    _model: Model
    _cache: PromptCache
    _tools: ToolRunner
    _replies: Replies
    _planner: Planner
    _reviewer: Reviewer
    _cancellation: Cancellation
    _fallback: Fallback
    _turn: Turn
    _calls: list[RecordedCall] = field(init=False)
    _window: Window = field(init=False)
    """What the model saw when it answered."""

    def __post_init__(self) -> None:
        self._calls = self._store.calls.of(self._turn.id)

    def reason_to_stop(self) -> str | None:
        turn, transcript = self._turn, self._store.transcript
        return guards.reason_to_stop(self._calls, turn.running_plan, lambda: transcript.count_said(turn.id))

    def stop(self, reason: str) -> None:
        self._replies.stop(self._turn, reason)

    def next_call(self) -> RecordedCall | None:
        return next((each for each in self._calls if not each.finished), None)

    def run_call(self, call: RecordedCall) -> None:
        self._tools.execute(self._turn, call, self._calls)

    def ask_model(self) -> Message | None:
        self._turn = turn = self._store.pending.admit(self._turn) or self._turn
        if turn.plan and not turn.running_plan:
            self._planner.draft(turn, turn.plan)
            return None
        self._window = self._cache.window_for(turn.id)
        if self._window.entries[-1].source == "tool" and (shortage := self._replies.shortage(turn)):
            self._store.transcript.note(turn.id, shortage)
            self._window = self._store.transcript.window()
        messages, specs = self._window.without(self._store.memory.forgotten()).messages(), self._tools.specs()
        answer = self._cancellation.wait_for(lambda: self._model.chat(_task(), messages, specs))
        return answer if answer.calls or not self._more_is_coming() else None

    def queue_calls(self, answer: Message) -> None:
        with self._store.db.write():
            self._record(answer)
            self._store.calls.add(self._turn, answer.calls)
            if answer.text and self._was_interrupted():
                interim = replace(self.evidence(), must_meet_request=False, may_send_back=False)
                if (checked := check_reply(answer.text, interim)).verdict != "replace":
                    self._replies.say(self._turn, unticked(checked.text))

    def evidence(self) -> Evidence:
        return Evidence(
            words=self._window.words(self._turn.id),
            changes=[each.backing for each in self._calls if each.backing],
            earlier=self._store.receipts.latest,
            was_denied=any(each.state == "denied" for each in self._calls),
            must_meet_request=not self._turn.plan,
            asked=self._window.asked(self._turn.id),
            may_send_back=not self._turn.corrections,
        )

    def send_back(self, answer: Message, reason: str) -> None:
        with self._store.db.write():
            self._store.turns.count_correction(self._turn)
            self._record(answer, followed_by=reason)

    def reply(self, answer: Message, checked: CheckedReply) -> None:
        turn, plan, text = self._turn, self._turn.running_plan, unticked(answer.text)
        if checked.verdict != "accept":
            if not self._fallback.instead_of_model(turn, text):
                self._reply_with_warning(checked)
        elif plan and text.startswith(GIVING_UP):
            self.stop(text.removeprefix(GIVING_UP).strip("。：: \n"))
        elif plan and self._was_interrupted():
            with self._store.db.write():
                self._record(answer, followed_by=f"已转告主人。接着做第 {plan.at + 1} 步，做完再汇报")
                self._replies.say(turn, text)
        elif plan and plan.at + 1 < len(plan.steps):
            with self._store.db.write():
                self._record(answer)
                self._planner.advance(turn, plan, text)
        elif self._reviewer.is_due(self._calls):
            self._review(answer)
        else:
            self._conclude(answer)

    def _reply_with_warning(self, checked: CheckedReply) -> None:
        """A plan does not go on from a step that may not have been done."""
        plan, reply = self._turn.running_plan, Message("assistant", checked.text)
        with self._store.db.write():
            self._store.turns.mark_warned(self._turn)
            if not plan or (checked.verdict == "warn" and plan.at + 1 == len(plan.steps)):
                self._conclude(reply)
                return
            if checked.verdict == "warn":
                self._record(reply)
                self._replies.say(self._turn, unticked(checked.text))
            self.stop("模型说这一步做了，其实没有做")

    def _review(self, answer: Message) -> None:
        verdict = self._cancellation.wait_for(lambda: self._reviewer.judge(self._turn, answer.text))
        if not verdict.send_back:
            self._conclude(answer, verdict.text)
            return
        with self._store.db.write():
            self._store.turns.count_review(self._turn)
            self._record(answer, followed_by=f"{verdict.text}。请改正后再汇报")

    def _conclude(self, answer: Message, review: str = "") -> None:
        with self._store.db.write(sync=False):
            self._record(answer)
            self._replies.reply(self._turn, answer.text, self._window.trust, review)

    def _record(self, answer: Message, followed_by: str = "") -> None:
        transcript, turn, trust = self._store.transcript, self._turn.id, self._window.derived_trust
        transcript.add(turn, "model", answer, trust, system_prompt=self._model.system_prompt(_task()))
        if followed_by:
            transcript.note(turn, followed_by, trust)

    def _more_is_coming(self) -> bool:
        """Messages in quick succession get one answer: this one is dropped, and the next sees them all."""
        pending = self._store.pending
        words = [] if self._turn.plan else pending.words()
        return bool(words) and words[0].at - pending.last_admitted_at < QUICK_SUCCESSION

    def _was_interrupted(self) -> bool:
        """Whether the owner has just spoken in the middle of the work, and so waits for a word."""
        turn = self._turn
        since = turn.plan.began_after if turn.plan else 0
        own = [each for each in self._window.entries if each.turn == turn.id and each.source != "note"]
        is_under_way = turn.running_plan is not None or any(each.source == "model" for each in own)
        return is_under_way and bool(own) and own[-1].source == "owner" and own[-1].id > since


def _task() -> str:
    return prompt("kairos.agent", "chat")
