import pytest

from kairos import workers
from kairos.backoff import Backoff, doubling, pause_after
from kairos.workers import Worker
from tests.waiting import until

DAY = 24 * 3600


def test_a_daily_job_that_fails_once_is_tried_again_soon_and_then_daily(monkeypatch):
    monkeypatch.setattr(workers, "PAUSE_AFTER_FAILURE", 0.05)
    tries = []

    def job():
        tries.append(1)
        if len(tries) == 1:
            raise OSError("busy")

    worker = Worker.every(DAY, "daily", job)
    with pytest.raises(OSError, match="busy"):
        worker.step()
    until(lambda: worker.step() > DAY - 60)
    worker.step()
    assert len(tries) == 2


def test_pauses_double_up_to_the_longest_and_start_over_after_a_success():
    backoff = Backoff(doubling(1, 5))
    assert [backoff.fail() for _ in range(5)] == [1, 2, 4, 5, 5]
    assert 0 < backoff.remaining() <= 5
    backoff.reset()
    assert (backoff.remaining(), backoff.fail()) == (0, 1)
    assert [pause_after(n, (3, 9)) for n in (0, 1, 2, 1000)] == [0, 3, 9, 9]
