"""Faults that users of similar products met."""

import threading
import time

import pytest

from kairos.errors import Refusal
from kairos.tools.registry import Call
from tests.waiting import until


def set_reminder(desk, text, when, **more):
    return desk.tools.use("set_reminder", {"text": text, "when": when, **more}, Call("key")).text


def test_a_server_in_utc_keeps_the_owners_time_across_a_restart(desk):
    assert time.strftime("%H:%M") == "04:00"
    expected = "提醒 #1：每天 07:40（下次 1月7日 周四 07:40） 给猫添粮"
    assert desk.type("/remind 每天早上7点40提醒我给猫添粮") == f"✓ {expected}"
    desk.start()
    assert desk.type("/reminders") == expected
    assert desk.at("2027-01-07 07:40") == ["⏰ 提醒 #1：给猫添粮"]


@pytest.mark.parametrize("when", ["0 20 * * 0", "0 20 * * 7", "每周日晚上8点"])
def test_sunday_is_sunday_in_every_spelling(desk, when):
    assert "下次 1月10日 周日 20:00" in set_reminder(desk, "浇花", when)


def test_a_weekday_cron_fires_on_monday_and_never_on_saturday(desk):
    set_reminder(desk, "打卡", "0 9 * * 1-5")
    assert [day for day in range(7, 14) if desk.at(f"2027-01-{day:02} 09:00")] == [7, 8, 11, 12, 13]


def test_a_reminder_missed_in_sleep_arrives_once_and_marked_late(desk):
    desk.type("/remind 下午3点提醒我去驿站取件")
    assert desk.at("2027-01-06 17:20") == ["⏰ 提醒 #1：去驿站取件\n（迟到了，原定 1月6日 周三 15:00）"]
    assert desk.at("2027-01-06 17:21") == desk.agenda.reminders.pending() == []


def test_three_missed_days_give_one_notice_and_keep_the_schedule(desk):
    desk.type("/remind 每天下午3点 吃药")
    (notice,) = desk.at("2027-01-09 10:00")
    assert "原定 1月6日 周三 15:00，其后错过的不再补发" in notice
    assert desk.at("2027-01-09 15:00") == ["⏰ 提醒 #1：吃药"]


def test_a_slow_task_runs_once_through_a_reload_and_holds_up_no_reminder(desk, run_workers):
    runs, finish = [], threading.Event()
    desk.start(run_task=lambda task, key: runs.append(task) or (finish.wait(30) and "都整理好了"))
    set_reminder(desk, "把今天的待办整理好发我", "12点05分", kind="task")
    set_reminder(desk, "喝水", "12点06分")
    desk.go("2027-01-06 12:05")
    run_workers(desk.agenda.workers())
    until(lambda: runs)
    desk.go("2027-01-06 12:06")
    desk.agenda.recover()
    run_workers(desk.agenda.workers()).wake()
    assert until(desk.sent) == ["⏰ 提醒 #2：喝水"]
    desk.work()
    finish.set()
    assert until(desk.sent) == ["⏰ 定时任务 #1：把今天的待办整理好发我\n都整理好了"]
    desk.work()
    assert (len(runs), desk.sent(), desk.transcript[-1][1]) == (1, [], True)


def test_a_receipt_exists_only_for_a_stored_row(desk):
    with pytest.raises(Refusal):
        set_reminder(desk, "交水费", "周五上午25点")
    assert desk.agenda.reminders.pending() == []
    assert set_reminder(desk, "交水费", "周五上午10点") == "✓ " + desk.type("/reminders")


def test_tomorrow_is_counted_from_today_after_a_night_of_running(desk):
    desk.at("2027-01-06 23:50")
    desk.go("2027-01-07 08:10")
    assert "1月8日 周五 09:00" in set_reminder(desk, "带体检单", "明天9点")
    with pytest.raises(Refusal, match="已经过了"):
        set_reminder(desk, "带体检单", "2027-01-06T09:00:00+08:00")
