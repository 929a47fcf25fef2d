import json
import os
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config
from pydantic import SecretStr

from kairos.app import App
from kairos.config import Home, Section, Settings, load_settings
from kairos.db import Database
from kairos.db.schema import MIGRATIONS, revisions, stored_revision
from kairos.errors import Refusal
from kairos.memory import Part
from kairos.upkeep import backup, snapshots
from kairos.upkeep.backup import back_up
from kairos.upkeep.doctor import examine
from kairos.upkeep.restore import restore
from tests.assistant import label
from tests.daemon import Daemon, configure, kairos
from tests.pictures import screenshot
from tests.waiting import until


def restored(made, tmp_path):
    other = Home(tmp_path / "new home")
    restore(other, made.path, force=False)
    return closing(App(other))


def problems(app):
    return [each.text for _, each in examine(app.home, app.checks, fix=False) if each.level == "problem"]


def contents(made):
    with zipfile.ZipFile(made.path) as file:
        return {name: file.read(name) for name in file.namelist()}


def test_a_backup_taken_during_a_burst_of_images_restores_to_a_whole_home(assistant, wechat, tmp_path):
    home, sent = assistant.home, []
    assistant.roles["filing"] = lambda request: label(("出行", "购物", "照片")[len(sent) % 3])
    assistant.configure(vision={"name": "eyes"})

    def send_more():
        sent.append(screenshot(f"picture {len(sent)}", width=300))
        wechat.send_image(sent[-1])

    with Daemon(home), closing(App(home)) as beside:
        while len(sent) < 20:
            send_more()
        until(lambda: sum(beside.archive.categories().values()) >= 5)
        with ThreadPoolExecutor(1) as pool:
            backing_up = pool.submit(kairos, home, "backup", tmp_path / "burst.zip")
            while not wait([backing_up], 0.03).done:
                send_more()
                beside.archive.edit.move([1, 2, 3], ("甲", "乙")[len(sent) % 2])
        made = backing_up.result()
        assert "Kairos 在运行" in kairos(home, "health").stdout
    assert (made.returncode, "⚠" in made.stdout) == (0, False), made.stdout + made.stderr

    other = Home(tmp_path / "new home")
    assert kairos(other, "restore", tmp_path / "burst.zip").returncode == 0
    configure(other)  # The key stayed behind, and so no model is tried.
    examined = kairos(other, "doctor")
    assert (examined.returncode, "副本" in examined.stdout) == (0, False), examined.stdout
    kept = [path.read_bytes() for path in other.archive.rglob("*.png")]
    assert 5 <= len(kept) < len(sent)
    assert sorted(kept) == sorted(sent[: len(kept)])
    assert f"{len(kept)} 个文件都和校验值一致" in examined.stdout


def test_files_that_move_come_and_go_after_the_freeze_are_stored_as_they_were(app, tmp_path, monkeypatch):
    before = {number: app.archive.get(number).path.relative_to(app.home.root) for number in (1, 2, 3)}
    freeze = snapshots.freeze

    def freeze_and_carry_on(home, bundle):
        frozen = freeze(home, bundle)
        app.archive.edit.rename_category("票据账单", "报销")
        app.archive.edit.retitle(2, "改了名")
        app.archive.edit.delete([3])
        app.archive.intake.take_file(b"late", "late.txt", key="late", route=None, received_at=1)
        app.archive.edit.move([4], "出行")
        app.memory.edit.remember("后来的规矩", key="late", part=Part.CORE)
        return frozen

    monkeypatch.setattr(snapshots, "freeze", freeze_and_carry_on)
    made = back_up(app.home, None, with_keys=False)
    assert (made.items, made.remarks) == (3, [])
    with restored(made, tmp_path) as new:
        files = {each.relative_to(new.home.root) for each in new.home.archive.rglob("*.txt")}
        assert files == set(before.values())
        assert "叫我小林" in new.memory.core() and "后来" not in new.memory.core()
        assert not problems(new)


def test_what_the_owner_did_by_hand_and_what_rows_refer_to_is_kept(app, tmp_path):
    home = app.home
    app.archive.get(1).path.rename(home.archive / "票据账单" / "手动改名.txt")
    kept = [
        "archive/票据账单/新的.txt",
        "backups/files/ab/before",
        "spool/out/cd/图.png",
        "spool/refused/9-x",
    ]
    for name in [*kept, "workspace/run.sh", "spool/copies/scratch", "logs/kairos.log"]:
        (home.root / name).parent.mkdir(parents=True, exist_ok=True)
        (home.root / name).write_text(name, encoding="utf-8")
    (home.workspace / "run.sh").chmod(0o755)
    os.utime(home.workspace / "run.sh", (1000, 1000))
    made = back_up(home, None, with_keys=False)
    assert "#1 的文件不在原处" in made.remarks[0]
    assert not [name for name in contents(made) if name.startswith(("logs", "spool/copies"))]
    with restored(made, tmp_path) as new:
        assert [(new.home.root / name).read_text("utf-8") for name in kept] == kept
        script = new.home.workspace / "run.sh"
        assert os.access(script, os.X_OK) and script.stat().st_mtime == 1000
        new.archive.rescan()
        assert new.archive.get(1).title == "手动改名"


def test_keys_stay_behind_unless_asked_for(app, tmp_path):
    home = app.home
    model = {"provider": "deepseek", "api_key": "SECRET-1"}
    server = {"command": "notes", "env": {"TOKEN": "SECRET-2"}}
    configure(home, model=model, push={"url": "SECRET-3"}, wechaty={"token": "SECRET-4"}, mcp={"a": server})
    with home.settings.open("a", encoding="utf-8") as file:
        file.write('# api_key = "SECRET-5"\n')
    for number, path in enumerate((home.env, home.secrets / "login.json", home.workspace / ".env"), 6):
        path.write_text(f"KEY=SECRET-{number}", encoding="utf-8")

    plain = back_up(home, tmp_path / "plain.zip", with_keys=False)
    assert b"SECRET" not in b"".join(contents(plain).values())
    with restored(plain, tmp_path) as new:
        assert (new.settings.model.provider, new.settings.mcp["a"].command) == ("deepseek", "notes")

    whole = back_up(home, tmp_path / "whole.zip", with_keys=True)
    assert all(f"SECRET-{n}".encode() in b"".join(contents(whole).values()) for n in range(1, 9))
    restore(third := Home(tmp_path / "third"), whole.path, force=False)
    assert load_settings(third).model.api_key.get_secret_value() == "SECRET-1"
    if os.name != "nt":
        assert {each.stat().st_mode & 0o777 for each in (whole.path, third.env)} == {0o600}


def test_every_secret_setting_is_one_that_a_backup_leaves_out():
    fields = [pair for shape in (Settings, *Section.__subclasses__()) for pair in shape.model_fields.items()]
    secret = {name for name, field in fields if SecretStr.__name__ in str(field.annotation)}
    assert "api_key" in secret
    assert backup._without_keys(dict.fromkeys(secret, "x")) == {}


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_a_link_in_the_workspace_is_named_and_not_followed(app):
    app.home.env.write_text("KEY=SECRET", encoding="utf-8")
    (app.home.workspace / "notes").symlink_to(app.home.env)
    (app.home.workspace / "up").symlink_to(app.home.root)
    made = back_up(app.home, None, with_keys=False)
    assert [each.split()[0] for each in made.remarks] == ["workspace/notes", "workspace/up"]
    assert b"SECRET" not in b"".join(contents(made).values())


def test_a_backup_needs_no_working_settings(app):
    app.home.settings.write_text("api_key ＝ “SECRET”", encoding="utf-8")
    made = back_up(app.home, None, with_keys=False)
    assert made.items == 3 and "kairos.toml" not in contents(made) and "格式有误" in made.remarks[0]


def test_a_backup_overwrites_nothing_and_never_holds_itself(app, tmp_path):
    (taken := tmp_path / "taken.zip").write_bytes(b"mine")
    with pytest.raises(Refusal, match="已经存在"):
        back_up(app.home, taken, with_keys=False)
    with pytest.raises(Refusal, match="换一个位置"):
        back_up(app.home, app.home.workspace / "a.zip", with_keys=False)
    with pytest.raises(Refusal, match="--home"):
        back_up(Home(tmp_path / "typo"), None, with_keys=False)
    assert taken.read_bytes() == b"mine"


def test_a_backup_that_fails_leaves_no_file(app, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(Refusal, match="磁盘满了"):
        back_up(app.home, tmp_path / "out", with_keys=False)
    assert not list((tmp_path / "out").iterdir())


def test_a_database_is_snapshotted_before_it_is_migrated(tmp_path):
    home = Home(tmp_path / "old").create()
    with closing(Database(home.database)) as db, db.write() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, revisions()[-2])
    (home.memory / "CORE.md").write_text("- 叫我小林\n", encoding="utf-8")
    for _ in range(2):
        App(home).close()
    [snapshot] = snapshots.folder(home).iterdir()
    restore(home, snapshot, force=True)
    assert stored_revision(home.database) == revisions()[-2]
    assert "小林" in (home.memory / "CORE.md").read_text("utf-8")


def test_a_lost_database_is_rebuilt_with_the_same_numbers(app):
    app.archive.edit.delete([1])
    app.archive.edit.move([3], "出行")
    app.close()
    for path in app.home.root.glob("kairos.db*"):
        path.unlink()
    examined = kairos(app.home, "doctor")
    assert examined.returncode == 0 and "按原编号重建" in examined.stdout
    found = map(json.loads, kairos(app.home, "search", "便条", "--json").stdout.splitlines())
    assert {each["id"]: each["category"] for each in found} == {2: "票据账单", 3: "出行"}


def test_a_database_from_a_newer_release_is_refused_untouched(app):
    app.close()
    with closing(sqlite3.connect(app.home.database)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = app.home.database.read_bytes()
    for arguments in (["doctor", "--fix"], ["backup"]):
        ran = kairos(app.home, *arguments)
        assert ran.returncode == 1 and "请先升级" in ran.stdout + ran.stderr
    assert app.home.database.read_bytes() == before
