import time
from contextlib import closing

import pytest

from kairos.app import App
from kairos.memory import Part
from tests.daemon import configure


@pytest.fixture
def app(home):
    """A home with three filed notes and a rule, and no worker running."""
    configure(home)
    with closing(App(home)) as app:
        for number in (1, 2, 3):
            note = f"第 {number} 张便条".encode()
            app.archive.intake.take_file(
                note, f"便条{number}.txt", key=str(number), route=None, received_at=time.time()
            )
        app.archive.edit.move([1, 2, 3], "票据账单")
        app.memory.edit.remember("叫我小林", key="name", part=Part.CORE)
        yield app
