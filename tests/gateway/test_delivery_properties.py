"""Whatever one message's sends return, the others get through and the owner hears of what did not."""

import time
from datetime import UTC
from itertools import cycle

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st
from sqlalchemy import delete

from kairos.gateway import delivery
from kairos.gateway.alarms import Alarms
from kairos.gateway.channel import Limits, Link, Outcome, Sent
from kairos.gateway.send_log import SendLog, sends
from kairos.owner import Kind, Outbox, Route
from kairos.owner.outbox import State, outbox

BAD = "禁"
FAILURES = [Outcome.REFUSED, Outcome.REJECTED, Outcome.OFFLINE, Outcome.UNANSWERED, RuntimeError]
KINDS = [Kind.REPLY, Kind.REMINDER, Kind.RECEIPT, Kind.NOTICE, Kind.ASIDE]
MESSAGES = st.tuples(st.sampled_from(KINDS), st.sampled_from([5, 5, 450, 3000, "file"]))


class PickyChannel:
    limits = Limits(characters=300, sends=10, repeats_show_once=True)

    def __init__(self, outcomes):
        self.outcomes, self.shown, self.refusals = cycle(outcomes), [], 0

    def link(self):
        return Link("online")

    def send_text(self, text, client_id):
        outcome = next(self.outcomes) if BAD in text else Outcome.CONFIRMED
        self.refusals = self.refusals + 1 if outcome is Outcome.REFUSED else 0
        if outcome is RuntimeError:
            raise RuntimeError
        if outcome is Outcome.CONFIRMED:
            self.shown.append(text)
        return Sent(outcome)

    def send_file(self, path, client_id):
        return self.send_text(path.read_text("utf-8")[:300], client_id)


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(delivery, "PAUSES", (0.0,))


@settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], phases=[Phase.explicit, Phase.generate]
)
@given(
    specs=st.lists(MESSAGES, min_size=2, max_size=7),
    bad=st.integers(0, 6),
    outcomes=st.lists(st.sampled_from([*FAILURES, Outcome.UNCONFIRMED]), min_size=1, max_size=3),
)
@example(specs=[(Kind.ASIDE, 5), (Kind.REPLY, 5)], bad=0, outcomes=[Outcome.REFUSED])
@example(specs=[(Kind.ASIDE, 5), (Kind.REPLY, 5)], bad=0, outcomes=[Outcome.UNANSWERED])
@example(specs=[(Kind.REPLY, 5), (Kind.REPLY, 3000)], bad=1, outcomes=[Outcome.REFUSED])
@example(specs=[(Kind.REPLY, 5), (Kind.ASIDE, 450)], bad=0, outcomes=[Outcome.REJECTED])
@example(specs=[(Kind.ASIDE, 5), (Kind.REPLY, 5)], bad=0, outcomes=[Outcome.UNCONFIRMED])
@example(specs=[(Kind.ASIDE, 5), (Kind.REPLY, 450)], bad=0, outcomes=[Outcome.REFUSED])
def test_one_bad_message_costs_no_other_and_is_owned_up_to(db, home, specs, bad, outcomes):
    with db.write() as connection:
        connection.execute(delete(outbox))
        connection.execute(delete(sends))
    box, log, channel, bad = Outbox(db), SendLog(db), PickyChannel(outcomes), bad % len(specs)
    parts = (channel, db, box, log, Alarms(db, box, None), lambda: False, UTC, home.spool / "out")
    carrier = delivery.Delivery(Route.WECHAT, lambda: tuple(Route), *parts)
    for number, (kind, size) in enumerate(specs):
        letter, file = BAD if number == bad else "字", None
        if size == "file":
            (file := home.workspace / f"{number}.txt").write_text(letter, "utf-8")
        text = f"{number}.txt" if file else letter * size
        box.send(text, kind=Kind.REPLY if file else kind, file=file, key=str(number))

    for turn in range(6):
        log.reopen(Route.WECHAT, time.time())
        channel.refusals = 0
        box.send(f"回答 {turn}", kind=Kind.REPLY)
        assert any(carrier.step() is None for _ in range(300)), "it never comes to rest"
        assert channel.refusals <= 2, "a block was probed"

    states = {each.key: each.state for each in box.messages(*State)}
    own = states.pop(str(bad))
    others = {states[str(number)] for number in range(len(specs)) if number != bad}
    may_have_arrived = set(outcomes) & {Outcome.UNANSWERED, Outcome.UNCONFIRMED, RuntimeError}
    assert others <= ({State.CONFIRMED, State.UNCONFIRMED} if may_have_arrived else {State.CONFIRMED})
    phone = "\n".join(channel.shown)
    if own is State.SET_ASIDE:
        assert "没有发出去" in phone
    else:
        assert own is State.UNCONFIRMED and "/resend" in phone and "回答 5" in phone
