"""Processor seconds of everyday jobs with 100 things and with 1,000. Ten times as long is proportional."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import date, timedelta
from functools import partial
from itertools import count
from pathlib import Path

import httpx2

from kairos.agenda.events import Event
from kairos.owner import Kind
from kairos.when.clocks import HOUR
from scripts.bench._progress import report, track
from scripts.bench._stage import reply_seconds, stage
from tests.assistant import Assistant
from tests.calling import Actions

WARM_UP, SIZES = 3, (100, 1000)
REPEATS = 5
# Each group has a home to itself.
_PILES = (
    {"adding memory lines": "/remember {name}的工号是{n}"},
    {"adding facts to the profile": "/remember {name}的鞋码是{n}"},
    {
        "saving notices, each with an offer": "/save 通知：{day}下午3点开{name}家长会，请准时参加",
        "making categories": "/move {n} {name}",
        "undoing": "/undo",
    },
)


def run(data: Path | None) -> dict[str, object]:
    _, few, many = (dict(_jobs(size)) for size in track((WARM_UP, *SIZES), "homes"))
    figures = {name: (few[name], many[name], many[name] / few[name]) for name in few}
    return report({name: [round(each, 3) for each in three] for name, three in figures.items()})


def _jobs(size: int) -> Iterator[tuple[str, float]]:
    with _running() as assistant:
        app = assistant.app
        for name, command in {
            "adding reminders": "/remind {n}小时后 给{name}打电话",
            "adding todos": "/todo 给{name}寄书",
        }.items():
            yield name, _seconds(partial(_type_each, assistant, _commands(command, size)))
        Actions.of(app).type("/save 课程表")
        yield "adding events", _seconds(partial(_add_events, assistant, size))
        lines = "".join(f"- {_name(n)}的工号是{n}\n" for n in range(size))
        (app.home.memory / "CORE.md").write_text(lines, "utf-8")
        further = (f"/remember {_name(n)}的工号是{n}" for n in count(size))
        url, token = app.open_page().split("?token=")
        with httpx2.Client(headers={"X-Kairos-Token": token}, trust_env=False, timeout=60) as client:
            for name, job in {
                "the page, with today's block": lambda: client.get(url).raise_for_status(),
                "the page of reminders": lambda: client.get(f"{url}agenda").raise_for_status(),
                "one more memory line": lambda: Actions.of(app).type(next(further)),
                "the brief": app.agenda.brief.plain,
                "asking about tomorrow": partial(_say, assistant, "明天有什么安排"),
                "naming a reminder": partial(_say, assistant, "取消打电话的提醒"),
            }.items():
                job()
                yield name, min(_seconds(job) for _ in range(REPEATS))
    with _running() as assistant:
        yield "sending what has piled up", _seconds(partial(_send_pile, assistant, size))
    for piles in _PILES:
        with _running() as assistant:
            for name, command in piles.items():
                yield name, _seconds(partial(_type_each, assistant, _commands(command, size)))


@contextmanager
def _running() -> Iterator[Assistant]:
    with stage(cap=None) as assistant, closing(assistant.start(model=None, web={"port": 0})):
        reply_seconds(assistant.wechat, "/todo", "待办")
        yield assistant


def _commands(pattern: str, size: int) -> list[str]:
    days = (date.today() + timedelta(2 + n % 300) for n in range(size))
    return [pattern.format(n=n + 1, name=_name(n), day=day) for n, day in enumerate(days)]


def _name(number: int) -> str:
    """Each unlike the others, so that none is taken for a correction."""
    return "".join(chr(0x4E00 + (number * step) % 20000) for step in (7, 1009, 5003))


def _say(assistant: Assistant, text: str) -> None:
    """Never the same twice running, which would be taken for WeChat's own repeat."""
    reply_seconds(assistant.wechat, text + "。" * (len(assistant.wechat.shown) % 2), "")


def _type_each(assistant: Assistant, commands: list[str]) -> None:
    for command in commands:
        Actions.of(assistant.app).type(command)


def _add_events(assistant: Assistant, size: int) -> None:
    events, now = assistant.app.agenda.events, time.time()
    for number in range(size):
        events.add(Event(1, "plan", f"{_name(number)}的课", "", "", now + HOUR * (number + 2), True), now)


def _send_pile(assistant: Assistant, size: int) -> None:
    with assistant.app.db.write():
        for number in range(size):
            assistant.app.owner.outbox.send(f"{number} 号：{_name(number) * 20}", kind=Kind.NOTICE)
    while not any(f"{size - 1} 号" in each for each in assistant.wechat.texts):
        _say(assistant, "你好")  # Each message of the owner's allows ten more sends.


def _seconds(job: Callable[[], object]) -> float:
    began = time.process_time()
    job()
    return time.process_time() - began
