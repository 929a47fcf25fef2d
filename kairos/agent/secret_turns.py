"""A secret memo that a model read or wrote for one request leaves the conversation when that turn ends."""

from dataclasses import dataclass

from kairos.agent.transcript import Transcript
from kairos.db import Database
from kairos.llm.messages import Message
from kairos.memory import Memory
from kairos.privacy.secrets import holds_secret

_MARKED = "agent.secret_turns"
_TAKEN_OUT = "（已经答复。这一轮用到了保密便签，原文略；再要用就重新查。）"


@dataclass
class SecretTurns:
    _db: Database
    _transcript: Transcript
    _memory: Memory

    def mark(self, turn: int) -> None:
        with self._db.write():
            self._db.set(_MARKED, sorted({*self._db.get(_MARKED, []), turn}))
            self._memory.withhold(turn)

    def clear_away(self, turn: int) -> None:
        """Later prompts, summaries, extraction, recall and embeddings see nothing of what the model saw."""
        if turn not in (marked := self._db.get(_MARKED, [])):
            return
        with self._db.write():
            for entry in self._transcript.whole(turn):
                if entry.source not in ("owner", "note") or holds_secret(entry.message.content):
                    self._transcript.hide_entry(entry.id)
            self._transcript.add(turn, "note", Message("assistant", _TAKEN_OUT))
            self._memory.withhold(turn)
            self._db.set(_MARKED, [each for each in marked if each != turn])
