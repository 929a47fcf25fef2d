import os
import plistlib
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from kairos.cli import program
from kairos.config import Home
from kairos.errors import Refusal
from kairos.upkeep.service import for_this_system

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it stands in for systemctl with a script")


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / '小林 100% $HOME & "co"').create()


@pytest.fixture
def systemctl(tmp_path, monkeypatch):
    """It only writes down what it is asked, and the unit goes to a scratch folder."""
    (script := tmp_path / "systemctl").write_text('#!/bin/sh\necho "$@" >> "$0.log"\n', "ascii")
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return script


def service(home, *words):
    return CliRunner().invoke(program, ["--home", str(home.root), "service", *words], catch_exceptions=False)


def test_installing_enables_the_unit_and_uninstalling_removes_it(home, tmp_path, systemctl):
    unit = tmp_path / "config/systemd/user/kairos.service"
    assert service(home, "install").stdout.startswith("✓") and unit.exists()
    assert service(home, "uninstall").stdout.startswith("✓") and not unit.exists()
    assert service(home, "uninstall").stdout == "没有装过服务。\n"
    assert systemctl.with_suffix(".log").read_text("ascii").splitlines() == [
        "--user daemon-reload",
        "--user enable --now kairos",
        "--user disable --now kairos",
    ]


def test_a_manager_that_refuses_is_quoted_and_nothing_is_left(home, tmp_path, systemctl):
    systemctl.write_text("#!/bin/sh\necho 'Failed to connect to bus' >&2; exit 1\n", "ascii")
    with pytest.raises(Refusal, match="Failed to connect to bus"):
        service(home, "install")
    assert not list(tmp_path.rglob("kairos.service"))


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="no systemd-analyze")
def test_the_unit_passes_systemds_own_checker_and_keeps_the_path_as_text(home, tmp_path, systemctl):
    service(home, "install", "--folder", str(tmp_path))
    unit = tmp_path / "kairos.service"
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert checked.returncode == 0 and "kairos.service" not in checked.stderr
    assert '100%% $$HOME & \\"co\\"" "run"' in unit.read_text("utf-8")
    assert not systemctl.with_suffix(".log").exists()


def test_the_files_for_launchd_and_windows_parse_and_keep_the_path_as_text(home):
    agent = plistlib.loads(for_this_system(home, "darwin").content)
    assert agent["ProgramArguments"][-3:] == ["--home", str(home.root), "run"] and agent["KeepAlive"]
    task = ElementTree.fromstring(for_this_system(home, "win32").content)
    assert task.findtext(".//{*}Arguments").endswith('100% $HOME & \\"co\\"" run')


def test_the_service_gets_the_shells_path_and_proxy_and_no_key(home, tmp_path, monkeypatch):
    carried = {"PATH": "/opt/my node/bin:/usr/bin", "https_proxy": "http://me:1%40$x@127.0.0.1:7890"}
    for name, value in (carried | {"KAIROS_MODEL__API_KEY": "sk-1", "ALL_PROXY": "127.0.0.1:1"}).items():
        monkeypatch.setenv(name, value)
    home.env.write_text("ALL_PROXY=127.0.0.1:1", "utf-8")  # so that a later change there counts
    service(home, "install", "--folder", str(tmp_path))
    text = (unit := tmp_path / "kairos.service").read_text("utf-8")
    assert (
        '"PATH=/opt/my node/bin:/usr/bin"' in text
        and '"https_proxy=http://me:1%%40$x@127.0.0.1:7890"' in text
    )
    assert "sk-1" not in text and "ALL_PROXY" not in text and not unit.stat().st_mode & 0o077
    assert (
        plistlib.loads(for_this_system(home, "darwin").content)["EnvironmentVariables"].items()
        >= carried.items()
    )
