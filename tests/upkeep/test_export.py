import csv
import io
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos.config import Home
from kairos.upkeep.export import as_text
from tests.bills.samples import invoice_xml
from tests.daemon import command_line, kairos


def test_the_index_is_written_for_excel_and_overwrites_nothing(app, tmp_path):
    app.archive.edit.retitle(1, "=1+1")
    app.archive.edit.annotate(1, '他说"好",\n第二行☕')
    app.archive.edit.delete([2])
    path = tmp_path / "索引.csv"
    assert "2 项" in kairos(app.home, "export", path).stdout
    data = path.read_bytes()
    assert data.startswith(b"\xef\xbb\xbf") and data.endswith(b"\r\n")
    first, last = csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    assert (first["标题"], first["备注"], last["编号"]) == ("'=1+1", '他说"好",\n第二行☕', "3")
    assert (app.home.root / last["文件"]).is_file()
    assert "已经存在" in kairos(app.home, "export", path).stderr


def test_an_export_is_always_a_csv_file_of_a_home_that_exists(app, tmp_path):
    assert "索引.csv" in kairos(app.home, "export", tmp_path / "索引.xlsx").stderr
    assert "3 项" in kairos(app.home, "export", tmp_path / "new" / "folder").stdout
    assert [each.suffix for each in (tmp_path / "new" / "folder").iterdir()] == [".csv"]
    assert "--home" in kairos(Home(tmp_path / "typo"), "export", tmp_path).stderr
    assert not (tmp_path / "typo").exists() and not (tmp_path / "索引.xlsx").exists()


@pytest.mark.skipif(os.name == "nt" or not shutil.which("git"), reason="needs modes and git")
def test_all_that_the_commands_write_in_a_checkout_is_private_and_ignored_by_git(tmp_path):
    (checkout := tmp_path / "checkout").mkdir()
    (bill := tmp_path / "发票.xml").write_bytes(invoice_xml())
    commands = [["add", bill], ["export"], ["export", "索引.csv"], ["export", "--markdown", "库"]]
    for command in [*commands, ["bills", "--pack", "报销.zip"], ["backup", "."]]:
        subprocess.run(command_line(Home(checkout), *command), cwd=checkout, umask=0o022, check=True)
    assert [each for each in checkout.rglob("*") if each.stat().st_mode & 0o077] == []
    shutil.copy(Path(__file__).parents[2] / ".gitignore", checkout)
    subprocess.run(["git", "init", "-q"], cwd=checkout, check=True)
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=checkout) == b"?? .gitignore\n"


@pytest.mark.parametrize(
    "text",
    [
        *("=A1", "+86 138", "-x", "@SUM(1)", "\t=1", "＝1", "007", "310101199001011234", "3-5", "1E5"),
        *("12:30 PM", "2027年1月6日", "Mar 5", "¥12.50", "(5)", "50%", "TRUE", "#N/A", "１２３"),
    ],
)
def test_what_excel_would_run_or_convert_is_marked_as_text(text):
    assert as_text(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "发票", "2026年报", "Python 3", "a=1", "Mary", "日"])
def test_plain_words_are_left_as_they_are(text):
    assert as_text(text) == text


def test_a_long_text_fits_one_cell():
    assert 30_000 < len(as_text("a" + "😀" * 40_000).encode("utf-16-le")) // 2 <= 32_767


@given(st.text("=+-@ \t\r\n\0'1a＝"))
def test_no_cell_starts_a_formula_and_none_loses_its_words(text):
    cell = as_text(text)
    assert not cell.lstrip().startswith(tuple("=+-@＝")) and cell.endswith(text.replace("\0", ""))
