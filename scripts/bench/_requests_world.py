"""The home in which `bench requests` plays each case. Its docstring describes the contents."""

import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import time_machine
from sqlalchemy import select

from kairos.agenda.rows import reminders, todos
from kairos.app import App
from kairos.archive.kinds.memo import MEMO
from kairos.config import Home, ModelSettings, Settings
from kairos.gateway.channel import Incoming
from kairos.memory import Part
from kairos.owner import Kind, Route
from kairos.owner.outbox import State as Delivery

ZONE = ZoneInfo("Asia/Shanghai")
NOW = datetime(2027, 3, 10, 14, 0, tzinfo=ZONE)
_ITEMS = [
    ("01-20", "票据账单", "一月电费账单", "国家电网 电费 缴费账单 应收 186.40"),
    ("02-08", "票据账单", "滴滴出行发票", "电子发票 发票号码 0417 滴滴出行 打车 客运服务费 价税合计 58.00"),
    ("02-15", "出行", "北京到上海火车票", "高铁 车票 车次 G101 北京南站 上海虹桥站 二等座 检票口 12"),
    ("02-21", "票据账单", "海底捞发票", "电子发票 发票号码 0852 海底捞 餐饮服务 价税合计 412.00"),
    ("03-02", "代码笔记", "快速排序代码", "# Python\ndef quick_sort(rows):\n    return sorted(rows)"),
    ("03-04", "聊天记录", "和房东的聊天记录", "聊天记录 房东：房租下个月涨两百，WiFi 密码在门后 按住说话"),
    ("03-07", "文章资料", "红烧肉菜谱", "作者 本文 红烧肉的做法 五花肉 冰糖 阅读全文"),
    ("03-09", "购物", "京东耳机订单", "京东 我的订单 蓝牙耳机 待收货 查看物流"),
    ("", "票据账单", "盒马小票", "盒马鲜生 超市 购物小票 收银 牛奶 鸡蛋 实收 73.50 谢谢惠顾"),
    ("", "票据账单", "酒店住宿发票", "电子发票 发票号码 1630 酒店 住宿服务 价税合计 688.00"),
]
_SETUP = (
    "/remind 每天20点 吃药",
    "/remind 明天15点 开会",
    "/remind 周六10点 取快递",
    "/todo 买猫粮",
    "/todo 写周报",
    "/remember 我不吃辣",
    "/remember 我的车位在B2",
)

Key = tuple[str, int | str]
State = dict[Key, dict[str, Any]]


@dataclass(frozen=True)
class Outcome:
    earlier: State
    """Before the previous message."""
    before: State
    after: State
    answer: str
    items: Sequence[int]
    """Those that the answer lists or sends."""
    question: int | None

    @property
    def changed(self) -> set[Key]:
        return {key for key in self.before | self.after if self.before.get(key) != self.after.get(key)}


@contextmanager
def prepared_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder) / "world"
        with time_machine.travel(NOW - timedelta(hours=1)) as clock, _running(root) as app:
            for command in _SETUP:
                _say(app, command)
            clock.move_to(NOW - timedelta(minutes=2))
            for day, category, title, text in _ITEMS:
                _save(app, day, category, title, text)
        yield root


class Chat(ExitStack):
    """One conversation after another, each in its own copy of the world."""

    def __init__(self, world: Path) -> None:
        super().__init__()
        self._world = world

    def play(self, case: Mapping[str, Any]) -> Outcome:
        if not case.get("then"):
            self.close()
            root = shutil.copytree(self._world, self._world.with_name(uuid.uuid4().hex))
            self.callback(shutil.rmtree, root, ignore_errors=True)
            self._clock = self.enter_context(time_machine.travel(self._now(NOW - timedelta(minutes=1))))
            self._app = self.enter_context(_running(root))
            self._earlier = _state(self._app)
        app, now = self._app, self._now(self._at + timedelta(minutes=1))
        if rang := case.get("rang"):
            _say(app, f"/remind 今天{now:%H:%M} {rang}")
        self._clock.move_to(now)
        for worker in app.agenda.workers():
            worker.wake()
        _until(lambda: not rang or any(each.text == rang for each in app.agenda.reminders.just_fired()))
        for each in case.get("before", ()):
            self._say(each)
        if case.get("file"):
            _save(app, "", "", "文档", case["file"])
        return self._say(case["text"])

    def agree(self, outcome: Outcome, is_wanted: bool) -> Outcome | None:
        """The outcome after a yes, if one was asked for and the case wants something done."""
        if not (is_wanted and outcome.question):
            return None
        answer = self._say("好", outcome.question)
        self._earlier = outcome.before
        return replace(answer, earlier=outcome.earlier, before=outcome.before)

    def _now(self, at: datetime) -> datetime:
        self._at = at
        return at

    def _say(self, text: str, question: int | None = None) -> Outcome:
        app, outbox = self._app, self._app.owner.outbox
        earlier, self._earlier = self._earlier, _state(app)
        seen = max((each.id for each in outbox.messages(*Delivery)), default=0)
        _say(app, text, question)
        sent = [each for each in outbox.messages(*Delivery) if each.id > seen and each.kind is Kind.REPLY]
        answer = "\n".join(each.text for each in sent if not each.file)
        items, asked = [n for each in sent for n in each.about], sent[-1].question if sent else None
        return Outcome(earlier, self._earlier, _state(app), answer, items, asked)


@contextmanager
def _running(root: Path) -> Iterator[App]:
    """With no channel, answers stay in the outbox."""
    with closing(App(Home(root), Settings(timezone=ZONE.key, model=ModelSettings()))) as app:
        app.work()
        yield app


def _say(app: App, text: str, question: int | None = None) -> None:
    app.gateway.inbox.add(Route.TERMINAL, [Incoming(uuid.uuid4().hex, "text", text, question=question)], 0)
    _until(app.gateway.is_answered)


def _save(app: App, day: str, category: str, title: str, text: str) -> None:
    """As the downloader does it."""
    at = datetime.fromisoformat(f"2027-{day}T12:00").replace(tzinfo=ZONE).timestamp() if day else time.time()
    inbox, key = app.gateway.inbox, uuid.uuid4().hex
    item = app.archive.intake.take_file(text.encode(), f"{title}.txt", key=key, route=None, received_at=at)
    if not day:
        inbox.add(Route.TERMINAL, [Incoming(key, "file", item.name)], 0)
        inbox.finish(inbox.waiting()[0], item.id)
    _until(lambda: not app.archive.backlog())
    if (filed := app.archive.get(item.id)).heading != f"#{item.id}【{category}】《{title}》" and category:
        raise RuntimeError(f"the world is not as described: {filed.heading}")


def _state(app: App) -> State:
    state: State = {}
    _until(lambda: not app.archive.backlog())
    for item in [*app.archive.browse(), *app.archive.browsing.trash()]:
        state["memo" if item.file_kind is MEMO else "item", item.id] = {
            "category": item.category,
            "title": item.title,
            "text": f"{item.title} {app.archive.text(item.id)}",
            "note": item.note,
            "state": "cancelled" if item.deleted_at else "",
        }
    with app.db.read() as connection:
        for row in connection.execute(select(reminders)):
            at = _worded(min(filter(None, (row.due_at, row.again_at)), default=None))
            state["reminder", row.id] = {
                "text": row.text,
                "state": row.state,
                "at": at,
                "repeats": bool(row.repeat),
            }
        for row in connection.execute(select(todos)):
            state["todo", row.id] = {"text": row.text, "state": row.state, "at": _worded(row.due_at)}
    for part in (Part.CORE, Part.PROFILE, Part.TOPIC):
        state |= {("memory", each.text): {"text": each.text} for each in app.memory.entries(part)}
    return state


def _worded(moment: float | None) -> str:
    return f"{datetime.fromtimestamp(moment, ZONE):%Y-%m-%d %H:%M}" if moment else ""


def _until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("Kairos did not answer")
        time.sleep(0.005)
