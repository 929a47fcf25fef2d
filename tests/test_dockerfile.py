"""No image is built: each stage gets the files that it copies, in a folder, and is started there."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from tests.servers.wechat4u import Wechat4uServer

ROOT = Path(__file__).parent.parent


def copy_stage(name, folder):
    stages = re.split(r"^FROM \S+ AS ", (ROOT / "Dockerfile").read_text("utf-8"), flags=re.M)
    stage = next(each for each in stages if each.startswith(name))
    let_in = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text("utf-8"), re.M)
    for *sources, target in map(str.split, re.findall(r"^COPY (.+)", stage, re.M)):
        for source in sources:
            assert Path(source).parts[0] in let_in
            if (ROOT / source).is_dir():
                shutil.copytree(ROOT / source, folder / target, dirs_exist_ok=True)
            else:
                shutil.copy(ROOT / source, folder / target)
    return stage


def test_the_gateway_starts_from_what_its_stage_copies(tmp_path):
    [script] = re.findall(r'CMD \["node", "(.+)"\]', copy_stage("wechaty", tmp_path))
    gateway = Wechat4uServer()
    gateway.command[-1] = str(tmp_path / script)
    with gateway:
        assert gateway.process.poll() is None and (tmp_path / "package.json").exists()


def test_kairos_runs_from_what_its_stage_copies(tmp_path, monkeypatch):
    copy_stage("build", tmp_path)
    project = tomllib.loads((tmp_path / "pyproject.toml").read_text("utf-8"))["project"]
    assert all((tmp_path / name).exists() for name in (project["readme"], "LICENSE", "constraints.txt"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    line = [sys.executable, "-m", "kairos", "--home", "data", "add", "LICENSE"]
    assert "已存档 #1" in subprocess.check_output(line, cwd=tmp_path, encoding="utf-8")
