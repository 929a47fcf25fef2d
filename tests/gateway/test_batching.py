from dataclasses import replace
from datetime import UTC

from hypothesis import given
from hypothesis import strategies as st

from kairos.gateway.batching import Batcher
from kairos.gateway.splitting import length, next_piece
from kairos.owner import Kind, Route
from kairos.owner.outbox import OutboundMessage, State
from kairos.tools.arguments import leading_numbers
from kairos.tools.slash import parse

texts = st.lists(st.sampled_from([*"ab 。\n字😀", "\n```\n", "```py\n", "长句" * 30]), max_size=60).map(
    "".join
)


def message(number, text, kind=Kind.RECEIPT, state=State.WAITING, question=None):
    return OutboundMessage(number, Route.WECHAT, kind, text, None, (number,), question, state, 0, False, 0.0)


def packing(sends_left=10, characters=4000):
    return Batcher(characters, sends_left, frugal=True, now=0.0, zone=UTC)


@given(texts, st.integers(20, 200))
def test_pieces_fit_and_lose_nothing(text, room):
    start, pieces = 0, []
    while start < len(text):
        piece, end = next_piece(text, start, room)
        assert length(piece) <= room and end > start
        assert text[start:end].strip("\n") in piece
        start = end
        pieces.append(piece)
    assert length(text) > room or pieces in ([], [text])


def test_a_code_block_is_fenced_in_each_piece():
    text = "看这里\n```\n" + "if a < b: pass\n" * 10 + "```\n完"
    first, end = next_piece(text, 0, 120)
    assert first.endswith("pass\n```") and next_piece(text, end, 120)[0].startswith("```\nif a")


@given(
    st.lists(
        st.tuples(texts, st.sampled_from(Kind), st.sampled_from([State.WAITING, State.HELD])), max_size=8
    )
)
def test_every_message_goes_once_within_the_limit_and_held_ones_in_order(specs):
    waiting = {n: message(n, text + "字", kind, state) for n, (text, kind, state) in enumerate(specs)}
    held = [n for n, each in waiting.items() if each.state is State.HELD and each.kind is not Kind.ASIDE]
    gone = []
    while waiting and (batch := packing(characters=120).pack(list(waiting.values()))):
        assert length(batch.text) <= 120
        for part in batch.parts:
            if part.up_to:
                waiting[part.message] = replace(
                    waiting[part.message], position=part.up_to, state=State.WAITING
                )
            else:
                gone.append(waiting.pop(part.message).id)
    assert all(each.kind is Kind.ASIDE for each in waiting.values())
    assert gone[: len(held)] == held


def test_a_reply_goes_before_waiting_receipts_and_they_ride_along():
    batch = packing().pack(
        [message(1, "已存档 #1"), message(2, "已存档 #2"), message(3, "三点。", Kind.REPLY)]
    )
    assert batch.text == "三点。\n\n已存档 #1\n已存档 #2"


def test_one_word_answers_a_send_only_if_it_holds_one_question():
    offers = [message(1, "甲", question=7), message(2, "乙", question=8)]
    assert packing().pack(offers[:1]).question == 7
    assert packing().pack(offers).question is None
    assert packing().pack([*offers, message(3, "运行 ls？", Kind.REPLY, question=9)]).question == 9


def test_progress_gives_way_when_sends_are_scarce_or_news_is_newer():
    progress = message(1, "（1/5）", Kind.PROGRESS)
    assert not packing(9).is_pointless(progress, [progress])
    assert packing(5).is_pointless(progress, [progress])
    assert packing(9).is_pointless(progress, [progress, message(2, "做完了", Kind.REPLY)])


@given(st.text(st.sampled_from("/／ 　#＃,，、09９²号move移\n\x00"), max_size=30))
def test_any_command_line_parses_or_is_no_command(text):
    if typed := parse(text):
        numbers, rest = leading_numbers(typed[1])
        assert typed[0] and rest in text and all(0 <= number < 2**63 for number in numbers)


def test_receipts_that_share_a_send_come_in_the_order_of_their_numbers():
    filed = [replace(message(n, f"已存档 #{item}"), about=(item,)) for n, item in enumerate((9, 7, 8))]
    assert packing().pack(filed).text == "已存档 #7\n已存档 #8\n已存档 #9"
