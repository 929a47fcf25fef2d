"""A scheduled task: the agent apart from the conversation. It may look, and make and send files."""

import time
import zlib
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from itertools import groupby

from kairos.agent import guards, loop
from kairos.agent.call_wording import left_undone
from kairos.agent.pending_input import clock
from kairos.agent.reply_check import CheckedReply, Evidence
from kairos.agent.tool_calls import RecordedCall, shortened
from kairos.errors import Refusal
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.messages import Message, unticked
from kairos.owner.receipts import Receipt, text_of, worth_telling
from kairos.tools.executor import Executor
from kairos.tools.outputs import Result
from kairos.tools.registry import Call, Consent, Toolbox

_ALLOWED = {"file", "send"}
_OFFERED = {None, "bill", *_ALLOWED}
"""The tool for bills also packs them."""


class ScheduledTasks:
    def __init__(self, model: Model, toolbox: Toolbox, executor: Executor, zone: tzinfo) -> None:
        self._executor = executor
        self._model = model
        self._toolbox = toolbox
        self._zone = zone

    def run(self, task: str, key: str) -> str:
        """The text for the owner. Run again with the same `key`, as after a crash, it sends no file twice."""
        opening, toolbox = Message("user", f"{task}\n[{clock(time.time(), self._zone)}]"), Toolbox()
        toolbox.add(each for each in self._toolbox.tools() if each.changes in _OFFERED)
        job = _Task(self._model, toolbox, self._executor, key, task, [opening])
        while job.result is None:
            loop.step(job)
        return job.result


@dataclass
class _Task:
    """A job for the loop that keeps its state in memory."""

    model: Model
    toolbox: Toolbox
    executor: Executor
    key: str
    text: str
    history: list[Message]
    calls: list[RecordedCall] = field(default_factory=list)
    receipts: list[Receipt] = field(default_factory=list)
    was_sent_back: bool = False
    result: str | None = None

    def reason_to_stop(self) -> str | None:
        return guards.reason_to_stop(self.calls, None, lambda: 1)

    def stop(self, reason: str) -> None:
        raise Refusal("模型反复调用工具却没有结果，我把它停下了。")

    def next_call(self) -> RecordedCall | None:
        return next((each for each in self.calls if not each.finished), None)

    def run_call(self, call: RecordedCall) -> None:
        context = Call(
            f"{self.key}:{call.name}:{zlib.crc32(repr(call.arguments).encode())}",
            words=self.text,
            all_words=self.text,
            tainted=True,
            requests=lambda action: [self.text],
            consent=Consent(),
            group=self.key,
        )
        try:
            request = self.toolbox.called(call.name, call.arguments or {})
            if self.executor.changes(request, context) - _ALLOWED or self.executor.approval(request, context):
                raise Refusal("这需要主人同意，定时任务里做不了。")
            done = sum(self.executor.run([request], context), Result())
            self.receipts += done.receipts
            result, self.calls[call.id] = shortened(done.text), replace(call, state="done")
        except Refusal as refusal:
            result, self.calls[call.id] = f"没有做成：{refusal}", replace(call, state="refused")
        self.history.append(Message("tool", result, call_id=call.call_id))

    def ask_model(self) -> Message:
        specs = [tool.spec for tool in self.toolbox.tools()]
        return self.model.chat(prompt("kairos.agent", "scheduled_task"), self.history, specs)

    def queue_calls(self, answer: Message) -> None:
        self.history.append(answer)
        for each in answer.calls:
            call = RecordedCall(
                len(self.calls), 0, len(self.history), each.id, each.name, each.arguments, "new"
            )
            self.calls.append(replace(call, kind=self.toolbox.changes_of(each.name)))

    def evidence(self) -> Evidence:
        changes = [each.change for each in self.receipts if each.change]
        return Evidence(self.text, changes, may_send_back=not self.was_sent_back)

    def send_back(self, answer: Message, reason: str) -> None:
        self.was_sent_back = True
        self.history += [answer, Message("user", f"[{reason}]")]

    def reply(self, answer: Message, checked: CheckedReply) -> None:
        undone = left_undone([list(calls) for _, calls in groupby(self.calls, lambda each: each.step)])
        lines = [unticked(checked.text), text_of(worth_telling(self.receipts)), undone]
        self.result = "\n".join(filter(None, lines))
