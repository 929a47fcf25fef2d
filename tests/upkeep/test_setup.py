"""What saving a model or a second route does to the owner's files, and where each key may go."""

import os
import stat
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

from kairos.app import App
from kairos.config import load_settings
from kairos.errors import Refusal
from kairos.upkeep.setup.model_choice import ModelChoice, keyed_addresses
from kairos.web.tokens import new_token
from tests.assistant import Roles
from tests.daemon import Daemon, configure, kairos
from tests.servers.model import call
from tests.servers.push import PushServer
from tests.waiting import until

OLD = "http://127.0.0.1:1/v1"
MODEL = f'[model]\nbase_url = "{OLD}"\nname = "old"\n'


@pytest.fixture
def setup(home, model):
    model.answer = lambda request: "绿色" if request.images else call("add", a=17, b=25)
    with closing(App(home)) as app:
        yield app.setup


def store(home, toml=MODEL, env="KAIROS_MODEL__API_KEY=sk-old\n"):
    home.settings.write_bytes(toml.encode())
    home.env.write_bytes(env.encode())


def test_comments_stay_and_the_key_moves_to_a_private_file(setup, home, model):
    toml = f'\ufeff# 我的\r\n[model] # 主力\r\nbase_url = "{OLD}" # 地址\r\n'
    toml += 'api_key = "sk-old" # 旧的\r\ntimeout = 9\r\n'
    store(home, toml, "\ufeff# 别的程序的\r\nexport kairos_model__name=old\r\nOTHER=1")
    home.env.chmod(0o644)
    setup.set_model(ModelChoice(base_url=f" {model.url}/ ", api_key=model.key, name="chat"))
    saved, toml, env = (
        load_settings(home).model,
        home.settings.read_text("utf-8"),
        home.env.read_text("utf-8"),
    )
    assert (saved.base_url, saved.name, saved.timeout) == (model.url, "chat", 9)
    assert all(comment in toml for comment in ("# 我的", "# 主力", "# 地址", "# 旧的")) and "sk-" not in toml
    assert env == f"# 别的程序的\nOTHER=1\nKAIROS_MODEL__API_KEY='{model.key}'\n"
    assert os.name == "nt" or stat.S_IMODE(home.env.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("“ｓｋ－loop\r\nback”\u3000", ""),
        ("Bearer sk-loopback\u200b", ""),
        ("sk-loop back", "中间有空格"),
        ("密钥sk-loopback", "含有中文"),
        ("k" * 5000, "太长"),
    ],
    ids=range(5),
)
def test_a_pasted_key_works_or_its_fault_is_named(setup, home, model, typed, cause):
    choice = ModelChoice(base_url=model.url, api_key=typed, name="chat")
    if cause:
        with pytest.raises(Refusal, match=cause):
            setup.set_model(choice)
        assert not home.env.exists()
    else:
        setup.set_model(choice)
        assert load_settings(home).model.api_key.get_secret_value() == model.key


def test_an_empty_key_keeps_the_stored_one_at_the_same_address_only(setup, home, model):
    store(home, MODEL.replace(OLD, model.url), f"KAIROS_MODEL__API_KEY={model.key}")
    setup.set_model(ModelChoice(base_url=model.url, name="other"))
    assert keyed_addresses(load_settings(home)) == {(model.url, model.key)}
    store(home, MODEL, f"KAIROS_MODEL__API_KEY={model.key}")
    for provider in ("", "deepseek"):
        with pytest.raises(Refusal, match="不会发给新地址"):
            setup.set_model(ModelChoice(provider, model.url, name="other"))
    assert len(model.requests) == 1


def test_no_other_role_takes_a_stored_key_to_the_new_address(setup, home, model):
    roles = '[vision]\nname = "eyes"\n[review]\nname = "judge"\n[embedding]\nname = "vectors"\n'
    keys = {"MODEL": "sk-old", "VISION": "sk-eyes", "REVIEW": "sk-judge"}
    store(home, MODEL + roles, "".join(f"KAIROS_{role}__API_KEY={key}\n" for role, key in keys.items()))
    receipt = setup.set_model(ModelChoice("", model.url, model.key, "chat", "new-eyes"))
    assert "审查、语义搜索模型仍用原来的地址" in receipt.text
    assert keyed_addresses(load_settings(home)) == {
        (model.url, model.key),
        (OLD, "sk-judge"),
        (OLD, "sk-old"),
    }
    assert load_settings(home).vision.name == "new-eyes"


@pytest.mark.parametrize(
    "variable", ["KAIROS_MODEL__API_KEY", "KAIROS_VISION__API_KEY", "KAIROS_MODEL__NAME"]
)
def test_a_change_that_the_environment_overrides_is_refused_untried(
    setup, home, model, monkeypatch, variable
):
    store(home)
    monkeypatch.setenv(variable, "from-the-shell")
    with pytest.raises(Refusal, match=variable):
        setup.set_model(ModelChoice("", model.url, model.key, "chat", "eyes"))
    assert not model.requests and home.settings.read_text("utf-8") == MODEL


def test_a_model_for_images_that_fails_never_costs_the_one_that_works(setup, home, model):
    model.answer = lambda request: "红色" if request.images else call("add", a=17, b=25)
    store(home, MODEL + '[vision]\nname = "eyes"\n')
    with pytest.raises(Refusal, match="什么也没有改"):
        setup.set_model(ModelChoice("", model.url, model.key, "chat", "eyez"))
    assert (load_settings(home).vision.name, load_settings(home).model.name) == ("eyes", "old")


@pytest.mark.parametrize("form", ["{}", " “{}/” ", "'{}'\r"])
def test_a_backup_folder_is_taken_as_people_paste_it_and_keeps_its_own_name(setup, home, tmp_path, form):
    folder = tmp_path / "备份（家里）"
    setup.set_backup_folder(form.format(folder).replace("/", "／", 2))
    assert Path(load_settings(home).backup.folder) == folder and folder.is_dir()


def test_a_time_zone_goes_above_the_sections_however_it_is_typed(setup, home):
    store(home)
    setup.set_timezone("america／new york ")
    assert (load_settings(home).zone.key, load_settings(home).model.name) == ("America/New_York", "old")
    with pytest.raises(Refusal, match="没有这个时区"):
        setup.set_timezone("../北京")


def test_removing_the_model_takes_its_key_and_what_shares_its_address_and_nothing_else(setup, home):
    elsewhere = "http://127.0.0.1:2/v1"
    roles = f'[vision]\nname = "eyes"\n[embedding]\nbase_url = "{elsewhere}"\nname = "e"\napi_key = "sk-e"\n'
    store(home, MODEL + roles)
    said = setup.remove_model().text
    assert "看图模型也停用了" in said and "语义搜索模型在另一个地址" in said
    assert keyed_addresses(load_settings(home)) == {(elsewhere, "sk-e")}
    assert "sk-old" not in home.env.read_text("utf-8")
    with closing(App(home)) as app:
        assert not app.setup.has_model


def test_kairos_page_prints_the_link_or_says_why_it_cannot(home):
    configure(home, web={"host": "0.0.0.0", "port": 8700})
    assert "先启动一次" in kairos(home, "page").stderr and not list(home.secrets.glob("page-*"))
    token = new_token(home)
    assert kairos(home, "page").stdout == f"http://127.0.0.1:8700/?token={token}\n"
    configure(home, web={"port": 0})
    assert "web.port 是 0" in kairos(home, "page").stderr


def test_each_push_address_must_work_and_is_stored_as_typed(setup, home):
    with PushServer() as phone, PushServer() as broken:
        broken.status = 500
        with pytest.raises(Refusal, match="第 2 个地址"):
            setup.set_push(f"{phone.url}\n{broken.url}")
        assert not home.env.exists()
        setup.set_push(f"\u3000{phone.url}it's\\a#b\r\n")
    assert load_settings(home).push.url.get_secret_value() == f"{phone.url}it's\\a#b"
    setup.remove_push()
    assert not load_settings(home).push.url


def test_init_mends_an_incomplete_model_and_a_running_daemon_takes_it_up(home, model, wechat):
    wechat.log_in(home)
    configure(home, ilink=wechat.section())
    model.answer = Roles(chat="我在。")
    model.script(call("add", a=17, b=25))
    with Daemon(home):
        configure(home, ilink=wechat.section(), model={"provider": "deepseak"})
        done = kairos(home, "init", "--provider", model.url, "--name", "chat", typed=f"{model.key}\n")
        assert done.returncode == 0, done.stderr
        with closing(App(home)) as app:
            until(lambda: not app.setup.is_pending)
        wechat.say("在吗")
        until(lambda: "我在。" in "".join(wechat.texts))
        for path in (home.lock, home.daemon_lock):
            with pytest.raises(Timeout):
                FileLock(path).acquire(0)
