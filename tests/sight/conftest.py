import hashlib
import shutil
from unittest import mock

import pytest

from kairos.sight import installing, layout
from tests.archive.conftest import desk as desk
from tests.servers.hub import HubServer, tiny_model


def pytest_configure(config):
    config.addinivalue_line("markers", "real_model: may download 1.5 GB, so it runs only with -m real_model")


def pytest_collection_modifyitems(config, items):
    if config.option.markexpr != "real_model":
        items[:] = [each for each in items if not each.get_closest_marker("real_model")]


@pytest.fixture(scope="session")
def tiny_files():
    return tiny_model()


def publishing(files):
    """Kairos takes these for the published files."""
    checksums = {
        name: layout.Published(len(data), hashlib.sha256(data).hexdigest()) for name, data in files.items()
    }
    return mock.patch.dict(layout.PUBLISHED, checksums)


@pytest.fixture
def hub(tiny_files, monkeypatch):
    with HubServer(tiny_files) as server, publishing(tiny_files):
        monkeypatch.setenv("HF_ENDPOINT", f"{server.url}/")
        yield server


@pytest.fixture(scope="session")
def published(tiny_files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("下载的 模型")
    for name, data in tiny_files.items():
        (folder / name).write_bytes(data)
    return folder


@pytest.fixture(scope="session")
def built(tiny_files, published, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "siglip2"
    with publishing(tiny_files):
        installing.install(folder, published, lambda _: None)
    return folder


@pytest.fixture
def installed(home, built, hub):
    """The tiny model lies in the home, and sight is still off."""
    return shutil.copytree(built, home.models / built.name)
