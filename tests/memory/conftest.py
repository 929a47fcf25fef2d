import time
from itertools import count

import pytest

from kairos.config import Settings
from kairos.llm.client import Models
from kairos.memory import Memory


@pytest.fixture
def build(home, db, owner):
    def build(**sections):
        settings = Settings(timezone="Asia/Shanghai", **sections)
        return Memory(home, settings, db, owner, Models(settings, db))

    return build


@pytest.fixture
def memory(build):
    return build()


@pytest.fixture
def key():
    numbers = count()
    return lambda: f"key:{next(numbers)}"


@pytest.fixture
def say(memory):
    turns = count(1)

    def say(words, reply="好的。", *, at=None, mine=True, foreign=False):
        turn = next(turns)
        memory.record("owner", words, at or time.time(), turn=turn)
        memory.record("kairos", reply, at or time.time(), turn=turn, foreign=foreign)
        memory.finish_turn(turn, extract=mine)
        return turn

    return say


@pytest.fixture
def write(home):
    def write(file, content):
        path = home.memory / file
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def stored(home):
    """Everything in the memory folder, as one text."""
    return lambda: "".join(
        path.read_text("utf-8") for path in sorted(home.memory.rglob("*")) if path.is_file()
    )


def recalled(memory, query, limit):
    return [passage.text for passage in memory.recall.search(query, limit)]
