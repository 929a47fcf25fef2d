"""Settings that are saved while the daemon has long steps in hand."""

import threading
import time
from contextlib import closing

from kairos.archive.filing.pool import Filing
from kairos.cli import daemon as daemons
from kairos.upkeep.setup import SAVED_AT
from tests.waiting import until


def test_a_saved_model_is_said_to_be_pending_and_waits_only_for_the_reading_in_hand(assistant, monkeypatch):
    begun, may_end, readings = threading.Event(), threading.Event(), []

    def endless_backlog(self):
        readings.append(self)
        begun.set()
        may_end.wait(60)
        return 0 if self is readings[0] else None

    monkeypatch.setattr(Filing, "read_next", endless_backlog)
    monkeypatch.setattr(daemons, "_WAIT_FOR_QUIET", 0.0)
    monkeypatch.setattr(daemons, "_SHORT_STEP", 0.0)
    assistant.configure(model=None)
    with closing(daemons.Daemon(assistant.home)) as daemon:
        daemon.start()
        assert begun.wait(30) and "加个模型" in assistant.ask("给我编个故事")
        assistant.configure()
        daemon.app.db.set(SAVED_AT, time.time())
        for words in ("讲个笑话", "帮助", "运行一下测试", "/plan 写周报"):
            answer = assistant.ask(words)
            assert "还没生效" in answer and "kairos init" not in answer
        until(lambda: daemon.app.archive._reading.is_held)
        may_end.set()
        until(lambda: daemon.app.conversation.has_model and not daemon.app.setup.is_pending)
        assert readings.count(readings[0]) == 1
        assert assistant.ask("在吗") == "好的。"
