"""The real commands, killed just after they move a file, or on a small disk of their own."""

import os
import shlex
import subprocess
import sys

import pytest

from kairos.config import Home, load_settings
from kairos.upkeep.backup import back_up
from kairos.upkeep.setup.model_choice import keyed_addresses
from tests.bills.samples import invoice_rows, invoice_xml, pdf
from tests.daemon import Daemon, command_line, configure, kairos
from tests.servers.model import call
from tests.upkeep.test_doctor import found
from tests.upkeep.test_setup import OLD, store

DYING = """
import os, re, sys
from kairos.cli import main
pattern = sys.argv.pop(1)
def then_die(move):
    def moved(old, new):
        move(old, new)
        if re.search(pattern, str(new).replace(os.sep, "/")):
            os._exit(9)
    return moved
os.rename, os.replace = then_die(os.rename), then_die(os.replace)
main()
"""


def kill_after(pattern, home, *arguments, typed=""):
    """Runs a command until it has moved a file to a place that matches."""
    line = [sys.executable, "-c", DYING, pattern, *command_line(home, *arguments)[3:]]
    assert subprocess.run(line, input=typed.encode(), capture_output=True).returncode == 9


def litter(home):
    return [each for each in home.root.rglob("*") if each.name.startswith((".kairos-", "bills-", "tmp"))]


@pytest.mark.parametrize("place", ["/archive/.incoming/", "/archive/[^.]"])
def test_a_killed_import_leaves_no_second_copy(home, tmp_path, place):
    (bill := tmp_path / f"{'0' * 20}.xml").write_bytes(invoice_xml())
    kill_after(place, home, "add", bill)
    assert not found(home)  # A file that the index has lost track of would be stored again.
    assert kairos(home, "add", bill).returncode == 0
    [kept] = home.archive.rglob("*.xml")
    assert "(2)" not in kept.name and not found(home)


def test_what_a_killed_pack_leaves_goes_with_the_next_command(home, tmp_path):
    (bill := tmp_path / "发票.xml").write_bytes(invoice_xml())
    kairos(home, "add", bill)
    kill_after("/原件/", home, "bills", "--pack", tmp_path / "报销.zip")
    assert litter(home) and kairos(home, "categories").returncode == 0 and not litter(home)


@pytest.mark.parametrize("place", ["old-settings$", "kairos.toml$", r"\.env$"])
def test_a_killed_save_leaves_the_old_settings_whole_and_the_new_key_nowhere(home, model, place):
    store(home)
    model.answer = lambda request: call("add", a=17, b=25)
    kill_after(place, home, "init", "--provider", model.url, "--name", "chat", typed=f"{model.key}\n")
    assert keyed_addresses(load_settings(home.create())) == {(OLD, "sk-old")}
    assert not [
        each for each in home.root.rglob("*") if each.is_file() and model.key.encode() in each.read_bytes()
    ]


@pytest.mark.parametrize("place", ["restoring$", "/archive/"])
def test_after_a_killed_restore_each_command_says_how_to_finish_it(app, tmp_path, place):
    made = back_up(app.home, tmp_path / "made.zip", with_keys=False)
    kill_after(place, new := Home(tmp_path / "new"), "restore", made.path)
    said = kairos(new, "search", "便条").stderr
    assert "还没有做完" in said and not new.database.exists()
    assert kairos(new, *shlex.split(said.splitlines()[-1])[3:]).returncode == 0
    assert "3 个文件都和校验值一致" in found(new, "fine")["存档"] and not litter(new)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names are always Unicode")
def test_add_works_under_the_c_locale(home, tmp_path, monkeypatch, cold_start):
    (note := tmp_path / "笔记.txt").write_text("会议纪要", "utf-8")
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    assert "已存档 #1" in kairos(home, "add", note).stdout and list(home.archive.glob("*/0001-*.txt"))


@pytest.mark.usefixtures("cold_start")
def test_add_names_a_file_that_the_daemons_worker_keeps_failing_at(home, wechat, tmp_path, monkeypatch):
    wechat.log_in(home)
    configure(home, ilink=wechat.section())
    (note := tmp_path / "笔记.txt").write_text("会议纪要", "utf-8")
    program = "import kairos.archive.filing.pool as p, kairos.cli as c; p.Filing._label = None; c.main()"
    with monkeypatch.context() as patch:
        patch.setattr(
            "tests.daemon.command_line",
            lambda home, _: [sys.executable, "-c", program, "--home", home.root, "run"],
        )
        daemon = Daemon(home).start()
    try:
        ran = kairos(home, "add", note)
    finally:
        daemon.kill()
    assert ran.returncode == 1 and "还没整理好" in ran.stderr and "Traceback" not in ran.stderr


def test_a_full_disk_is_named_leaves_no_cut_file_and_the_same_command_then_works(tmp_path):
    (tmp_path / "disk").mkdir()
    mount = ["unshare", "-rm", "sh", "-ec", 'mount -t tmpfs -o size=16m none disk; exec "$@"', "-"]
    if sys.platform != "linux" or subprocess.run([*mount, "true"], cwd=tmp_path).returncode:
        pytest.skip("no private mount can be made here")
    (tmp_path / "in").mkdir()
    for number in range(20):
        (tmp_path / f"in/{number}.txt").write_text(os.urandom(9000).hex(" ", 3), "ascii")
    (tmp_path / "in/发票.pdf").write_bytes(pdf(invoice_rows()) + b"%" + os.urandom(300_000).hex().encode())
    script = """
        kairos() { "$0" -m kairos --home disk/home "$@"; }
        leaving() {
            fallocate -l $(( $(df -k --output=avail disk | tail -1) - $1 ))K disk/filler; shift
            kairos "$@" 2>&1 && echo passed; find disk -name 'cut*' -type f; rm disk/filler
            kairos "$@" >/dev/null 2>&1; echo "then $?"; rm -rf disk/cut*
        }
        kairos categories >/dev/null
        leaving 900 add in; leaving 900 bills --pack disk/cut.zip
        leaving 200 export disk/cut.csv; leaving 200 export --markdown disk/cut
    """
    said = subprocess.check_output(
        [*mount, "sh", "-c", script, sys.executable], cwd=tmp_path, encoding="utf-8"
    )
    *runs, end = said.split("then 0\n")
    assert (len(runs), end) == (4, ""), said
    assert all(each.endswith("磁盘满了，写不进去。请清理出一些空间。\n") for each in runs), said
    assert "Traceback" not in said
