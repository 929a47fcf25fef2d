import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from typer.testing import CliRunner

from kairos.cli import program
from kairos.errors import Refusal
from kairos.sight.layout import PICTURE_TOWER, TOKENIZER, WEIGHTS
from tests.daemon import kairos


@pytest.fixture
def sight(desk, hub):
    return desk.open(work=False).sight


def refusal(sight, *source):
    with pytest.raises(Refusal) as raised:
        sight.turn_on(*source)
    assert not sight.state().is_on
    return str(raised.value)


def run(home, *arguments, typed=""):
    """In this process, where the tiny model passes for the published one."""
    result = CliRunner().invoke(program, ["--home", str(home.root), *map(str, arguments)], input=typed)
    assert result.exit_code == 0, result.exception
    return result.output


def test_a_download_that_is_cut_goes_on_where_it_stopped_and_reports_its_progress(sight, hub, home):
    hub.cuts = [1000, 0]
    assert "接着下" in refusal(sight)
    hub.cuts, reports = [500], []
    assert sight.turn_on(report=reports.append).text.startswith("✓")
    assert hub.starts == [0, 1000, 1000, 1500]
    fetched = [each.done for each in reports if each.step == "下载模型"]
    assert fetched == sorted(fetched) and fetched[-1] == reports[0].total == sum(map(len, hub.files.values()))
    assert reports[-1].done == reports[-1].total
    assert sight.state(thorough=True).text == "已开启。" and not list(home.models.rglob(WEIGHTS))


def test_a_mirror_that_takes_no_ranges_is_read_from_the_start(sight, hub):
    hub.cuts, hub.takes_ranges = [1000], False
    sight.turn_on()
    assert hub.starts == [0, 0] and sight.is_ready


@pytest.mark.parametrize("status", [403, 404, 503])
def test_a_hub_that_refuses_is_named_with_the_other_ways(sight, hub, status):
    hub.status = status
    said = refusal(sight)
    assert f"HTTP {status}" in said and "HF_ENDPOINT" in said and "文件夹" in said


def test_an_endpoint_that_is_no_address_is_named(sight, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "127.0.0.1:1")
    assert "HF_ENDPOINT 要以" in refusal(sight)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-1] + bytes([data[-1] ^ 1]),
        lambda data: data * 2,
        lambda data: b"<html>login</html>",
    ],
)
def test_a_damaged_download_is_thrown_away(sight, hub, home, damage):
    hub.files[WEIGHTS] = damage(hub.files[WEIGHTS])
    assert f"{WEIGHTS} 校验不对" in refusal(sight)
    assert not list(home.models.rglob(WEIGHTS)) and list(home.models.rglob(TOKENIZER))


def test_too_little_room_is_refused_before_anything_is_fetched(sight, hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    assert "磁盘空间不够" in refusal(sight) and not hub.starts


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")
def test_a_disk_that_fills_up_meanwhile_is_named_and_what_was_fetched_stays(sight, home):
    downloads = home.models / "siglip2.download"
    downloads.mkdir(parents=True)
    (downloads / WEIGHTS).symlink_to("/dev/full")
    assert "磁盘满了" in refusal(sight) and (downloads / TOKENIZER).exists()


def test_a_local_folder_must_hold_the_published_files_whole(sight, published, tmp_path):
    assert "不是文件夹" in refusal(sight, tmp_path / "没有")
    folder = shutil.copytree(published, tmp_path / "copy")
    (folder / WEIGHTS).write_bytes((folder / WEIGHTS).read_bytes()[:-9])
    assert f"{WEIGHTS} 不完整" in refusal(sight, folder)
    (folder / TOKENIZER).unlink()
    assert f"缺少 {TOKENIZER}" in refusal(sight, folder)


def test_two_installs_do_not_run_at_once(sight, home):
    home.models.mkdir()
    with FileLock(home.models / "siglip2.lock"):
        assert "正在安装" in refusal(sight)


def test_off_keeps_the_model_unless_told_to_delete_it(home, installed, hub):
    hub.status = 403
    assert "识图已开启" in run(home, "sight", "on")
    assert "模型还留着" in run(home, "sight", "off") and installed.exists()
    assert "删掉了" in run(home, "sight", "off", "--delete") and not installed.exists()


def test_init_offers_it_and_goes_on_if_the_hub_refuses(home, hub):
    hub.status = 403
    assert "HTTP 403" not in run(home, "init", typed="\n\n\n")
    said = run(home, "init", typed="\n\nＹ\n")
    assert "HTTP 403" in said and "设置结束" in said


def test_doctor_finds_a_damaged_model_and_on_mends_it_from_a_folder(home, installed, published, hub):
    run(home, "sight", "on")
    (installed / PICTURE_TOWER).write_bytes(b"not a graph")
    assert "✗ 识图：识图模型的文件损坏了" in kairos(home, "doctor").stdout
    run(home, "sight", "on", published)
    assert (installed / PICTURE_TOWER).stat().st_size > 1000 and not hub.starts
    assert (published / WEIGHTS).exists()
