"""Runs one tool call: may it run, must we ask, and what happened."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from loguru import logger

from kairos.agent.actions import Action, Actions
from kairos.agent.hearing import Hearing
from kairos.agent.patience import Halted, Patience
from kairos.agent.transcript import Transcript, Trust
from kairos.agent.turns import Turn
from kairos.agent.voice import Voice
from kairos.db import Database
from kairos.errors import Refusal, explain
from kairos.owner import Questions
from kairos.tools.registry import Call, Output, Tool, Toolbox


@dataclass
class Performer:
    _db: Database
    _toolbox: Toolbox
    _questions: Questions
    _transcript: Transcript
    _actions: Actions
    _hearing: Hearing
    _voice: Voice
    _patience: Patience

    def perform(self, turn: Turn, action: Action, earlier: Sequence[Action]) -> None:
        try:
            tool = self._toolbox.get(action.name)
            if action.state == "started" and tool.replay == "never":
                self._actions.lose(action)
            elif action.state == "new" and (preview := self._unapproved(turn, action, earlier)):
                self._ask(turn, action, preview)
            else:
                self._run(tool, action, self._call(turn, action))
        except Halted:
            self._actions.change(action, state="new")
        except Exception as error:
            if not isinstance(error, Refusal):
                logger.exception("tool {} failed", action.name)
            self._actions.finish(action, "refused", f"没有做成：{explain(error)}")

    def deny(self, turn: Turn, feedback: str) -> None:
        """The owner said no to the call in hand; those queued behind it may rest on it."""
        action = next(each for each in self._actions.of(turn.id) if not each.finished)
        said = f"主人说：{feedback}" if feedback else "不要换个办法再试同一件事。"
        self._actions.finish(action, "denied", f"主人没有同意，没有执行。{said}")
        self._actions.close(turn, "前一个调用没有得到同意")

    def _unapproved(self, turn: Turn, action: Action, earlier: Sequence[Action]) -> str | None:
        """What the owner must agree to first. A yes covers exactly what it was shown."""
        if action.arguments is None:
            raise Refusal("参数不是完整的 JSON 对象，请重新调用。")
        preview = self._toolbox.approval(action.name, action.arguments, self._call(turn, action))
        if any(each.state == "unknown" and each.repeats(action) for each in earlier):
            preview = f"这一步上次被打断，结果未知，要再来一次吗？\n{preview or action.describe(500)}"
        question = self._questions.get(action.question) if action.question else None
        return None if question and question.state == "yes" and question.text == preview else preview

    def _ask(self, turn: Turn, action: Action, preview: str) -> None:
        with self._db.write():
            if self._hearing.words():
                self._actions.close(turn, "主人刚发来新的话，先看了再决定")
            else:
                asked = {"tool": action.name, "arguments": action.arguments}
                self._actions.change(action, question=self._voice.ask(turn, "approval", preview, asked))

    def _run(self, tool: Tool, action: Action, call: Call) -> None:
        def run() -> Output:
            return self._toolbox.run(action.name, action.arguments or {}, call)

        if tool.replay == "atomic":
            with self._db.write():
                self._actions.change(action, started_at=time.time())
                self._actions.finish(action, "done", run(), tool.changes)
        else:
            self._actions.change(action, state="started", started_at=time.time())
            output = self._patience.wait_for(run, stopped=call.stopped, to_the_end=tool.changes is not None)
            self._actions.finish(action, "done", output, tool.changes)

    def _call(self, turn: Turn, action: Action) -> Call:
        window = self._transcript.window()
        return Call(
            key=f"call:{action.id}",
            route=turn.route,
            words=window.words(turn.id),
            all_words=window.words(),
            tainted=window.trust > Trust.OWN,
            approved=action.question is not None,
        )
