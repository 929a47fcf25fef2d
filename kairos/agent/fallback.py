"""Has code carry out a plain request when the model is down, or only says that it will."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from kairos.agent.replies import Replies
from kairos.agent.store import Store
from kairos.agent.transcript import TranscriptRow
from kairos.agent.turns import Turn
from kairos.agent.unmet_requests import LONGEST_ASSENT
from kairos.errors import Refusal
from kairos.llm.messages import Message
from kairos.owner import Receipt
from kairos.owner.receipts import archive_items, text_of
from kairos.tools.executor import Executor
from kairos.tools.outputs import shown
from kairos.tools.registry import Call, Toolbox

DONE_BY_CODE = "模型没有动手，我直接办了："


@dataclass
class Fallback:
    """The gateway stores what code understood of each message with its words."""

    _store: Store
    _replies: Replies
    _toolbox: Toolbox
    _executor: Executor

    def in_outage(self, turn: Turn, cause: str) -> bool:
        """Returns whether that ended the turn. Words that were acted on never reach the model."""
        for entry in self._waiting_words(turn):
            self._carry_out(turn, entry, partial(self._finish_in_outage, turn, entry, cause))
        return self._store.turns.open() is None

    def instead_of_model(self, turn: Turn, reply: str) -> bool:
        """For a model that only said yes, twice. Returns whether that ended the turn.

        A long reply holds an answer, which must not be lost, and later words may take the request back.
        """
        words = self._waiting_words(turn)
        if len(words) != 1 or len(reply) > LONGEST_ASSENT or self._store.pending.words():
            return False
        can_be_undone = bool(words[0].understood and words[0].understood["can_be_undone"])
        return can_be_undone and self._carry_out(turn, words[0], partial(self._finish_for_model, turn))

    def _carry_out(self, turn: Turn, words: TranscriptRow, finish: Callable[[list[Receipt]], object]) -> bool:
        """What code only half understood, or cannot do, is left to the model."""
        if not (words.understood and words.understood["requests"]):
            return False
        requests = list(map(self._toolbox.restored, words.understood["requests"]))
        call = Call(words.understood["key"], turn.route, by_owner=True)
        try:
            self._executor.run(requests, call, lambda results: finish(shown(results)))
        except Refusal:
            return False
        return True

    def _waiting_words(self, turn: Turn) -> list[TranscriptRow]:
        """None once the model has tried a change or has a plan: what is left to do is then its to say."""
        if turn.plan or any(each.change or each.state != "done" for each in self._store.calls.of(turn.id)):
            return []
        return self._words(turn)

    def _words(self, turn: Turn) -> list[TranscriptRow]:
        entries = self._store.transcript.window().entries
        return [each for each in entries if each.turn == turn.id and each.source == "owner"]

    def _finish_in_outage(
        self, turn: Turn, words: TranscriptRow, cause: str, receipts: Sequence[Receipt]
    ) -> None:
        text = f"{text_of(receipts)}\n（{cause}这件事是我直接办的。）"
        self._replies.say(turn, text, about=archive_items(receipts))
        self._store.transcript.hide_entry(words.id)
        if not self._words(turn):
            self._replies.end(turn, "done", extract=False)

    def _finish_for_model(self, turn: Turn, receipts: Sequence[Receipt]) -> None:
        self._store.turns.mark_warned(turn)
        self._replies.say(turn, f"{DONE_BY_CODE}\n{text_of(receipts)}", about=archive_items(receipts))
        done = "\n".join(each.headline for each in receipts)
        self._store.transcript.add(
            turn.id, "note", Message("assistant", f"（没有调用工具，系统代办了：{done}）")
        )
        self._replies.end(turn, "done", extract=False)
