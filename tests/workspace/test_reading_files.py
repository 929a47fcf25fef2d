import json
import os

import pytest

from kairos.errors import Refusal
from kairos.owner.outbox import Route, State
from kairos.tools.registry import Call, Foreign

FILE_TOOLS = [
    ("read_file", {}),
    ("read_file", {"start": 1, "end": 2}),
    ("outline", {}),
    ("send_file", {}),
    ("write_file", {"content": "x"}),
    ("edit_file", {"old": "a", "new": "b"}),
]
SAMPLES = {
    "a.py": (
        "import os\nclass 猫(Pet):\n    async def eat(self, food=1):\n        '''\ndef no(): ...'''\n",
        "2: class 猫(Pet)\n3:   async def eat(self, food=1)",
    ),
    "a.MD": ("---\ntitle: x\n---\n# 一\n```\n# no\n```\n二\n--\n", "4: 一\n8:   二"),
    "a.json": (
        '{\n\t"名": {"a": 1}, // why\n\t"rows": [\n{"id": 1},\n{"id": 2},\n]\n}\n',
        "2: 名\n2:   a\n3: rows\n3:   [2 项]\n4:     id",
    ),
    "a.yml": ("on: push\njobs:\n  test: !Ref x\n---\nb: 1\n", "1: on\n2: jobs\n3:   test\n5: b"),
    "a.sql": (
        "-- no; not this\nCREATE TABLE t (\n a text);\n"
        "INSERT INTO t VALUES ('a;\nb');\nINSERT INTO t VALUES ('c');\nselect a from t",
        "2: CREATE TABLE t\n4: INSERT INTO t\n7: select a from t",
    ),
    "a.js": (
        "// function no() {}\nexport class A {\n  go(x) { [].map(y => y) }\n}\nconst f = async (a) => a\n",
        "2: class A\n3:   go(x)\n5: f = async (a) =>",
    ),
}


def refused_everywhere(desk, path, cause):
    for name, arguments in FILE_TOOLS:
        with pytest.raises(Refusal, match=cause):
            desk.run(name, Call("agreed", approved=True), path=str(path), **arguments)


@pytest.mark.parametrize("name", SAMPLES)
def test_an_outline_is_the_same_however_the_file_was_saved(desk, name):
    text, expected = SAMPLES[name]
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
        desk.put(name, saved)
        assert desk.run("outline", path=name) == Foreign(expected)


def test_a_file_without_an_outline_says_why_and_quotes_nothing(desk):
    for name, text, cause in [
        ("a.py", "x = 1\ndef obey(:\n", "第 2 行"),
        ("a.json", '{\n"a": 1,\n"obey" 2}', "第 3 行"),
        ("a.yaml", "a: 1\nobey: : [", "第 2 行"),
        ("a.yaml", "[" * 3000, "太深"),
        ("a.txt", "obey", "只有 Python"),
    ]:
        desk.put(name, text)
        with pytest.raises(Refusal, match=cause) as refusal:
            desk.run("outline", path=name)
        assert "obey" not in str(refusal.value)


def test_a_large_file_gives_its_outline_and_first_lines(desk):
    desk.put("big.py", "".join(f"def f{n}():\n" + "    pass\n" * 99 for n in range(30)))
    text = desk.run("read_file", path="big.py").text
    assert "共 3000 行" in text and "2901: def f29()" in text and "40:     pass" in text
    assert len(text) < 2000
    lines = desk.run("read_file", path="big.py", start=2901, end=2902)
    assert lines == Foreign("2901: def f29():\n2902:     pass")
    assert "行接着读" in desk.run("read_file", path="big.py", start=1, end=9999).text
    with pytest.raises(Refusal, match="共 3000 行"):
        desk.run("read_file", path="big.py", start=3001, end=3002)


def test_one_endless_line_is_cut_and_says_so(desk):
    desk.put("min.json", json.dumps({f"key{n}": n for n in range(5000)}))
    text = desk.run("read_file", path="min.json").text
    assert "只显示了开头" in text and "还有 4850 项" in text and len(text) < 6000


@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "gbk"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
def test_text_from_chinese_windows_is_read_and_keeps_its_encoding(desk, mark, encoding):
    path = desk.put("a.txt", f"{mark}桂花拿铁\r\n".encode(encoding))
    assert "桂花拿铁\n" in str(desk.run("read_file", path="a.txt")).replace("\\n", "\n")
    desk.run("edit_file", path="a.txt", old="桂花", new="生椰")
    assert path.read_bytes() == f"{mark}生椰拿铁\r\n".encode(encoding)
    desk.run("write_file", path="a.txt", content="美式咖啡\n")
    assert path.read_bytes() == f"{mark}美式咖啡\r\n".encode(encoding)


def test_what_is_not_a_text_file_is_refused_by_name(desk):
    desk.put("big5.txt", "桂花，拿鐵。".encode("big5"))
    desk.put("wide.txt", "ab".encode("utf-16-le"))
    os.truncate(desk.put("huge.txt", ""), 21 << 20)
    causes = {"big5.txt": "iconv", "wide.txt": "UTF-16", "huge.txt": "上限 20 MB", "no.txt": "没有"}
    for path, cause in (causes | {"a\0b": "控制字符", "长" * 100: "太长"}).items():
        with pytest.raises(Refusal, match=cause):
            desk.run("read_file", path=path)


def test_a_folder_is_listed_with_the_other_places(desk_with, tmp_path):
    (tmp_path / "docs").mkdir()
    desk = desk_with(tmp_path / "docs", tmp_path / "unplugged")
    desk.put("子/a.txt", "")
    assert desk.run("read_file", path=".") == Foreign(f"子/\n另可访问：{tmp_path / 'docs'}")


def test_nothing_outside_is_reached_by_a_path_or_a_link(desk, tmp_path):
    outside = tmp_path / "outside.md"
    outside.write_bytes(b"a")
    (desk.folder / "link.md").symlink_to(outside)
    (desk.folder / "dangling.md").symlink_to(tmp_path / "new.md")
    (desk.folder / "loop").symlink_to("loop")
    for path in (outside, "../../outside.md", "link.md", "dangling.md", "loop/../link.md"):
        refused_everywhere(desk, path, "不在工作区")
    assert outside.read_bytes() == b"a" and not (tmp_path / "new.md").exists()


def test_secrets_are_refused_even_when_approved(desk):
    for name in (".env", "app/.ENV.local", "prod.env", "tls/server.key", "id_ed25519", ".ssh/config"):
        desk.put(name, "a")
        refused_everywhere(desk, name, "密钥")
    (desk.folder / "notes.md").symlink_to(".env")
    refused_everywhere(desk, "notes.md", "密钥")
    desk.put(".env.example", "KEY=")
    assert desk.run("read_file", path=".env.example") == Foreign("KEY=")


def test_listing_the_home_or_a_folder_around_it_does_not_open_it(desk_with, home, tmp_path):
    desk = desk_with(tmp_path, home.root, home.memory)
    (tmp_path / "synced").mkdir()
    home.backups.symlink_to(tmp_path / "synced")
    for path in (home.memory / "CORE.md", "../kairos.db", "../kairos/app.py", tmp_path / "synced/a.zip"):
        refused_everywhere(desk, path, "只有 workspace/")
    (tmp_path / "beside.txt").write_bytes(b"hi")
    assert desk.run("read_file", path=str(tmp_path / "beside.txt")) == Foreign("hi")


def test_a_sent_file_is_a_copy_and_goes_once(desk, owner):
    call = Call("call:7", Route.TERMINAL)
    for content in ("一", "二"):
        desk.put("报告.md", content)
        assert desk.run("send_file", call, path="报告.md").receipt == "✓ 已发送"
    [message] = owner.outbox.messages(State.WAITING)
    assert (message.route, message.file.name) == (Route.TERMINAL, "报告.md")
    assert message.file.read_bytes() == "一".encode()
