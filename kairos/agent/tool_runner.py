"""Takes a model's tool call to the executor, and pauses the turn where the owner must agree first."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from loguru import logger

from kairos.agent import approvals
from kairos.agent.call_wording import in_words
from kairos.agent.cancellation import Cancellation, Cancelled
from kairos.agent.replies import Replies
from kairos.agent.request_reader import RequestReader
from kairos.agent.store import Store
from kairos.agent.tool_calls import RecordedCall
from kairos.agent.transcript import Trust, Window
from kairos.agent.turns import Turn
from kairos.errors import Refusal, explain
from kairos.llm.messages import ToolSpec
from kairos.owner import Owner, Question
from kairos.tools.executor import Executor, Job
from kairos.tools.outputs import Result
from kairos.tools.registry import Call, Consent, Request, Toolbox

POINTED_AT = "agent.pointed_at"


@dataclass
class ToolRunner:
    _store: Store
    _toolbox: Toolbox
    _executor: Executor
    _owner: Owner
    _replies: Replies
    _cancellation: Cancellation
    _reader: RequestReader

    def specs(self) -> list[ToolSpec]:
        return [tool.spec for tool in self._toolbox.tools()]

    def execute(self, turn: Turn, call: RecordedCall, every: Sequence[RecordedCall]) -> None:
        """`every` call of the turn so far, with this one and those queued behind it."""
        calls, window = self._store.calls, self._store.transcript.window()
        context = self._context(turn, call, every, window)
        try:
            request = self._toolbox.called(call.name, call.arguments or {})
            if call.state == "started" and request.action.replay == "never":
                calls.finish_as_unknown(call)
            elif call.state == "new" and (preview := self._unapproved(call, context, every)):
                self._ask(turn, call, preview, every, window)
            else:
                self._run(request, call, context)
        except Cancelled:
            calls.change(call, state="new")
        except Exception as error:
            if not isinstance(error, Refusal):
                logger.exception("tool {} failed", call.name)
            calls.finish(call, "refused", f"没有做成：{explain(error)}")

    def deny(self, turn: Turn, feedback: str) -> None:
        """The owner said no to the next call. Those queued behind it may depend on it, and are skipped."""
        calls = self._store.calls
        call = next(each for each in calls.of(turn.id) if not each.finished)
        said = f"主人说：{feedback}" if feedback else "不要换个办法再试同一件事。"
        calls.finish(call, "denied", f"主人没有同意，没有执行。{said}")
        calls.close(turn, "前一个调用没有得到同意")

    def _unapproved(self, call: RecordedCall, context: Call, every: Sequence[RecordedCall]) -> str | None:
        """What the owner must agree to first."""
        if call.arguments is None:
            raise Refusal("参数不是完整的 JSON 对象，请重新调用。")
        preview = self._executor.approval(self._toolbox.called(call.name, call.arguments), context)
        if any(each.state == "unknown" and each.repeats(call) for each in every):
            preview = f"这一步上次被打断，结果未知，要再来一次吗？\n{preview or in_words(call)}"
        question = self._question_of(call)
        return None if preview and question and approvals.covers(question, call, preview) else preview

    def _ask(
        self, turn: Turn, call: RecordedCall, preview: str, every: Sequence[RecordedCall], window: Window
    ) -> None:
        """The calls that were chosen together with this one share its question."""
        previews = {call.id: preview}
        for later in (each for each in every if each.id > call.id):
            try:
                further = self._unapproved(later, self._context(turn, later, every, window), every)
            except Refusal:
                continue  # it may need what an earlier call makes, and is judged again when it is next
            if further:
                if len(approvals.wording(previews | {later.id: further})) > approvals.LONGEST_QUESTION:
                    break
                previews[later.id] = further
        with self._store.db.write():
            if self._store.pending.words():
                self._store.calls.close(turn, "主人刚发来新的话，先看了再决定")
                return
            text, action = approvals.wording(previews), approvals.action(call, previews)
            question = self._replies.ask(turn, "approval", text, action)
            for asked in (each for each in every if each.id in previews):
                self._store.calls.change(asked, question=question)

    def _question_of(self, call: RecordedCall) -> Question | None:
        return self._owner.questions.get(call.question) if call.question else None

    def _run(self, request: Request, call: RecordedCall, context: Call) -> None:
        calls, started_at = self._store.calls, time.time()

        def wait(job: Job) -> Result:
            def run() -> Result:
                with self._owner.outbox.deferring_files():
                    return job()

            calls.change(call, state="started", started_at=started_at)
            return self._cancellation.wait_for(
                run, stopped=context.stopped, to_the_end=bool(request.action.changes)
            )

        def finish(results: list[Result]) -> None:
            result = sum(results, Result())
            calls.change(call, started_at=started_at)
            calls.finish(call, "failed" if result.failed else "done", result)

        self._executor.run([request], context, finish, wait)

    def _context(self, turn: Turn, call: RecordedCall, every: Sequence[RecordedCall], window: Window) -> Call:
        words = window.words(turn.id)
        return Call(
            key=call.key,
            route=turn.route,
            words=words,
            all_words=window.words(),
            tainted=window.trust > Trust.OWN,
            approved=call.question is not None,
            requests=partial(self._reader.read, turn.id, words),
            pointed_at=tuple(self._store.db.get(POINTED_AT, ())),
            consent=self._consent(turn, every),
            changes_made={each.key: each.change for each in every if each.change},
            turn=turn.id,
            group=f"turn:{turn.id}:{window.last_said()}",
        )

    def _consent(self, turn: Turn, every: Sequence[RecordedCall]) -> Consent:
        if (plan := turn.running_plan) and plan.shown:
            return Consent(changes=True, plan=plan.listing())
        questions = filter(None, map(self._question_of, every))
        return Consent(changes=any(map(approvals.is_yes_to_all, questions)))
