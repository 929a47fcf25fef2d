import itertools

import pytest

from kairos.config import Settings
from kairos.lookup import fetch
from kairos.tools import calculate
from kairos.tools.registry import Call
from kairos.workspace import Workspace, files, shell
from tests.calling import Actions


class Desk:
    """The workspace tools, called as the agent calls them."""

    def __init__(self, home, db, owner, folders=()):
        self.workspace = Workspace(home, Settings(workspace={"folders": folders}), db, owner)
        self.actions = Actions(db, owner, [calculate, fetch, files, shell], self.workspace)
        self.toolbox = self.actions.toolbox
        self.folder = home.workspace
        self._numbers = itertools.count()

    def put(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def ask(self, name, **arguments):
        return self.actions.approval(name, arguments, Call("asking"))

    def run(self, name, call=None, **arguments):
        """Without `call`, the owner agrees to whatever is asked."""
        if call is None:
            call = Call(f"call:{next(self._numbers)}", approved=self.ask(name, **arguments) is not None)
        return self.actions.output(name, arguments, call)


@pytest.fixture
def desk(home, db, owner):
    return Desk(home, db, owner)


@pytest.fixture
def desk_with(home, db, owner):
    return lambda *folders: Desk(home, db, owner, folders)
