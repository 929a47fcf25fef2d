import gc
import os
import shutil
import subprocess
import sys
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from loguru._better_exceptions import ExceptionFormatter

from kairos.config import Home
from kairos.db.schema import open_database
from kairos.gateway import welcome
from kairos.owner import Owner
from kairos.reading.formats import CACHE_VARIABLE
from kairos.upkeep import daily
from kairos.workers import WorkerPool
from tests import sharing
from tests.assistant import Assistant
from tests.forking import Forked
from tests.servers.ilink import IlinkServer
from tests.servers.model import ModelServer
from tests.small_world import small_world

gc.set_threshold(100_000)  # At the default, a fifth of collecting the tests goes to collecting garbage.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Those that start browsers and daemons go first, so that no worker is left alone with one at the end."""
    slow = ("tests/test_crashes", "tests/web", "tests/cli", "tests/evaluation", "tests/test_story")
    items.sort(key=lambda item: not item.nodeid.startswith(slow))


@pytest.fixture(scope="session", autouse=True)
def _shared_between_tests(tmp_path_factory):
    paths = [str(Path(__file__).with_name("startup")), os.environ.get("PYTHONPATH")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", os.pathsep.join(filter(None, paths)))
        patch.setenv(CACHE_VARIABLE, str(tmp_path_factory.mktemp("ocr")))
        patch.setattr("kairos.archive.contents.Reader", sharing.SharingReader)
        patch.setattr("kairos.bills.facade.Reader", sharing.SharingReader)
        patch.setattr("kairos.db.engine.create_engine", sharing.create_engine)
        # Each `App` adds a sink, for which loguru asks for every path of every scheme.
        patch.setattr(
            ExceptionFormatter, "_get_lib_dirs", staticmethod(cache(ExceptionFormatter._get_lib_dirs))
        )
        if sys.platform == "linux":  # On macOS, system libraries do not survive a fork.
            patch.setattr("tests.daemon.launch", Forked)
        # Looking through the imported modules for garbage would take a tenth of the time.
        gc.freeze()
        yield


@pytest.fixture
def cold_start(monkeypatch):
    """Each command is a new Python, as it is for the owner."""
    monkeypatch.setattr("tests.daemon.launch", subprocess.Popen)


@pytest.fixture(autouse=True)
def _no_settings_from_the_shell(monkeypatch):
    for name in [name for name in os.environ if name.startswith("KAIROS_")]:
        monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def _no_small_hours(request, monkeypatch):
    """On the real clock, 明天 would be asked about whenever the tests run at night."""
    if "desk" not in request.fixturenames and "small_hours" not in request.node.name:
        monkeypatch.setattr("kairos.when.resolving.SMALL_HOURS", 0)


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "kairos.db"
    with closing(open_database(path)) as database:
        database.set(welcome.DECIDED, True)  # or it would follow the first answer in every test
        database.set(daily.ASKED_FOR_A_FOLDER, True)
    return path


@pytest.fixture(scope="session")
def world():
    with small_world() as small:
        yield small


@pytest.fixture
def home(tmp_path, empty_database):
    home = Home(tmp_path / "小林 home").create()
    shutil.copy(empty_database, home.database)
    return home


@pytest.fixture
def db(home):
    database = open_database(home.database)
    yield database
    database.close()


@pytest.fixture
def owner(db):
    return Owner(db)


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server
    assert not server.objections


@pytest.fixture
def wechat():
    with IlinkServer() as server:
        yield server
    assert not server.violations


@pytest.fixture
def assistant(home, wechat, model):
    assistant = Assistant(home, wechat, model)
    yield assistant
    assistant.close()


@pytest.fixture
def run_workers(db):
    """Start workers for the length of the test, which fails if one of them raises."""
    pools, failures = [], []
    db.on_commit = lambda: [each.wake() for each in pools]  # as the app's `Watch` does

    def start(workers):
        pools.append(WorkerPool(workers, lambda name, error: failures.append((name, error))))
        pools[-1].start()
        return pools[-1]

    yield start
    for pool in pools:
        pool.stop(2)
    assert not failures
