"""The parts work in whatever order they are first used."""

import subprocess
import sys
from contextlib import closing

from kairos.agenda import actions
from kairos.app import App
from tests.waiting import until


def test_a_tool_runs_before_the_gateway_is_built(home):
    with closing(App(home)) as app:
        [receipt] = app.executor.for_owner(actions.add_todo(text="买猫粮"))
        assert (receipt.change, receipt.items) == ("todo", (1,))
        assert "gateway" not in vars(app)


def test_every_subscriber_hears_of_a_filed_item(home):
    first, second = [], []
    with closing(App(home)) as app:
        app.archive.on_filed(first.append)
        app.archive.on_filed(second.append)
        app.work()
        app.archive.intake.take_file("停车费 35 元".encode(), "a.txt", key="a", route=None, received_at=1.0)
        until(lambda: second)
    assert [each.id for each in first] == [each.id for each in second] == [1]


def test_the_calendars_are_loaded_before_a_command_takes_the_write_lock(home):
    program = """
import sys, pathlib
from kairos.app import App
from kairos.config import Home
from kairos.agenda.actions import set_reminder
app = App(Home(pathlib.Path(sys.argv[1])))
write, before = app.db.write, set()
app.agenda, app.executor
app.db.write = lambda **how: (before or before.update(sys.modules), write(**how))[1]
app.executor.for_owner(set_reminder(text="吃饭", when="每个工作日9点"))
app.executor.for_owner(set_reminder(text="赏月", when="农历八月十五晚上8点"))
print([name for name in set(sys.modules) - before if name.startswith(("holidays", "lunar_python"))])
"""
    ran = subprocess.run(
        [sys.executable, "-c", program, home.root], capture_output=True, text=True, check=True
    )
    assert ran.stdout.strip() == "[]"


def test_every_pattern_compiles_though_none_does_at_import():
    program = """
import gc, importlib, pkgutil, kairos
from kairos.text.patterns import regex
for module in pkgutil.walk_packages(kairos.__path__, "kairos."):
    if not any(each in module.name for each in ("__main__", ".migrations")):
        importlib.import_module(module.name)
broken = regex("(")
print(len([each.groups for each in gc.get_objects() if type(each) is type(broken) and each is not broken]))
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert int(ran.stdout or 0) > 200, ran.stderr
