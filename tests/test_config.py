from zoneinfo import ZoneInfo

import pytest
import tzlocal

from kairos.config import Home, load_settings
from kairos.errors import Refusal

CLEAN = 'timezone = "Asia/Shanghai"\n[model]\nprovider = "deepseek"\n'


@pytest.mark.parametrize(
    "saved",
    [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), "# 我的设置\n\n" + CLEAN.replace("deep", " Deep")],
)
def test_settings_read_the_same_however_they_were_saved(home, saved):
    home.settings.write_bytes(saved.encode())
    settings = load_settings(home)
    assert (settings.zone.key, settings.model.provider) == ("Asia/Shanghai", "deepseek")


@pytest.mark.parametrize(
    ("saved", "named"),
    [
        (b"[archive]\nworkers = 0", "archive.workers"),
        (b"[model]\napikey = 'x'", "model.apikey"),
        ("timezone = '北京'".encode(), "时区"),
        ("timezone ＝ “UTC”".encode(), "半角"),
        ("[model]\napi_key = 'ｓｋ'".encode(), "全角"),
        ("# 设置".encode("gbk"), "UTF-8"),
        (b"[archive]\nworkers = 99", "不能大于 32"),
        (b"[model]\ntimeout = 0", "要大于 0"),
        (b"channel = 'wechat'", "只能是 'ilink' 或 'wechaty'"),
        (b"[web]\nnames = 'nas'", "web.names：要写成列表"),
        (b"model = 'deepseek'", "model：要写成一个"),
        (b"[model]\nname = chat", "第 2 行.*要加引号"),
        (b"_env_file = 'x'", "_env_file：没有这个设置项"),
    ],
)
def test_a_bad_setting_is_named(home, saved, named):
    home.settings.write_bytes(saved)
    with pytest.raises(Refusal, match=named):
        load_settings(home)


@pytest.mark.parametrize(
    "line",
    [
        "KAIROS_MODEL_API_KEY=sk-private",
        "KAIROS_MODEL__API_KEY＝sk-private",
        "KAIROS_MODEL__API_KEY: sk-private",
        'export KAIROS_MODEL__API_KEY="sk-private',
    ],
)
def test_a_mistyped_line_of_the_env_file_is_named_without_its_key(home, line):
    home.env.write_text(f"# KAIROS_OLD\nKAIROS_HOME=/data\n\n{line}\n", "utf-8")
    with pytest.raises(Refusal, match="第 4 行") as refused:
        load_settings(home)
    assert "sk-private" not in str(refused.value)


def test_a_list_in_the_env_file_is_told_its_form_and_that_form_works(home):
    home.env.write_text("KAIROS_WEB__NAMES=nas", "utf-8")
    with pytest.raises(Refusal, match="KAIROS_WEB 开头") as refused:
        load_settings(home)
    home.env.write_text(str(refused.value).partition("列表如 ")[2].rstrip("。"), "utf-8")
    assert load_settings(home).web.names == ["a"]


def test_the_environment_beats_the_env_file_which_beats_the_settings(home, monkeypatch):
    home.settings.write_text("[model]\nname = 'a'\napi_key = 'a'\nprovider = 'kimi'", "utf-8")
    home.env.write_bytes("\ufeffKAIROS_MODEL__NAME=b\r\nKAIROS_MODEL__API_KEY=b\r\nOTHER=1\r\n".encode())
    monkeypatch.setenv("KAIROS_MODEL__NAME", "c")
    model = load_settings(home).model
    assert (model.provider, model.api_key.get_secret_value(), model.name) == ("kimi", "b", "c")


def test_the_home_is_the_flag_then_the_variable_then_a_folder_that_looks_like_one(
    home, monkeypatch, tmp_path
):
    monkeypatch.chdir(home.root)
    assert Home.find() == home
    monkeypatch.setenv("KAIROS_HOME", str(tmp_path / "variable"))
    assert (Home.find().root.name, Home.find(tmp_path / "flag").root.name) == ("variable", "flag")


@pytest.mark.parametrize("machine", ["UTC", "Etc/UTC", "Etc/GMT", "Europe/London", "Asia/Tokyo"])
def test_with_no_zone_chosen_a_machine_that_keeps_utc_means_beijing(home, monkeypatch, machine):
    monkeypatch.setattr(tzlocal, "get_localzone", lambda: ZoneInfo(machine))
    assert load_settings(home).zone.key == (machine if machine[:2] in ("Eu", "As") else "Asia/Shanghai")
    home.settings.write_text('timezone = "UTC"', "utf-8")
    assert load_settings(home).zone.key == "UTC"
