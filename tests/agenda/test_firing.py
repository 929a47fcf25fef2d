import random
import re
from collections import deque
from datetime import date, datetime, time, timedelta

import holidays
import pytest

from kairos.errors import Refusal
from kairos.llm.providers import Fault, ModelError
from tests.calling import remind

YEAR = [date(2027, 1, 7) + timedelta(each) for each in range(358)]
CHINA = holidays.country_holidays("CN", years=2027)
# Each schedule beside a plain statement of its days and its time. In New York one 01:30 comes twice
# and one 02:30 never, both on a Sunday.
SCHEDULES = {
    "每天凌晨1点半": (lambda day: True, "01:30"),
    "每周日凌晨2点半": (lambda day: day.weekday() == 6, "02:30"),
    "30 1 * * 0": (lambda day: day.weekday() == 6, "01:30"),
    "30 2 * * 7": (lambda day: day.weekday() == 6, "02:30"),
    "每个工作日9点": (CHINA.is_working_day, "09:00"),
    "每月31号9点": (lambda day: (day + timedelta(1)).day == 1, "09:00"),
    "每月底晚上11点": (lambda day: (day + timedelta(1)).day == 1, "23:00"),
    "每10天早上7点": (lambda day: (day - YEAR[0]).days % 10 == 0, "07:00"),
    "每年农历八月十五": (lambda day: day == date(2027, 9, 15), "09:00"),
    "除夕晚上8点": (lambda day: day == date(2027, 2, 5), "20:00"),
}


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "America/New_York"])
def test_a_year_of_restarts_sleeps_and_clock_changes_fires_each_occurrence_once(desk, zone):
    chance = random.Random(zone)
    desk.start(zone, run_task=lambda task, key: task)
    desk.go("2027-01-06 12:00")
    now = datetime.now().timestamp()
    owed = []
    for when, (holds, clock) in SCHEDULES.items():
        remind(desk.tools, "事", when, "task" if "10天" in when else "remind")
        days = filter(holds, YEAR)
        owed.append(
            deque(datetime.combine(day, time.fromisoformat(clock), desk.zone).timestamp() for day in days)
        )
    remind(desk.tools, "事", "每100小时")
    owed.append(deque(now + 360_000 * count for count in range(1, 100)))
    end = datetime(2027, 12, 27, tzinfo=desk.zone).timestamp()
    lateness = []
    while now < end:
        following = min(times[0] for times in owed if times)
        sleep, slip = chance.uniform(600, 3 * 86400), chance.uniform(1, 7200)
        (now,) = chance.choices([following, following - 1, now + sleep, now - slip], [80, 8, 4, 8])
        desk.clock.move_to(now)
        if chance.random() < 0.05:
            desk.start(zone, run_task=lambda task, key: task)
        desk.work()
        expected = []
        for number, times in enumerate(owed, 1):
            if times and times[0] <= now:
                expected.append((number, now - times[0] > 120))
            while times and times[0] <= now:
                times.popleft()
        sent = sorted((int(re.search(r"#(\d+)", text)[1]), "迟到" in text) for text in desk.sent())
        assert sent == expected, datetime.fromtimestamp(now, desk.zone)
        lateness += [late for _, late in sent]
    assert lateness.count(False) > 600 and lateness.count(True) > 30


@pytest.mark.parametrize("when", ["每天凌晨1点半", "30 1 * * *"])
def test_an_hour_that_comes_twice_fires_once(desk, when):
    desk.start("America/New_York")
    desk.go("2027-11-07 00:00")
    remind(desk.tools, "事", when)
    assert len(desk.at("2027-11-07 01:30")) == 1
    assert desk.at("2027-11-07 03:00") == []


def test_a_repeat_survives_a_clock_that_was_years_ahead_for_a_moment(desk):
    desk.type("/remind 每天9点 吃药")
    assert len(desk.at("2031-01-01 12:00")) == 1
    assert desk.at("2027-01-06 12:05") == []
    assert desk.at("2027-01-07 09:00") == desk.at("2027-01-08 09:00") == ["⏰ 提醒 #1：吃药"]


@pytest.mark.parametrize("wrong", ["2028-01-06 12:00", "2027-01-20 12:00"])
@pytest.mark.parametrize("was_running", [True, False])
def test_a_clock_that_was_ahead_spends_no_reminder(desk, wrong, was_running):
    desk.start(run_task=lambda task, key: "写好了")
    for sentence in ("下周三9点 体检", "每天8点 吃药，共2次", "周五9点 交表，催到我交了为止"):
        desk.type(f"/remind {sentence}")
    remind(desk.tools, "总结", "周六9点", "task")
    before = desk.type("/reminders")
    if was_running:
        desk.work()
    rang = desk.at(wrong)
    assert len(rang) == (0 if was_running and wrong.startswith("2028") else 4)
    assert desk.at("2027-01-06 12:00:23") == []
    assert desk.type("/reminders") == before
    assert "⏰ 提醒 #1：体检" in desk.at("2027-01-13 09:00")


def test_a_clock_that_was_behind_repeats_nothing(desk):
    desk.type("/remind 13:00 取件")
    desk.type("/remind 每天13:00 吃药")
    assert len(desk.at("2027-01-06 13:00")) == 2
    assert desk.at("2026-01-06 13:01") == desk.at("2027-01-06 13:02") == []


def test_a_jump_that_lasts_is_believed(desk, monkeypatch):
    desk.type("/remind 下周三9点 体检")
    desk.work()
    assert desk.at("2028-01-06 12:00") == []
    monkeypatch.setattr("kairos.agenda.clock_jumps.WAIT_AFTER_JUMP", 0)
    assert "迟到了" in desk.at("2028-01-06 12:01")[0]


def test_repeats_follow_a_corrected_time_zone(desk):
    desk.start("UTC")
    desk.type("/remind 每天20点 吃药")
    desk.start("Asia/Shanghai")
    assert desk.at("2027-01-06 20:00") == ["⏰ 提醒 #1：吃药"]


def crash(*_, **__):
    raise KeyboardInterrupt


def test_a_crash_in_mid_firing_neither_loses_nor_doubles_it(desk):
    desk.type("/remind 13:00 取件")
    desk.owner.log.note = crash
    with pytest.raises(KeyboardInterrupt):
        desk.at("2027-01-06 13:00")
    desk.start()
    assert desk.at("2027-01-06 13:01") == ["⏰ 提醒 #1：取件"]


def test_a_task_that_a_crash_cut_off_runs_again(desk):
    desk.start(run_task=crash)
    remind(desk.tools, "总结", "13:00", "task")
    with pytest.raises(KeyboardInterrupt):
        desk.at("2027-01-06 13:00")
    desk.start(run_task=lambda task, key: "写好了")
    assert desk.at("2027-01-06 13:01") == ["⏰ 定时任务 #1：总结\n写好了"]


def test_a_task_outlasts_a_short_outage_and_reports_a_long_one(desk):
    def down(task, key):
        raise ModelError(Fault.OUTAGE)

    desk.start(run_task=down)
    remind(desk.tools, "总结", "每天13:00", "task")
    assert desk.at("2027-01-06 13:00") == desk.at("2027-01-06 13:05") == []
    assert "这次没做成" in desk.at("2027-01-06 13:11")[0]
    assert desk.at("2027-01-07 13:00") == []
    desk.start(run_task=lambda task, key: "写好了")
    assert desk.at("2027-01-07 13:01") == ["⏰ 定时任务 #1：总结\n写好了"]


def test_a_task_cancelled_while_it_runs_sends_nothing(desk):
    desk.start(run_task=lambda task, key: desk.type("/cancel 1"))
    remind(desk.tools, "总结", "13:00", "task")
    assert desk.at("2027-01-06 13:00") == desk.agenda.reminders.pending() == []


def test_with_no_model_a_task_is_refused(desk):
    with pytest.raises(Refusal, match="需要模型"):
        remind(desk.tools, "总结", "13:00", "task")
