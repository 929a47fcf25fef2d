"""A scheduled task: the agent with memory and read-only tools, apart from the conversation."""

import time
import uuid
from datetime import tzinfo

from kairos.agent import claims
from kairos.agent.actions import result_of
from kairos.agent.guards import MOST_CALLS, MOST_REPEATS
from kairos.agent.hearing import clock
from kairos.errors import Refusal
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.messages import Message, ToolCall
from kairos.tools.registry import Call, Toolbox


class Errands:
    def __init__(self, model: Model, toolbox: Toolbox, zone: tzinfo) -> None:
        self._model = model
        self._toolbox = toolbox.read_only()
        self._zone = zone

    def run(self, task: str) -> str:
        """The text for the owner. It changes nothing, so after a crash it can simply run again."""
        specs = [tool.spec for tool in self._toolbox.tools()]
        history = [Message("user", f"{task}\n[{clock(time.time(), self._zone)}]")]
        made: list[tuple[str, object]] = []
        while (answer := self._model.chat(prompt("kairos.agent", "errand"), history, specs)).calls:
            history.append(answer)
            for call in answer.calls:
                made.append((call.name, call.arguments))
                if len(made) > MOST_CALLS or made[-MOST_REPEATS:] == [made[-1]] * MOST_REPEATS:
                    raise Refusal("模型反复调用工具却没有结果，我把它停下了。")
                history.append(Message("tool", self._perform(call, task), call_id=call.id))
        false_claims = claims.unbacked(answer.text, (), list, task)
        return f"{answer.text}\n（定时任务只能查看，没有改动任何东西）" if false_claims else answer.text

    def _perform(self, request: ToolCall, task: str) -> str:
        call = Call(f"errand:{uuid.uuid4()}", words=task, all_words=task, tainted=True)
        try:
            if self._toolbox.approval(request.name, request.arguments, call):
                raise Refusal("这需要主人同意，定时任务里做不了。")
            return result_of(self._toolbox.run(request.name, request.arguments, call))[0]
        except Refusal as refusal:
            return f"没有做成：{refusal}"
