import hashlib
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

from kairos.app import App
from kairos.config import Home
from kairos.errors import Refusal
from kairos.memory import Part
from kairos.upkeep import snapshots
from kairos.upkeep.backup import back_up
from kairos.upkeep.bundle import PLACES
from kairos.upkeep.restore import _confine, restore


@pytest.fixture
def made(app, tmp_path):
    path = back_up(app.home, tmp_path / "made.zip", with_keys=False).path
    app.memory.edit.remember("备份之后的规矩", key="later", part=Part.CORE)
    app.close()
    return path


def held(home):
    files = [each for each in home.root.rglob("*") if each.is_file() and each.suffix != ".lock"]
    return {each.relative_to(home.root).as_posix(): each.read_bytes() for each in files}


def rewrite(path, members, *, vouch=True, **fields):
    """Change a backup's members, and with `vouch` their checksums too."""
    with zipfile.ZipFile(path) as file:
        inside = {name: file.read(name) for name in file.namelist()} | members
    manifest = json.loads(inside["manifest.json"]) | fields
    for name, data in members.items() if vouch else ():
        manifest["files"][name] = {"sha256": hashlib.sha256(data).hexdigest(), "modified_at": 0}
    with zipfile.ZipFile(path, "w") as file:
        for name, data in (inside | {"manifest.json": json.dumps(manifest)}).items():
            file.writestr(name, data)


def after_sql(path, statement):
    with zipfile.ZipFile(path) as file:
        file.extract("kairos.db", path.parent)
    with closing(sqlite3.connect(path.parent / "kairos.db")) as connection, connection:
        connection.execute(statement)
    rewrite(path, {"kairos.db": (path.parent / "kairos.db").read_bytes()})


def test_a_home_with_data_is_replaced_only_by_force_and_then_kept_aside(home, made):
    home.env.write_text("KEY=mine", encoding="utf-8")
    (home.archive / "README.md").write_text("of the checkout", encoding="utf-8")
    before = held(home)
    with pytest.raises(Refusal, match="--force"):
        restore(home, made, force=False)
    assert held(home) == before

    aside = restore(home, made, force=True).aside
    now, old = held(home), held(Home(aside))
    assert "备份之后" not in now["memory/CORE.md"].decode()
    assert (now[".env"], now["archive/README.md"]) == (b"KEY=mine", b"of the checkout")
    assert all((old.get(name) if name in old else now[name]) == data for name, data in before.items())


@pytest.mark.parametrize("lock", ["lock", "daemon_lock"])
def test_a_home_in_use_is_refused_even_by_force(home, made, lock):
    with FileLock(getattr(home, lock)), pytest.raises(Refusal, match="先停掉"):
        restore(home, made, force=True)


SPOILED = {
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:-200]), "损坏"),
    "no zip": (lambda path: path.write_bytes(b"hello"), "不是 Kairos 的备份"),
    "another zip": (lambda path: zipfile.ZipFile(path, "w").close(), "不是 Kairos 的备份"),
    "altered": (lambda path: rewrite(path, {"memory/CORE.md": b"- x"}, vouch=False), "对不上"),
    "newer format": (lambda path: rewrite(path, {}, format=3), "请先升级"),
    "no database": (lambda path: rewrite(path, {"kairos.db": b"nonsense" * 99}), "损坏"),
    "newer database": (
        lambda path: after_sql(path, "UPDATE alembic_version SET version_num='9'"),
        "请先升级",
    ),
    "climbing name": (lambda path: rewrite(path, {"memory/../../outside": b"x"}), "不该有的路径"),
    "absolute name": (lambda path: rewrite(path, {str(path.parent / "outside"): b"x"}), "不该有的路径"),
    "foreign place": (lambda path: rewrite(path, {"kairos/app.py": b"x"}), "不该有的路径"),
    "unannounced keys": (lambda path: rewrite(path, {".env": b"x"}), "不该有的路径"),
    "climbing row": (lambda path: after_sql(path, "UPDATE archive_items SET path='../x'"), "不该有的路径"),
}


@pytest.mark.parametrize("how", SPOILED)
def test_a_spoiled_backup_is_refused_and_changes_nothing(home, made, tmp_path, how):
    spoil, cause = SPOILED[how]
    spoil(made)
    before = held(home)
    with pytest.raises(Refusal, match=cause):
        restore(home, made, force=True)
    assert held(home) == before and not list(tmp_path.rglob("outside"))


@given(st.lists(st.sampled_from(["memory", "archive", "..", ".", "", "a", "kairos.db", "C:", "..\\"])))
def test_no_accepted_name_leads_out_of_its_place(tmp_path_factory, parts):
    root = tmp_path_factory.getbasetemp()
    try:
        _confine(name := "/".join(parts), PLACES["home"])
    except Refusal:
        return
    assert any((root / name).resolve().is_relative_to(root / place) for place in PLACES["home"])


def test_a_swap_that_fails_midway_is_taken_back(home, made, monkeypatch):
    before, move, failed = held(home), shutil.move, []

    def fail_once(old, new):
        if new == home.database and not failed:
            failed.append(new)
            raise PermissionError(13, "Permission denied")
        move(old, new)

    monkeypatch.setattr(shutil, "move", fail_once)
    with pytest.raises(Refusal, match="没有恢复"):
        restore(home, made, force=True)
    assert held(home) == before


def test_a_snapshot_brings_back_database_and_memory_and_the_index_follows_later_files(app):
    home = app.home
    snapshots.take(home, "daily")
    app.archive.edit.move([2], "出行")
    app.archive.intake.take_file(b"late", "late.txt", key="late", route=None, received_at=1)
    app.archive.edit.move([4], "购物")
    app.close()
    home.database.write_bytes(b"ruined" * 999)
    (home.memory / "CORE.md").unlink()

    restore(home, snapshots.newest(home), force=True)
    with closing(App(home)) as again:
        again.archive.rescan()
        assert [again.archive.get(each).category for each in (1, 2, 4)] == ["票据账单", "出行", "购物"]
        assert "叫我小林" in again.memory.core()
