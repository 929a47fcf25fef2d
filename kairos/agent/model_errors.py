"""What a turn does when its model call fails."""

from collections.abc import Callable

from kairos.agent.fallback import Fallback
from kairos.agent.replies import Replies
from kairos.agent.store import Store
from kairos.agent.turns import Turn
from kairos.backoff import Backoff, doubling
from kairos.llm.providers import ACCOUNT_FAULTS, Fault, ModelError, ModelTimeout

SETTINGS_PENDING = "刚保存的设置还没生效，等手头的活告一段落就换上，过一会儿再试。"
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 60.0
_OUTAGE = "agent.outage"
_REFUSED = "agent.refused_turn"


class ModelErrors:
    def __init__(
        self, store: Store, replies: Replies, fallback: Fallback, settings_pending: Callable[[], bool]
    ) -> None:
        self._db, self._transcript, self._memory = store.db, store.transcript, store.memory
        self._replies, self._fallback = replies, fallback
        self.settings_pending = settings_pending
        self.backoff = Backoff(doubling(FIRST_PAUSE, LONGEST_PAUSE))

    def clear(self) -> None:
        self.backoff.reset()
        if self._db.get(_OUTAGE):
            self._db.set(_OUTAGE, None)

    def handle(self, turn: Turn, error: ModelError) -> None:
        if error.fault is Fault.OUTAGE:
            self._back_off(turn, error)
        elif error.fault is Fault.TOO_LONG:
            self._shrink(turn, error)
        elif error.fault is Fault.MODERATION:
            self._quarantine(turn, error)
        elif error.fault not in ACCOUNT_FAULTS:
            self._replies.fail(turn, str(error))
        elif not self._fallback.in_outage(turn, str(error)):
            advice = f"{error}弄好后把刚才的话再发一遍。"
            self._replies.fail(turn, SETTINGS_PENDING if self.settings_pending() else advice)

    def _back_off(self, turn: Turn, error: ModelError) -> None:
        self.backoff.fail()
        # A fault that two quick tries get past is not worth a message, but a timeout was not quick.
        if self.backoff.failures < 3 and not isinstance(error, ModelTimeout):
            return
        if self._fallback.in_outage(turn, str(error)):
            self.clear()
        else:
            self._replies.say(turn, f"{error}你的消息我留着，恢复后就回答。", key=f"outage:{turn.id}")
            self._db.set(_OUTAGE, turn.id)

    def is_in_outage(self, turn: Turn) -> bool:
        return bool(self._db.get(_OUTAGE) == turn.id)

    def _shrink(self, turn: Turn, error: ModelError) -> None:
        """The dropped turns stay searchable through `recall`."""
        window = self._transcript.window()
        if starts := window.turn_starts():
            self._transcript.cut(window, starts[len(starts) // 2], window.summary)
        elif not self._transcript.shorten(turn.id, lambda _: "[太长，已截短]"):
            self.drop_turn(turn, f"{error}请分成几段再发。")

    def _quarantine(self, turn: Turn, error: ModelError) -> None:
        """Refused text fails every request that resends it. A second refusal drops the earlier turns."""
        window = self._transcript.window()
        starts = window.turn_starts()
        if self._db.get(_REFUSED) == turn.id - 1 and (starts or window.summary):
            self._transcript.cut(window, starts[-1] if starts else 0, "")
            return
        with self._db.write():
            self._db.set(_REFUSED, turn.id)
            self.drop_turn(turn, f"{error}这一轮我不再带进后面的对话，可以换个说法。")
            self._memory.passages.withhold(turn.id)

    def drop_turn(self, turn: Turn, text: str) -> None:
        with self._db.write():
            self._replies.fail(turn, text, extract=False)
            self._transcript.hide(turn.id)
