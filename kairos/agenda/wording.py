"""Times and schedules in the owner's words. All are worded from what is stored, never from what was said."""

from datetime import date, datetime, tzinfo

from kairos.agenda.rows import Reminder, Todo
from kairos.when.clocks import DAY, HOUR
from kairos.when.days import Days
from kairos.when.repeats import Cron, Interval, Repeat

NAMES = {"remind": "提醒", "task": "定时任务", "brief": "简报"}
_WEEKDAYS = "一二三四五六日"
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


class Wording:
    def __init__(self, zone: tzinfo) -> None:
        self.zone = zone

    def now(self) -> datetime:
        return datetime.now(self.zone)

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, self.zone)

    def day(self, day: date) -> str:
        year = f"{day.year}年" if day.year != self.now().year else ""
        return f"{year}{day.month}月{day.day}日 周{_WEEKDAYS[day.weekday()]}"

    def time(self, moment: float) -> str:
        return f"{self.day(self.local(moment))} {self.local(moment):%H:%M}"

    def schedule(self, reminder: Reminder) -> str:
        following = self.time(reminder.next_at) if reminder.next_at else ""
        if reminder.repeat and following:
            return f"{_repeat(reminder.repeat)}（下次 {following}）"
        return following or ("正在做" if reminder.heading else "已提醒")

    def reminder(self, reminder: Reminder) -> str:
        return f"{NAMES[reminder.kind]} #{reminder.id}：{self.reminder_detail(reminder)}"

    def reminder_detail(self, reminder: Reminder) -> str:
        return f"{self.schedule(reminder)} {reminder.text}".strip()

    def deadline(self, todo: Todo) -> str:
        if todo.due_at is None:
            return ""
        due, now = self.local(todo.due_at), self.now()
        overdue = due < now if todo.timed else due.date() < now.date()
        return f"{self.time(todo.due_at) if todo.timed else self.day(due)} {'已逾期' if overdue else '截止'}"

    def todo(self, todo: Todo) -> str:
        return f"待办 #{todo.id}：{self.todo_detail(todo)}"

    def todo_detail(self, todo: Todo) -> str:
        return todo.text + (f"（{self.deadline(todo)}）" if todo.due_at else "")


def _repeat(repeat: Repeat) -> str:
    if isinstance(repeat, Cron):
        return f"cron {repeat.expression}"
    if isinstance(repeat, Interval):
        amounts = {
            "小时": repeat.seconds // HOUR,
            "分钟": repeat.seconds % HOUR // 60,
            "秒": repeat.seconds % 60,
        }
        return "每" + "".join(f"{count}{unit}" for unit, count in amounts.items() if count)
    days = repeat.days
    unit = (
        "年" if days.month or days.term else "月" if days.days or days.nth else "周" if days.weekdays else ""
    )
    if repeat.step > 1:
        every = f"每{repeat.step}{_UNITS[repeat.unit]}" + ("的" if unit else "")
    else:
        every = "每" + (unit.strip("周") if unit else "天" if days.working is None else "个")
    shift = f"的{'后' if repeat.shift > 0 else '前'}{abs(repeat.shift)}天" if repeat.shift else ""
    return f"{every}{_days(days)}{shift} {'、'.join(map(_clock, repeat.clocks))}"


def _days(days: Days) -> str:
    words = ["农历" * days.lunar, "闰" * days.leap, days.term]
    if days.month:
        words.append(f"{_LUNAR_MONTHS[days.month - 1] if days.lunar else days.month}月")
    words.append("、".join(_day_of_month(day, days.lunar) for day in days.days))
    if days.nth:
        words.append("最后一个" if days.nth == -1 else f"{'倒数' * (days.nth < 0)}第{abs(days.nth)}个")
    if days.weekdays:
        words.append("周" + "、".join(_WEEKDAYS[day] for day in days.weekdays))
    return "".join([*words, {None: "", True: "工作日", False: "休息日"}[days.working]])


def _day_of_month(day: int, lunar: bool) -> str:
    if day < 0:
        return "最后一天" if day == -1 else f"倒数第{-day}天"
    return _LUNAR_DAYS[day - 1] if lunar else f"{day}日"


def _clock(seconds: int) -> str:
    night = "次日" if seconds >= DAY else "前一天" if seconds < 0 else ""
    return f"{night}{seconds % DAY // HOUR:02}:{seconds % HOUR // 60:02}"
