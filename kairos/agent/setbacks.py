"""What a turn does when its model call fails."""

import time

from kairos.agent.transcript import Transcript
from kairos.agent.turns import Turn
from kairos.agent.voice import Voice
from kairos.db import Database
from kairos.llm.providers import Fault, ModelError
from kairos.memory import Memory

LONGEST_PAUSE = 60.0
_OUTAGE = "agent.outage"
_REFUSED = "agent.refused_turn"


class Setbacks:
    def __init__(self, db: Database, memory: Memory, transcript: Transcript, voice: Voice) -> None:
        self._db = db
        self._memory = memory
        self._transcript = transcript
        self._voice = voice
        self._outages = 0
        self._retry_at = 0.0

    def pause(self) -> float:
        """Seconds until the model is worth another try."""
        return max(0.0, self._retry_at - time.monotonic())

    def clear(self) -> None:
        self._outages, self._retry_at = 0, 0.0
        if self._db.get(_OUTAGE):
            self._db.set(_OUTAGE, None)

    def meet(self, turn: Turn, error: ModelError) -> None:
        if error.fault is Fault.OUTAGE:
            self._back_off(turn)
        elif error.fault is Fault.TOO_LONG:
            self._shrink(turn, error)
        elif error.fault is Fault.MODERATION:
            self._quarantine(turn, error)
        else:
            again = "弄好后把刚才的话再发一遍。" if error.fault in (Fault.KEY, Fault.BALANCE) else ""
            self._voice.fail(turn, f"{error}{again}")

    def _back_off(self, turn: Turn) -> None:
        self._retry_at = time.monotonic() + min(LONGEST_PAUSE, 0.5 * 2 ** min(self._outages, 10))
        self._outages += 1
        if self._outages >= 3:  # a blip that two quick tries get past is not worth a message
            self._voice.say(
                turn, "模型服务暂时连不上。你的消息我留着，恢复后就回答。", key=f"outage:{turn.id}"
            )
            self._db.set(_OUTAGE, turn.id)

    def is_waiting_out(self, turn: Turn) -> bool:
        return bool(self._db.get(_OUTAGE) == turn.id)

    def _shrink(self, turn: Turn, error: ModelError) -> None:
        """The dropped turns stay searchable through `recall`."""
        window = self._transcript.window()
        if starts := window.turn_starts():
            self._transcript.cut(window, starts[len(starts) // 2], window.summary)
        elif not self._transcript.shorten(turn.id, lambda _: "[太长，已截短]"):
            self.leave_out(turn, f"{error}请分成几段再发。")

    def _quarantine(self, turn: Turn, error: ModelError) -> None:
        """Refused text fails every request that resends it. After two refusals in a row, suspect the past."""
        window = self._transcript.window()
        starts = window.turn_starts()
        if self._db.get(_REFUSED) == turn.id - 1 and (starts or window.summary):
            self._transcript.cut(window, starts[-1] if starts else 0, "")
            return
        with self._db.write():
            self._db.set(_REFUSED, turn.id)
            self.leave_out(turn, f"{error}这一轮我不再带进后面的对话，可以换个说法。")
            self._memory.withhold(turn.id)

    def leave_out(self, turn: Turn, text: str) -> None:
        with self._db.write():
            self._voice.fail(turn, text, mine=False)
            self._transcript.hide(turn.id)
