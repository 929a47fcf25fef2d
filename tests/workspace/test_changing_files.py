from pathlib import Path

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from kairos.errors import Refusal
from kairos.owner.outbox import State
from kairos.tools.registry import Call, Done
from kairos.workspace import changes, revisions


def test_the_owner_is_shown_exactly_what_will_change(desk):
    assert desk.ask("write_file", path="新/a.txt", content="一\u202e二") == "新建 新/a.txt：\n一\\u202e二"
    assert not (desk.folder / "新").exists()
    desk.put("b.txt", "".join(f"{n}\r\n" for n in range(1, 10)))
    shown = desk.ask("edit_file", path="b.txt", old="5", new="五")
    assert shown == "修改 b.txt：\n第 3 行起\n 3\n 4\n-5\n+五\n 6\n 7"


def test_a_change_too_long_for_a_message_is_sent_whole_and_its_end_still_counts(desk, owner):
    content = "很长的一行\n" * 1000
    shown = desk.ask("write_file", path="a.txt", content=content)
    assert desk.ask("write_file", path="a.txt", content=content) == shown
    [message] = owner.outbox.messages(State.WAITING)
    assert message.file.name in shown and len(shown) < 1200
    assert message.file.read_bytes().decode() == f"新建 a.txt：\n{content}"
    assert desk.ask("write_file", path="a.txt", content=content[:-2] + "!\n") != shown


@pytest.mark.parametrize(("old", "count"), [("没有", 0), ("x", 3), ("aa", 2)])
def test_an_edit_needs_exactly_one_match(desk, old, count):
    desk.put("a.txt", "x x x aaa")
    with pytest.raises(Refusal, match=f"匹配到 {count} 处"):
        desk.ask("edit_file", path="a.txt", old=old, new="y")


def test_the_bom_the_line_endings_and_the_mode_are_kept(desk):
    path = desk.put("a.sh", "\ufeff一\r\n二\r\n三\n")
    path.chmod(0o755)
    mode = path.stat().st_mode
    desk.run("edit_file", path="a.sh", old="一\n二", new="C:\\Users\\小林\n\\1☕")
    assert path.read_bytes().decode() == "\ufeffC:\\Users\\小林\r\n\\1☕\r\n三\n"
    desk.run("write_file", path="a.sh", content="甲\n乙\n")
    assert (path.read_bytes().decode(), path.stat().st_mode) == ("\ufeff甲\r\n乙\r\n", mode)


TEXT = st.lists(st.sampled_from(["a", "猫", " ", "\n", "\r\n", "\f", "\\"])).map("".join)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["", "\ufeff"]), TEXT, TEXT, TEXT)
def test_an_edit_leaves_every_other_byte_alone(tmp_path, mark, head, middle, tail):
    path = tmp_path / "a.txt"
    path.write_bytes(f"{mark}{head}<{middle}>{tail}".encode())
    revision = revisions.edited(path, f"<{middle}>".replace("\r\n", "\n"), "新")
    assert revision.after.decode() == f"{mark}{head}新{tail}"


@given(st.lists(st.sampled_from("abc")), st.lists(st.sampled_from("abc")))
def test_the_difference_shown_is_enough_to_make_the_new_file(old, new):
    assume(old and new and old != new)
    revision = revisions.Revision(Path("a"), "\n".join(old).encode(), "\n".join(new).encode())
    made, at = [], 0
    for line in revision.preview("a").split("\n")[1:]:
        if line.startswith("第"):
            made += old[at : (at := int(line.split()[1]) - 1)]
            continue
        if line[0] != "+":
            assert old[at] == line[1:]
            at += 1
        if line[0] != "-":
            made.append(line[1:])
    assert made + old[at:] == new


def test_undo_walks_back_through_an_edit_and_a_creation(desk, owner):
    assert desk.run("write_file", path="a.txt", content="一") == Done("✓ 已新建 a.txt")
    assert desk.run("edit_file", path="a.txt", old="一", new="二") == Done("✓ 已修改 a.txt")
    assert owner.journal.take_back("first").text == "✓ 已撤销：修改 a.txt"
    assert (desk.folder / "a.txt").read_bytes() == "一".encode()
    owner.journal.take_back("second")
    assert not (desk.folder / "a.txt").exists()


def test_undo_leaves_a_file_that_changed_since(desk, owner):
    desk.put("a.txt", "原来".encode("gbk"))
    desk.run("write_file", path="a.txt", content="new")
    path = desk.put("a.txt", "mine")
    with pytest.raises(Refusal, match="后来又被改过") as refusal:
        owner.journal.take_back("once")
    assert path.read_bytes() == b"mine"
    assert Path(str(refusal.value).split("内容在 ")[1].rstrip("。")).read_bytes() == "原来".encode("gbk")


@pytest.mark.parametrize("writes", range(5))
def test_a_crash_at_any_write_and_a_replay_change_the_file_once(desk, owner, monkeypatch, writes):
    path, call, write, done = desk.put("a.txt", "x"), Call("k", approved=True), changes.write_atomically, []

    def crashing(target, data):
        if len(done) < writes:
            done.append(write(target, data))
        if len(done) == writes:
            raise SystemExit

    with monkeypatch.context() as patched:
        patched.setattr(changes, "write_atomically", crashing)
        try:
            desk.run("edit_file", call, path="a.txt", old="x", new="xy")
        except SystemExit:
            assert writes < 4
    assert desk.run("edit_file", call, path="a.txt", old="x", new="xy") == Done("✓ 已修改 a.txt")
    assert path.read_bytes() == b"xy"
    owner.journal.take_back("once")
    assert path.read_bytes() == b"x" and owner.journal.latest() is None


def test_old_backups_are_dropped_and_undo_says_so(desk, owner, home, monkeypatch):
    monkeypatch.setattr(changes, "BACKUPS_KEPT", 1)
    for name in "ab":
        desk.put(name, "1")
        desk.run("write_file", path=name, content="2")
    owner.journal.take_back("b")
    with pytest.raises(Refusal, match="备份已经不在了"):
        owner.journal.take_back("a")


def test_ruffs_findings_go_back_to_the_model(desk):
    desk.put("ruff.toml", 'fix = true\nlint.ignore = ["ALL"]')
    written = desk.run("write_file", path="-a.py", content="import os\nprint(nope)\n")
    assert "-a.py:1 F401" in written.detail and "-a.py:2 F821" in written.detail
    assert len(desk.workspace.lint()) == 2
    broken = desk.run("edit_file", path="-a.py", old="nope)", new="os")
    assert "syntax" in broken.detail and broken.foreign
    assert desk.run("edit_file", path="-a.py", old="(os", new="(os)") == Done("✓ 已修改 -a.py")


def test_a_write_that_cannot_be_made_is_refused_before_anyone_is_asked(desk):
    desk.put("dir/a.txt", "same")
    for path, content, cause in [
        ("dir", "x", "文件夹"),
        ("dir/a.txt/b", "x", "有一段是文件"),
        ("dir/a.txt", "same", "不用改"),
        ("b.txt", "x" * (3 << 20), "上限 2 MB"),
    ]:
        with pytest.raises(Refusal, match=cause):
            desk.ask("write_file", path=path, content=content)
