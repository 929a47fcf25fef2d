from contextlib import closing

import pytest

from kairos.archive.kinds import KINDS, identify
from kairos.reading import opened
from tests.archive.conftest import desk as desk
from tests.sharing import SharingReader


@pytest.fixture
def shared_reader():
    with closing(SharingReader()) as reader:
        yield reader


@pytest.fixture
def saved(tmp_path):
    def save(data, name="文件"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    yield save
    opened.close_all()


@pytest.fixture
def read(shared_reader, saved):
    return lambda data, name="文件": KINDS[identify(data, name).kind].read(shared_reader, saved(data), True)
