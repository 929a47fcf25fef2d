"""A scheduled task: the agent with memory and read-only tools, apart from the conversation."""

import time
import uuid
from dataclasses import dataclass, field, replace
from datetime import tzinfo

from kairos.agent import guards, loop
from kairos.agent.pending_input import clock
from kairos.agent.reply_check import CheckedReply, Evidence
from kairos.agent.tool_calls import RecordedCall, shortened
from kairos.errors import Refusal
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.messages import Message
from kairos.owner.receipts import Receipt, text_of
from kairos.tools.executor import Executor
from kairos.tools.outputs import Result
from kairos.tools.registry import Call, Toolbox


class ScheduledTasks:
    def __init__(self, model: Model, toolbox: Toolbox, executor: Executor, zone: tzinfo) -> None:
        self._executor = executor
        self._model = model
        self._toolbox = toolbox
        self._zone = zone

    def run(self, task: str) -> str:
        """The text for the owner. It changes nothing, so after a crash it can simply run again."""
        opening = Message("user", f"{task}\n[{clock(time.time(), self._zone)}]")
        job = _Task(self._model, self._toolbox.read_only(), self._executor, task, [opening])
        while job.result is None:
            loop.step(job)
        return job.result


@dataclass
class _Task:
    """A job for the loop that keeps its state in memory."""

    model: Model
    toolbox: Toolbox
    executor: Executor
    text: str
    history: list[Message]
    calls: list[RecordedCall] = field(default_factory=list)
    receipts: list[Receipt] = field(default_factory=list)
    """A read-only tool's, such as the sources of a search."""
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
            f"scheduled_task:{uuid.uuid4()}",
            words=self.text,
            all_words=self.text,
            tainted=True,
            requests=lambda action: [self.text],
        )
        try:
            request = self.toolbox.called(call.name, call.arguments or {})
            if self.executor.approval(request, context):
                raise Refusal("这需要主人同意，定时任务里做不了。")
            done = sum(self.executor.run([request], context), Result())
            self.receipts += done.receipts
            result = shortened(done.text)
        except Refusal as refusal:
            result = f"没有做成：{refusal}"
        self.calls[call.id] = replace(call, state="done")
        self.history.append(Message("tool", result, call_id=call.call_id))

    def ask_model(self) -> Message:
        specs = [tool.spec for tool in self.toolbox.tools()]
        return self.model.chat(prompt("kairos.agent", "scheduled_task"), self.history, specs)

    def queue_calls(self, answer: Message) -> None:
        self.history.append(answer)
        for each in answer.calls:
            self.calls.append(RecordedCall(len(self.calls), 0, 0, each.id, each.name, each.arguments, "new"))

    def evidence(self) -> Evidence:
        return Evidence(self.text, may_send_back=not self.was_sent_back)

    def send_back(self, answer: Message, reason: str) -> None:
        self.was_sent_back = True
        self.history += [answer, Message("user", f"[{reason}]")]

    def reply(self, answer: Message, checked: CheckedReply) -> None:
        self.result = f"{checked.text}\n{text_of(self.receipts)}".strip()
