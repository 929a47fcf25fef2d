import logging

import pytest
from loguru import logger

from tests.channels.rig import Rig
from tests.servers.ilink import IlinkServer
from tests.servers.wechaty import WechatyServer


@pytest.fixture
def _short_pauses(monkeypatch):
    for name, value in {
        "transfer.STORE_AGAIN_AFTER": 0.02,
        "ilink.channel.POLL_INTERVAL": 0.01,
        "ilink.channel.PAUSES_BETWEEN_CODES": (0.02,),
        "ilink.login.POLL_PAUSE": 0.01,
        "ilink.polling.PAUSES": (0.02,),
        "wechaty.session.POLL_INTERVAL": 0.01,
        "wechaty.session.PAUSES": (0.03,),
    }.items():
        monkeypatch.setattr(f"kairos.channels.{name}", value)


@pytest.fixture
def ilink(_short_pauses):
    with IlinkServer() as server:
        yield server
    assert not server.violations


@pytest.fixture(scope="session")
def _wechaty_gateway():
    with WechatyServer() as server:
        yield server


@pytest.fixture
def wechaty(_wechaty_gateway, _short_pauses):
    _wechaty_gateway.reset()
    yield _wechaty_gateway
    assert not _wechaty_gateway.violations


@pytest.fixture
def listen(home):
    """Start a channel for the length of the test."""
    rigs = []

    def start(wechat, **options):
        rigs.append(Rig(wechat, home, **options))
        return rigs[-1]

    yield start
    for rig in rigs:
        rig.stop()


@pytest.fixture
def logged(caplog):
    """Everything logged so far, by Kairos and by its libraries."""
    lines = []
    caplog.set_level(logging.INFO)
    sink = logger.add(lines.append, level="TRACE", diagnose=False)
    yield lambda: "".join(lines) + caplog.text
    logger.remove(sink)
