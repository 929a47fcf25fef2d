import json
import re
from urllib.parse import unquote

from tests.daemon import kairos

TITLE = '../[[别处]] #1 %20 "a": <b>'


def test_each_item_is_a_page_that_links_its_original_and_text_stays_text(app, tmp_path):
    app.archive.edit.retitle(1, TITLE)
    app.archive.edit.annotate(1, "```\n---\n![](http://example.invalid/a.png)")
    app.archive.edit.delete([2])
    app.archive.memos.save("门禁 8842#", key="memo")
    vault = tmp_path / "库"
    assert "已导出 3 项" in kairos(app.home, "export", "--markdown", vault).stdout
    first, _, memo = sorted(vault.glob("*/*.md"), key=lambda page: page.name)
    _, front, body = first.read_text("utf-8").split("---\n", 2)
    assert json.loads(re.search("^title: (.*)", front, re.M)[1]) == TITLE
    assert not re.search(r"[#\[\]%]", first.name) and "[[" not in body
    assert "````text\n```\n---\n![](http://example.invalid/a.png)\n````" in body
    original = first.parent / unquote(re.search(r"\[原件\]\((\S+)\)", body)[1])
    assert original.read_bytes() == app.archive.get(1).path.read_bytes()
    assert "secret: true" in memo.read_text("utf-8")
    assert [each.suffixes for each in memo.parent.glob("原件/0004*")] == [[".md", ".txt"]]


def test_it_overwrites_nothing_and_names_an_original_that_is_absent(app, tmp_path):
    app.archive.get(1).path.unlink()
    assert "#1 的原件不在" in kairos(app.home, "export", "--markdown", tmp_path / "库").stdout
    assert "没有覆盖" in kairos(app.home, "export", "--markdown", tmp_path / "库").stderr
    assert "存档文件夹里面" in kairos(app.home, "export", "--markdown", app.home.archive / "库").stderr
