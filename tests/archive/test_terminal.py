import json
from types import SimpleNamespace
from unittest.mock import ANY

import pytest
from typer.testing import CliRunner

from kairos.archive.dependencies import Description
from kairos.cli import archive as cli
from tests.calling import Actions, without_titles


@pytest.fixture
def kairos(desk, monkeypatch):
    """The commands beside a daemon: they have an archive of their own, and no workers."""
    desk.open()
    no_bills = SimpleNamespace(describe=lambda item: Description())
    app = SimpleNamespace(archive=desk.open(work=False), bills=no_bills, db=desk.db, work=desk.pool.wake)
    app.agenda = SimpleNamespace(events=SimpleNamespace(of=lambda items: []))
    app.executor = Actions(desk.db, desk.owner, [], app.archive).executor
    monkeypatch.setattr(cli, "open_app", lambda context: app)
    monkeypatch.setattr("kairos.cli.context.open_app", lambda context: app)
    return lambda *arguments, **streams: CliRunner(**streams).invoke(cli.commands, list(map(str, arguments)))


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "资料"
    (folder / "里面").mkdir(parents=True)
    for name, text in (("甲.txt", "停车费 --force ☕"), ("里面/乙.txt", "水电费"), (".DS_Store", "x")):
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def objects(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_add_files_a_folder_and_prints_only_json(desk, kairos, folder):
    result = kairos("add", folder, "--json")
    added = objects(result)
    assert result.exit_code == 0 and "2/2" in result.stderr
    assert [each.pop("source") for each in added] == [str(folder / "甲.txt"), str(folder / "里面" / "乙.txt")]
    assert [set(each) for each in added] == [{"id", "category", "title", "path"}] * 2
    dated = [each | {"date": ANY} for each in added]
    assert objects(kairos("search", "水电", "--json")) == dated[1:]
    assert objects(kairos("search", "--force", "--json")) == dated[:1]
    assert "已存档过 #1" in kairos("add", folder / "甲.txt").stdout
    assert desk.messages() == []


def test_add_names_what_it_refused_and_files_the_rest(kairos, folder):
    (folder / "坏.png").write_bytes(b"not a picture")
    with (folder / "大.png").open("wb") as huge:
        huge.truncate(82 * 2**20)
    result = kairos("add", folder, folder / "没有.png", "--json")
    assert result.exit_code == 1 and len(objects(result)) == 2
    assert all(cause in result.stderr for cause in ("坏.png：图片损坏", "82.0 MB", "没有.png：没有这个文件"))


def test_every_correction_can_be_made_from_the_terminal(desk, kairos, folder):
    kairos("add", folder)
    assert without_titles(kairos("move", "#1", "２", "报销").stdout) == "✓ 已移动 #1 #2 →【报销】\n"
    for command in ("retitle 1 停车", "note 1 已报", "rename 报销 财务", "delete 1 2", "undelete 1"):
        assert kairos(*command.split()).stdout.startswith("✓ ")
    assert kairos("categories").stdout.split() == ["1", "财务"]
    assert "#1【财务】《停车》" in kairos("search", "已报", "--category", "财务").stdout


def test_output_survives_a_gbk_pipe(desk, kairos, folder):
    kairos("add", folder)
    desk.archive.edit.retitle(1, "拿铁☕")
    assert objects(kairos("search", "拿铁", "--json", charset="gbk"))[0]["title"] == "拿铁☕"
    assert "拿铁" in kairos("search", "拿铁", charset="gbk").stdout


def test_what_is_no_number_is_named_in_words(kairos):
    result = kairos("move", "3,4", "报销")
    assert result.exit_code == 2 and "“3,4”不是编号" in result.stderr


def test_a_files_name_sends_no_escape_code_to_the_terminal_and_stays_whole_in_json(kairos, tmp_path):
    (path := tmp_path / "停车\x9b2J.txt").write_text("停车费", "utf-8")
    assert objects(kairos("add", path, "--json"))[0]["source"] == str(path)
    assert kairos("add", path).stdout.endswith("停车2J.txt\n")
