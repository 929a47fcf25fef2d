"""Actions as their surfaces call them, with no daemon around."""

import re
from dataclasses import replace
from datetime import datetime
from uuid import uuid4
from zoneinfo import ZoneInfo

from kairos.agenda import actions as agenda
from kairos.config import Settings
from kairos.owner import Route
from kairos.owner.receipts import text_of
from kairos.tools.executor import Executor
from kairos.tools.outputs import Done, Result, shown
from kairos.tools.registry import Call, Toolbox
from kairos.tools.services import Services
from kairos.tools.slash import Commands, Typed


class Actions:
    def __init__(self, db, owner, modules, *parts):
        self.services = services = Services(owner, Settings(timezone="Asia/Shanghai"), *parts)
        self.toolbox = Toolbox(modules)
        self.executor = Executor(db, owner, services, ZoneInfo("Asia/Shanghai"))
        self.commands = Commands(self.toolbox, services)

    @classmethod
    def of(cls, app):
        actions = cls.__new__(cls)
        actions.toolbox, actions.executor, actions.commands = app.toolbox, app.executor, app.commands
        return actions

    def use(self, name, arguments, call=None):
        """As a model calls a tool."""
        request = self.toolbox.called(name, arguments)
        return sum(self.executor.run([request], call or Call(uuid4().hex)), Result())

    def output(self, name, arguments, call):
        """What the function itself returns, with a receipt as its text."""
        action = self.toolbox.called(name, arguments).action
        output = self.services.bind(action.run, call, action.read(arguments, datetime.now()))()
        return replace(output, receipt=text_of(output.receipt)) if isinstance(output, Done) else output

    def approval(self, name, arguments, call):
        return self.executor.approval(self.toolbox.called(name, arguments), call)

    def type(self, text, about=(), key=None, route=Route.WECHAT):
        """As the owner sends a slash command."""
        call = Call(key or uuid4().hex, route, by_owner=True)
        return text_of(shown(self.executor.run([self.commands.read(Typed(text, about))], call)))


def remind(app, text, when, kind="remind"):
    """`app` may also be an agenda's `Actions`."""
    return app.executor.for_owner(agenda.set_reminder(text=text, when=when, kind=kind))[0]


def without_titles(text):
    return re.sub(r"(?<=\d)《[^》]*》(?=[#→]|(.))", lambda found: "" if found[1] else " ", text + "\0")[:-1]
