from datetime import timedelta

import pytest
import time_machine

from kairos.errors import Refusal
from kairos.owner.outbox import State
from kairos.owner.receipts import text_of


def test_a_replayed_message_is_queued_once(owner):
    for _ in range(2):
        owner.outbox.send("已存档", key="receipt")
    assert len(owner.outbox.messages(State.WAITING)) == 1


def test_an_expired_question_does_nothing(owner):
    done = []
    owner.questions.on_yes("test", done.append)
    number = owner.questions.ask("test", "删吗？", None, lifetime=60)
    with time_machine.travel(timedelta(seconds=61)), pytest.raises(Refusal, match="过期"):
        text_of(owner.questions.resolve(number, True, key="yes"))
    assert not done


def test_a_replayed_undo_takes_back_no_second_change(owner):
    undone = []
    owner.journal.on_undo("test", undone.append)
    for number in (1, 2):
        owner.journal.record("test", f"第 {number} 件", number)
    assert [owner.journal.take_back("message").text for _ in range(2)] == ["✓ 已撤销：第 2 件"] * 2
    assert undone == [2]


def test_a_change_that_cannot_be_undone_does_not_block_the_ones_before_it(owner):
    def refuse(_):
        raise Refusal("文件变了。")

    owner.journal.on_undo("fine", lambda _: None)
    owner.journal.on_undo("stuck", refuse)
    owner.journal.record("fine", "早的", None)
    owner.journal.record("stuck", "晚的", None)
    with pytest.raises(Refusal, match="文件变了"):
        owner.journal.take_back("first")
    assert owner.journal.take_back("second").text == "✓ 已撤销：早的"
