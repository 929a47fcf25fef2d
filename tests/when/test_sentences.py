from contextlib import suppress
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.agenda.sentences.deadlines import split_deadline
from kairos.agenda.sentences.reminders import read_change, read_sentence
from kairos.errors import Refusal
from kairos.when.future import read
from tests.when.test_future import MOMENTS, NOW, ZONE

WORDS = (
    "每天 每周五 每小时 工作日 明天 下周 1月10号 月底 春节 8点 晚上 11点 到 从 起 为止 连续 共 3次 7天 0天 "
    "半小时 提前 前一天 当天 除了 周末 除外 提醒我 叫我 催到我交了为止 直到我交了 吃药 的 ， （ ） 999999年"
)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*WORDS.split(), " "]), max_size=7).map("".join), MOMENTS)
def test_any_sentence_gives_a_coming_time_a_question_or_nothing(text, now):
    readers = [
        lambda: read_sentence(text, now).time,
        lambda: read_change(text, read("每晚10点", now), now).time,
        lambda: read_change(text, read("明天下午3点", now), now).time,
        lambda: split_deadline(text, now)[1],
    ]
    for reader in readers:
        with suppress(Refusal):
            if time := reader():
                assert time.at > now if time.timed else time.at.date() >= now.date()


def every_time(time):
    found = [time.at.timestamp()]
    while following := time.repeat.after(found[-1], ZONE):
        found.append(following)
        assert len(found) < 100
    return [datetime.fromtimestamp(each, ZONE) for each in found]


@settings(max_examples=150)
@given(
    MOMENTS,
    st.integers(3, 20),
    st.sampled_from(["共{}次", "连续{}天"]),
    st.sampled_from(["", "周末除外", "除了周六和周日"]),
    st.permutations(range(3)),
)
def test_conditions_hold_in_any_order(now, count, ending, exception, order):
    clauses = ["每天晚上9点提醒我泡脚", ending.format(count), exception]
    parsed = read_sentence("，".join(filter(None, (clauses[each] for each in order))), now)
    evenings = [now.replace(hour=21, minute=0, second=0, microsecond=0) + timedelta(day) for day in range(40)]
    allowed = [each for each in evenings if each > now and not (exception and each.weekday() > 4)]
    within = [each for each in allowed if (each - allowed[0]).days < count]
    assert (every_time(parsed.time), parsed.subject) == (
        allowed[:count] if "次" in ending else within,
        "泡脚",
    )


@given(
    MOMENTS,
    st.integers(1, 600),
    st.sampled_from(["{0}开会，{1}提醒我", "{1}提醒我{0}开会", "{0}开会，记得{1}叫我一下"]),
)
def test_a_lead_is_counted_back_from_the_event(now, minutes, form):
    parsed = read_sentence(form.format("后天下午3点", f"提前{minutes}分钟"), now)
    assert parsed.event.at == read("后天下午3点", now).at == parsed.time.at + timedelta(minutes=minutes)
    assert parsed.subject == "开会"


@pytest.mark.parametrize("piece", [" ", "每", "周一、", "提前", "1", "除了周末"])
def test_a_text_past_the_limit_is_refused_before_it_is_read(piece):
    for reader in (read_sentence, split_deadline, lambda text, now: read_change(text, None, now)):
        with pytest.raises(Refusal, match="上限 1000"):
            reader(piece * 100_000, NOW)
