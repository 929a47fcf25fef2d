"""A relative day keeps its date wherever the owner's words are stored."""

import time
from datetime import UTC, datetime

import pytest
import time_machine

from kairos.memory import Part
from tests.waiting import until


@pytest.fixture
def clock():
    with time_machine.travel(datetime(2027, 1, 6, 4, tzinfo=UTC)) as clock:
        yield clock


def remembered(assistant):
    return [each.text for part in (Part.CORE, Part.PROFILE) for each in assistant.app.memory.entries(part)]


def test_in_what_is_remembered(clock, assistant):
    reply = assistant.start().ask("/remember 我后天去上海")
    assert "后天（1月8日）去上海" in reply and "相近" not in reply
    assert remembered(assistant) == ["我后天（1月8日）去上海"]


def test_in_what_is_extracted_it_counts_from_when_it_was_said(clock, assistant):
    found = {"kind": "insight", "text": "主人后天去上海", "quote": "我后天去上海"}
    assistant.roles["extraction"] = {"items": [found]}
    assistant.start().ask("我后天去上海")
    clock.shift(3 * 86400)
    assistant.app.memory.catch_up(time.time(), 30)
    assert until(lambda: remembered(assistant)) == ["主人后天（1月8日）去上海"]


def test_in_a_caption_and_a_note(clock, assistant):
    assistant.start().wechat.send_file("停车费 35 元".encode(), "停车.txt")
    assistant.hears("#1")
    assistant.ask("这是明天要报销的停车费")
    assistant.ask("/note 1 下周三交给财务")
    assert assistant.app.archive.get(1).note == "明天（1月7日）要报销的停车费\n下周三（1月13日）交给财务"
