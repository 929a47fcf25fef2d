"""The agent loop: ask the model, run its calls, check its reply."""

from typing import Protocol

from kairos.agent.reply_check import CheckedReply, Evidence, check_reply
from kairos.agent.tool_calls import RecordedCall
from kairos.llm.messages import Message


class Job(Protocol):
    """What the loop works on: a turn of the conversation, or a scheduled task."""

    def reason_to_stop(self) -> str | None: ...

    def stop(self, reason: str) -> None: ...

    def next_call(self) -> RecordedCall | None: ...

    def run_call(self, call: RecordedCall) -> None: ...

    def ask_model(self) -> Message | None:
        """None if the step went to something else, or the answer is already out of date."""

    def queue_calls(self, answer: Message) -> None: ...

    def evidence(self) -> Evidence: ...

    def send_back(self, answer: Message, reason: str) -> None: ...

    def reply(self, answer: Message, checked: CheckedReply) -> None: ...


def step(job: Job) -> None:
    """Does one thing, so that a job can be stopped, or a turn resumed after a crash, between any two."""
    if reason := job.reason_to_stop():
        job.stop(reason)
    elif call := job.next_call():
        job.run_call(call)
    elif (answer := job.ask_model()) is None:
        return
    elif answer.calls:
        job.queue_calls(answer)
    elif (checked := check_reply(answer.text, job.evidence())).verdict == "send back":
        job.send_back(answer, checked.text)
    else:
        job.reply(answer, checked)
