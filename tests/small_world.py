"""The reader of plain messages, in a small world and with no chat around it."""

import tempfile
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from kairos import plain
from kairos.agenda import actions
from kairos.app import App
from kairos.config import Home, ModelSettings, Settings
from kairos.errors import Refusal
from tests.calling import Actions

ITEMS = 15
_SETUP = (
    "/remind 每天8点 吃降压药",
    "/remind 后天15点 开会",
    "/todo 买猫粮",
    "/remember 我不吃香菜",
    *(f"/save 第{number}页" for number in range(1, ITEMS + 1)),
    "/move 1 报销",
)


def _numbers(items):
    """Item 9 is in view, and what is described is not there."""
    if items.query or items.period:
        raise Refusal("没找到")
    return list(items.numbers) or [9]


class World:
    def __init__(self, app):
        self.app = app
        self.quiet = scene = plain.Scene(app.archive, app.agenda, app.memory, app.bills, app.facts, _numbers)
        self.after_a_picture = replace(scene, topic="items", about=[9], is_fresh=True)
        last = actions.set_reminder(text="开会", when="后天15点")
        self.after_setting = replace(scene, topic="reminder", about=[2], last=last)

    def read(self, text, scene=None):
        return plain.read(text, scene or self.quiet, self.app.toolbox)

    def done(self, text, scene=None):
        """What is done at once: each action's name, with the arguments that are set."""
        understood = self.read(text, scene)
        return " & ".join(
            " ".join([each.action.name, *(str(value) for value in each.arguments.values() if value)])
            for each in understood.requests
            if understood.is_sure
        )

    def changes(self, text, scene=None):
        understood = self.read(text, scene)
        changing = (each for each in understood.requests if each.action.changes not in (None, "send"))
        return [each.action.name for each in changing if understood.is_sure]


@contextmanager
def small_world():
    settings = Settings(timezone="Asia/Shanghai", model=ModelSettings())
    with tempfile.TemporaryDirectory() as folder, closing(App(Home(Path(folder)), settings)) as app:
        for command in _SETUP:
            Actions.of(app).type(command)
        yield World(app)
