"""Times and schedules in the owner's words. All are worded from what is stored, never from what was said."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta, tzinfo
from itertools import groupby, pairwise

from kairos.agenda.rows import OF_EVENT, Reminder, Todo
from kairos.when import cron
from kairos.when.clocks import DAY, HOUR
from kairos.when.days import WEEKDAY_NUMERALS, Days, date_in_words, weekday_in_words
from kairos.when.future import ParsedTime
from kairos.when.repeats import Cron, Interval, Limited, Repeat, Rule

NAMES = {"remind": "提醒", "task": "定时任务", "brief": "简报"}
TASKS_NEED_A_MODEL = "定时任务需要模型，可以在网页的“设置”里加一个，或运行 kairos init。"
_NUMERALS = "一二三四五六七八九十"
_LUNAR_MONTHS = ["正", *_NUMERALS[1:], "冬", "腊"]
_LUNAR_DAYS = [
    *(f"初{each}" for each in _NUMERALS),
    *(f"十{each}" for each in _NUMERALS[:9]),
    "二十",
    *(f"廿{each}" for each in _NUMERALS[:9]),
    "三十",
]
_UNITS = {"day": "天", "week": "周", "month": "个月", "year": "年"}
_MOST_CLOCKS = 6
_HALF_A_YEAR = 183
_YEAR_IS_PLAIN = timedelta(300)
"""A repeat's end that is nearer than this needs no year."""


class Wording:
    def __init__(self, zone: tzinfo) -> None:
        self.zone = zone

    def now(self) -> datetime:
        return datetime.now(self.zone)

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, self.zone)

    def day(self, day: date) -> str:
        return f"{date_in_words(day, self.now())} {weekday_in_words(day)}"

    def time(self, moment: float) -> str:
        return f"{self.day(self.local(moment))} {self.local(moment):%H:%M}"

    def near(self, day: date, *, timed: bool = False) -> str:
        """With no year for a day within half a year of today."""
        is_far = abs(day.toordinal() - self.now().toordinal()) > _HALF_A_YEAR
        clock = f" {day:%H:%M}" * timed
        return f"{date_in_words(day, self.now() if is_far else None)} {weekday_in_words(day)}{clock}"

    def schedule(self, reminder: Reminder) -> str:
        following = self.time(reminder.next_at) if reminder.next_at else ""
        nagging = f"每{_length(reminder.nag_every)}催一次，直到你完成" if reminder.nag_every else ""
        if reminder.repeat and following:
            return f"{self.repeat(reminder.repeat)}{nagging and '，' + nagging}（下次 {following}）"
        if nagging and following:
            return f"{following}（{nagging}）"
        return following or ("正在做" if reminder.heading else "已提醒")

    def repeat(self, repeat: Repeat) -> str:
        if not isinstance(repeat, Limited):
            return _rule(repeat)
        words = [_rule(repeat.rule)]
        if skipped := [*map(_skipped_days, repeat.skipped), *map(self._date, repeat.skipped_dates)]:
            words.append(f"{'、'.join(skipped)}除外")
        if repeat.last_day:
            words.append(f"到{self._date(repeat.last_day)}为止")
        if repeat.count:
            words.append(f"共{repeat.count}次")
        elif repeat.until:
            words.append(
                f"到{self._date(self.local(repeat.until).date())} {self.local(repeat.until):%H:%M}为止"
            )
        if repeat.until_done:
            words.append("直到你完成")
        return "，".join(words)

    def event(self, event: ParsedTime, reminded_at: datetime) -> str:
        """What follows the subject of a reminder that comes ahead of its event."""
        if event.repeat:
            return f"（{self.repeat(event.repeat).removesuffix('' if event.timed else ' 09:00')}）"
        day = "" if event.timed and event.at.date() == reminded_at.date() else self.day(event.at)
        return f"（{f'{day} {event.at:%H:%M}'.strip() if event.timed else day}）"

    def _date(self, day: date) -> str:
        return f"{day.year}年" * (day - self.now().date() > _YEAR_IS_PLAIN) + date_in_words(day)

    def reminder(self, reminder: Reminder) -> str:
        return f"{NAMES[reminder.kind]} #{reminder.id}：{self.reminder_detail(reminder)}"

    def reminder_detail(self, reminder: Reminder) -> str:
        # An event's reminder begins with the event's own date.
        between = " 提醒你：" if (reminder.key or "").startswith(OF_EVENT) else " "
        return f"{self.schedule(reminder)}{between}{reminder.text}".strip()

    def is_overdue(self, todo: Todo) -> bool:
        if todo.due_at is None:
            return False
        due, now = self.local(todo.due_at), self.now()
        return due < now if todo.timed else due.date() < now.date()

    def deadline(self, todo: Todo) -> str:
        if todo.due_at is None:
            return ""
        due = self.time(todo.due_at) if todo.timed else self.day(self.local(todo.due_at))
        return f"{due} {'已逾期' if self.is_overdue(todo) else '截止'}"

    def todo(self, todo: Todo) -> str:
        return f"待办 #{todo.id}：{self.todo_detail(todo)}"

    def todo_detail(self, todo: Todo) -> str:
        return todo.text + (f"（{self.deadline(todo)}）" if todo.due_at else "")


def _length(seconds: int) -> str:
    amounts = {"小时": seconds // HOUR, "分钟": seconds % HOUR // 60, "秒": seconds % 60}
    return "".join(f"{count}{unit}" for unit, count in amounts.items() if count)


def _rule(repeat: Rule) -> str:
    if isinstance(repeat, Cron):
        fields = cron.expand(repeat.expression)
        return f"{_cron_days(fields)} {_cron_clocks(fields)}"
    if isinstance(repeat, Interval):
        return f"每{_length(repeat.seconds)}"
    days = repeat.days
    unit = (
        "年" if days.month or days.term else "月" if days.days or days.nth else "周" if days.weekdays else ""
    )
    if repeat.step > 1:
        every = f"每{repeat.step}{_UNITS[repeat.unit]}" + ("的" if unit else "")
    else:
        every = "每" + (unit.strip("周") if unit else "天" if days.working is None else "个")
    shift = f"的{'后' if repeat.shift > 0 else '前'}{abs(repeat.shift)}天" if repeat.shift else ""
    return f"{every}{_days(days)}{shift} {_clocks(repeat.clocks)}"


def _clocks(clocks: Sequence[int]) -> str:
    if len(clocks) > _MOST_CLOCKS and (step := _step(clocks)):
        return f"{_clock(clocks[0])}至{_clock(clocks[-1])} 每{_length(step)}"
    return "、".join(map(_clock, clocks))


def _step(values: Sequence[int]) -> int:
    """0 unless they are evenly spaced."""
    steps = {later - earlier for earlier, later in pairwise(values)}
    return steps.pop() if len(steps) == 1 else 0


def _cron_clocks(fields: cron.CronFields) -> str:
    clocks = [hour * HOUR + minute * 60 for hour in fields.hours for minute in fields.minutes]
    if len(clocks) <= _MOST_CLOCKS or _step(clocks):
        return _clocks(clocks)
    hours = "每小时" if len(fields.hours) == 24 else f"{_runs(fields.hours)}点"
    return f"{hours}的{_runs(fields.minutes)}分"


def _cron_days(fields: cron.CronFields) -> str:
    months = f"每年{_runs(fields.months)}月" if len(fields.months) < 12 else ""
    days = "最后一天" if fields.days == [cron.LAST_DAY] else f"{_runs(fields.days)}日"
    weekdays = _days(Days(weekdays=tuple(sorted((each - 1) % 7 for each in fields.weekdays))))
    any_day, any_weekday = len(fields.days) == 31, len(fields.weekdays) == 7
    if (any_day or any_weekday) if fields.either else (any_day and any_weekday):
        return f"{months}每天"
    if any_day:
        return f"{months}每{weekdays}"
    also = "" if any_weekday else f"和每{weekdays}" if fields.either else f"（逢{weekdays}）"
    return f"{months or '每月'}{days}{also}"


def _runs(values: Sequence[int]) -> str:
    """As in 1、3、26至31."""
    runs = [
        [value for _, value in run] for _, run in groupby(enumerate(values), lambda each: each[1] - each[0])
    ]
    return "、".join(f"{run[0]}至{run[-1]}" if len(run) > 2 else "、".join(map(str, run)) for run in runs)


def _skipped_days(days: Days) -> str:
    """Someone who said 节假日除外 may not expect the weekends to go too."""
    return "休息日（周末和节假日）" if days == Days(working=False) else _days(days)


def _days(days: Days) -> str:
    words = ["农历" * days.lunar, "闰" * days.leap, days.term]
    if days.month:
        words.append(f"{_LUNAR_MONTHS[days.month - 1] if days.lunar else days.month}月")
    words.append("、".join(_day_of_month(day, days.lunar) for day in days.days))
    if days.nth:
        words.append("最后一个" if days.nth == -1 else f"{'倒数' * (days.nth < 0)}第{abs(days.nth)}个")
    if days.weekdays:
        words.append("周" + "、".join(WEEKDAY_NUMERALS[day] for day in days.weekdays))
    return "".join([*words, {None: "", True: "工作日", False: "休息日"}[days.working]])


def _day_of_month(day: int, lunar: bool) -> str:
    if day < 0:
        return "最后一天" if day == -1 else f"倒数第{-day}天"
    return _LUNAR_DAYS[day - 1] if lunar else f"{day}日"


def _clock(seconds: int) -> str:
    night = "次日" if seconds >= DAY else "前一天" if seconds < 0 else ""
    return f"{night}{seconds % DAY // HOUR:02}:{seconds % HOUR // 60:02}"
