from datetime import datetime

import pytest
import time_machine


@pytest.fixture
def clock():
    """A Thursday."""
    with time_machine.travel(datetime.fromisoformat("2026-12-31T10:00+08:00")) as clock:
        yield clock


@pytest.fixture
def chat(clock, assistant):
    """WeChat with no model."""
    assistant.wechat.cap = 1000
    return assistant.start(model=None)
