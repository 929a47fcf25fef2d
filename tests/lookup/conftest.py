import pytest

from tests.servers.lookup import LookupServer


@pytest.fixture
def lookup(wechat):
    wechat.cap = None
    with LookupServer() as server:
        yield server
