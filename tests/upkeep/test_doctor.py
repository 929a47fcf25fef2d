import os
import shutil
import time
from collections import namedtuple
from contextlib import closing

import pytest
from filelock import FileLock

from kairos.app import App
from kairos.upkeep import heartbeat, home_checks, snapshots
from kairos.upkeep.doctor import examine
from tests.daemon import configure, kairos
from tests.servers.model import call


def found(home, level="problem", fix=False):
    """By the check's name."""
    with closing(App(home)) as app:
        return {name: each.text for name, each in examine(home, app.checks, fix=fix) if each.level == level}


def test_a_home_with_no_model_login_or_second_route_has_advice_and_no_problem(app):
    assert not found(app.home)
    assert {"聊天模型", "微信", "备用通道", "备份"} <= found(app.home, "advice").keys()


def test_broken_settings_are_named_and_the_rest_of_the_home_is_still_checked(home):
    home.settings.write_text("[modle]\nname = 'x'", encoding="utf-8")
    examined = kairos(home, "doctor")
    assert (examined.returncode, examined.stderr) == (1, "")
    assert all(words in examined.stdout for words in ("modle", "✓ 数据库", "✓ 磁盘", "发现 1 个问题"))


@pytest.mark.parametrize("start", [0, 8192])
def test_a_damaged_database_is_left_alone_and_the_way_back_is_named(app, start):
    snapshots.take(app.home, "daily")
    app.close()
    with app.home.database.open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 16384)
    before = app.home.database.read_bytes()
    examined = kairos(app.home, "doctor", "--fix")
    assert (examined.returncode, examined.stderr) == (1, "")
    assert f'kairos restore --force "{snapshots.newest(app.home)}"' in examined.stdout
    assert app.home.database.read_bytes() == before


def test_each_model_is_really_tried_and_neither_wechat_nor_the_push_address_is(home, model, wechat):
    wechat.log_in(home)
    others = {"vision": {"name": "eyes"}, "review": {"name": "judge"}, "embedding": {"name": "sense"}}
    push = {"url": wechat.url.replace("http", "json")}
    configure(home, model=model.section(), ilink=wechat.section(), push=push, **others)
    model.answer = lambda request: call("add", a=17, b=25) if request.tools else "绿色"
    assert {"聊天模型", "看图模型", "审查模型", "语义模型", "备用通道"} <= found(home, "fine").keys()
    assert [(each.model, len(each.images)) for each in model.requests] == [
        ("chat", 0),
        ("eyes", 1),
        ("judge", 0),
    ]
    assert not wechat.calls

    model.answer = "不知道"
    assert found(home).keys() == {"聊天模型", "看图模型"}
    configure(home, model=model.section() | {"api_key": "sk-mistyped"}, push={"url": "nonsense"}, **others)
    wrong = found(home)
    assert len(wrong) == 5 and "kairos init" in wrong["聊天模型"] and "sk-mistyped" not in str(wrong)


def test_an_altered_file_is_a_problem_that_fix_does_not_hide(app):
    path = app.archive.get(2).path
    path.write_bytes(b"bit rot")
    assert found(app.home, fix=True)["存档"].startswith("#2 的文件和存档时不一样")
    assert path.read_bytes() == b"bit rot"


def test_fix_follows_files_that_were_moved_dropped_in_or_removed_by_hand(app):
    (app.home.archive / "出行").mkdir()
    app.archive.get(1).path.rename(app.home.archive / "出行" / "0001-便条1.txt")
    app.archive.get(2).path.unlink()
    (app.home.archive / "出行" / "行程.txt").write_text("周六去苏州", encoding="utf-8")
    wrong = found(app.home)
    assert "#1 #2" in wrong["存档"] and "行程.txt" in wrong["索引"]
    assert not found(app.home, fix=True)
    assert app.archive.categories() == {"出行": 2, "票据账单": 1}
    assert "#2" in found(app.home, "advice")["存档"]


def test_a_file_in_no_category_is_a_problem_and_a_mere_copy_is_advice(app):
    (app.home.archive / "散落.txt").write_bytes(b"astray")
    (app.home.archive / "票据账单" / ".DS_Store").write_bytes(b"litter")
    shutil.copy(app.archive.get(1).path, app.home.archive / "票据账单" / "副本.txt")
    assert found(app.home, fix=True)["索引"].startswith("archive/散落.txt 不在任何分类")
    assert found(app.home, "advice")["索引"].startswith("archive/票据账单/副本.txt 是")


def test_memory_disk_lint_and_a_spoiled_login_are_each_reported(app, monkeypatch):
    (app.home.memory / "CORE.md").write_text(f"- {'长' * 7000}\n", encoding="utf-8")
    (app.home.workspace / "a.py").write_text("print(missing)\n", encoding="utf-8")
    (app.home.secrets / "ilink-login.json").touch(0o600)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(2**20))
    wrong = found(app.home)
    assert wrong.keys() == {"记忆", "工作区", "磁盘", "微信"}
    assert "a.py:1 F821" in wrong["工作区"] and "kairos login" in wrong["微信"]


def test_fix_removes_old_logs_and_snapshots_but_no_backup_or_undo_copy(home, monkeypatch):
    monkeypatch.setattr(home_checks, "MOST_LOGS", 1000)
    old = ["logs/kairos.2020-01-01.log", "backups/snapshots/20200101-000000Z-daily.zip"]
    kept = [f"backups/snapshots/2020010{day}-000000Z-daily.zip" for day in range(2, 9)]
    kept += [f"backups/kairos-{number}.zip" for number in range(6)]
    kept += ["backups/files/ab/before", "backups/snapshots/20190101-000000Z-upgrade.zip"]
    for name in old + kept:
        (home.root / name).parent.mkdir(parents=True, exist_ok=True)
        (home.root / name).write_bytes(b"x" * 2000)
    assert found(home).keys() == {"日志", "快照"}
    assert "6 份备份" in found(home, fix=True).pop("快照") and "日志" not in found(home)
    assert [name for name in old + kept if (home.root / name).exists()] == kept


@pytest.mark.skipif(os.name == "nt", reason="no modes there")
def test_fix_hides_keys_that_others_could_read(home):
    home.env.touch()
    home.env.chmod(0o644)
    home.root.chmod(0o755)
    assert "密钥" in found(home)
    assert found(home, "fine", fix=True)["密钥"].startswith("已处理")
    assert home.env.stat().st_mode & 0o777 == 0o600


def test_health_needs_both_the_lock_and_a_fresh_pulse(home):
    heartbeat.write_state(home, "login")
    assert heartbeat.read_state(home) == "stopped"
    with FileLock(home.daemon_lock):
        assert kairos(home, "health").returncode == 0
        assert "kairos login" in found(home)["微信"]
        os.utime(home.spool / "pulse", (0, time.time() - 600))
        assert kairos(home, "health").returncode == 1


def test_an_emptied_database_is_not_called_whole(home):
    home.database.write_bytes(b"")
    (finding,) = home_checks.database(home)
    assert finding.level == "advice" and "是空的" in finding.text


def test_a_refused_key_is_told_its_next_step_once(home, model):
    configure(home, model=model.section() | {"api_key": "wrong"})
    assert found(home)["聊天模型"].count("kairos init") == 1


def test_advice_on_a_missing_model_or_route_names_the_page_too(home):
    advice = found(home, "advice")
    assert all("网页的“设置”" in advice[name] for name in ("聊天模型", "看图模型", "备用通道"))
