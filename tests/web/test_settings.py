"""Setting Kairos up in a browser, through the real `kairos run` with no terminal."""

import hashlib
import io
import os
import re
import shutil
import socket
import sys
import threading
from contextlib import ExitStack

import pytest
import zxingcpp
from PIL import Image
from playwright.sync_api import expect

from kairos.config import load_settings
from tests import daemon as daemons
from tests.assistant import Roles, role_of
from tests.daemon import Daemon, configure
from tests.servers.hub import HubServer, tiny_model
from tests.servers.mail import MailServer
from tests.servers.model import ModelServer, call
from tests.servers.push import PushServer
from tests.servers.wechaty import free_port
from tests.waiting import until
from tests.web.browsing import visit

PASSES = (call("add", a=17, b=25), "绿色")
PHONE = {"viewport": {"width": 390, "height": 800}, "timezone_id": "Asia/Tokyo"}


@pytest.fixture
def open_daemon(home, wechat, browser):
    """Starts the daemon and follows its link. Gives the daemon and the page."""
    faults = []
    with ExitStack() as stack:

        def start(env=None, **sections):
            configure(home, ilink=wechat.section(), **sections)
            daemon = stack.enter_context(Daemon(home, env))
            page = stack.enter_context(browser.new_context(**PHONE)).new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.goto(until(lambda: re.search(r"http://\S+token=\w+", daemon.output))[0])
            return daemon, page

        yield start
    assert not faults


def step(page, name):
    return page.get_by_role("region", name=name, exact=True)


def try_model(page, **typed):
    for label, text in typed.items():
        page.locator(f"#model [name={label}]").fill(text)
    page.get_by_role("button", name="试一下并保存").click()
    return page.locator("#model output")


def answering(page, button, *, yes):
    """Taps a button that asks first. After a no, no change may have been sent."""
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    page.once("dialog", lambda dialog: dialog.accept() if yes else dialog.dismiss())
    page.get_by_role("button", name=button).click()
    page.evaluate("fetch('/settings')")
    assert bool(sent) == yes


def test_a_wrong_address_is_named_a_hanging_one_is_cancelled_and_a_mistyped_model_costs_nothing(
    open_daemon, home, wechat, model
):
    wechat.log_in(home)
    _, page = open_daemon(model=model.section(), vision={"name": "eyes"})
    page.get_by_role("link", name="设置", exact=True).click()
    before = home.settings.read_bytes()
    for address in (f"http://127.0.0.1:{free_port()}/v1", model.url.replace("http", "https")):
        expect(answer := try_model(page, base_url=address)).to_contain_text(
            f"{address} 连不上。请核对地址、端口"
        )
        assert not re.search("暂时|base_url|timeout", answer.inner_text())
    with socket.create_server(("127.0.0.1", 0)) as silent:
        try_model(page, base_url=f"http://127.0.0.1:{silent.getsockname()[1]}/v1")
        with silent.accept()[0]:
            page.get_by_role("button", name="取消").click()
            expect(answer).to_have_text("已取消。没有保存。")
    assert home.settings.read_bytes() == before

    model.script(PASSES[0], "我看不了图")
    expect(try_model(page, base_url=model.url, vision="eyez")).to_contain_text("看图仍用 eyes")
    expect(answer).to_have_class(re.compile("failed"))
    assert load_settings(home).vision.name == "eyes"


def test_the_backup_folder_and_the_browsers_zone_are_saved_and_used(open_daemon, home, wechat, tmp_path):
    wechat.log_in(home)
    _, page = open_daemon()
    page.get_by_role("button", name="用这个浏览器的：Asia/Tokyo").click()
    expect(step(page, "时区").locator("h2")).to_contain_text("Asia/Tokyo")
    assert load_settings(home).timezone == "Asia/Tokyo"
    for folder, answer in ((home.backups, "一起丢"), (tmp_path / "硬盘", "每天备份一次")):
        page.get_by_label("备份文件夹").fill(str(folder))
        page.get_by_role("button", name="保存并备份").click()
        expect(page.locator("#backup output")).to_contain_text(answer)
    expect(step(page, "备份")).to_contain_text("校验无误", timeout=60_000)
    answering(page, "停止备份", yes=True)
    expect(step(page, "备份").locator("h2")).to_contain_text("未设置")
    assert len(list(tmp_path.glob("硬盘/*/*.zip"))) == 1


@pytest.mark.skipif(not shutil.which("openssl"), reason="the mail server needs a certificate")
def test_wecom_and_mail_have_forms_of_their_own(site, page, monkeypatch, tmp_path):
    def send(service, **typed):
        page.locator("#push select").select_option(service)
        for name, text in typed.items():
            page.locator(f"#push [name={name}]").fill(text)
        page.get_by_role("button", name="发测试并保存").click()
        return page.locator("#push output")

    visit(page, site, "/settings")
    key, password = "a1b2c3d4-" * 3 + "e5", "p+/ &#%41"
    with PushServer() as bot, MailServer(tmp_path, "lin@corp.example", password) as mail:
        bot.answer = {"errcode": 0}
        monkeypatch.setattr(
            "apprise.plugins.wecombot.NotifyWeComBot.notify_url", bot.url.replace("json", "http")
        )
        monkeypatch.setenv("SSL_CERT_FILE", str(mail.certificate))
        expect(send("wecom", webhook="https://qyapi.weixin.qq.com/")).to_contain_text("完整的 Webhook")
        expect(
            send("wecom", webhook=f" https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={key}")
        ).to_contain_text("已保存")
        assert len(bot.texts) == 1 and f"wecombot://{key}" in site.app.home.env.read_text("utf-8")
        server = f"127.0.0.1：{mail.server_address[1]}"
        expect(send("mail", address="lin＠corp.example", password="wrong", server=server)).to_contain_text(
            "没有保存"
        )
        expect(send("mail", password=password)).to_contain_text("已保存")
    assert [each["To"] for each in mail.messages] == ["lin@corp.example"]
    expect(step(page, "备用通道").locator("h2")).to_contain_text("邮件")


def test_wechat_is_logged_out_and_only_the_same_account_logs_in_again(open_daemon, home, wechat):
    wechat.log_in(home)
    wechat.auto_confirm = False
    _, page = open_daemon()
    expect(step(page, "微信")).to_contain_text("已连接")
    token = wechat.token
    answering(page, "退出登录", yes=True)
    expect(page.get_by_label("登录二维码")).to_be_visible()
    assert wechat.calls["notifystop"] == 1 and token not in (home.secrets / "ilink-login.json").read_text(
        "utf-8"
    )
    wechat.scan.append(
        {"status": "confirmed", "bot_token": "t", "ilink_bot_id": "b", "ilink_user_id": "other"}
    )
    expect(step(page, "微信")).to_contain_text("不是原来那个微信号")
    wechat.auto_confirm = True
    expect(step(page, "微信")).to_contain_text("已连接")
    wechat.say("/status")
    until(lambda: any("已连接" in text for text in wechat.texts))


def test_a_first_login_is_finished_with_the_pin_after_expired_codes_and_a_wrong_pin(open_daemon, wechat):
    wechat.auto_confirm, wechat.pin = False, "2468"
    wechat.scan.extend(["expired"] * 3)
    _, page = open_daemon()
    expect(page).to_have_title("设置 · Kairos")
    expect(step(page, "微信")).to_contain_text("二维码过期了")
    page.get_by_role("button", name="再要一个二维码").click()
    code = Image.open(io.BytesIO(page.get_by_label("登录二维码").screenshot()))
    assert zxingcpp.read_barcode(code).text == wechat.codes[3]

    wechat.auto_confirm = True
    pin = page.get_by_label("手机上的数字")
    for typed, answer in (("二四", "请只填手机上显示的数字"), ("1111", "数字不对"), ("２４ ６８", "已连接")):
        expect(page.locator("form[aria-busy]")).to_have_count(0)
        pin.fill(typed)
        pin.press("Enter")
        expect(page.locator("body")).to_contain_text(answer)
    wechat.say("/status")
    until(lambda: any("已连接" in text for text in wechat.texts))


def test_a_model_and_a_second_route_are_tried_saved_and_used_with_no_restart(
    open_daemon, home, wechat, model
):
    wechat.log_in(home)
    model.answer = Roles(chat="我在。")
    daemon, page = open_daemon()
    page.get_by_label("服务商").select_option("")
    answer = try_model(page, base_url=model.url, api_key="sk-wrong", name="chat", vision="eyes")
    expect(answer).to_contain_text("API key 不对")
    assert not home.env.exists() and "model" not in home.settings.read_text("utf-8")

    model.script(*PASSES)
    expect(try_model(page, api_key=" ｓｋ－loopback\u200b ")).to_have_text("✓ chat 可以用，已保存")
    expect(step(page, "模型").locator("h2")).to_contain_text("chat")
    expect(page.get_by_text("手头的事一做完")).to_have_count(0)
    wechat.say("在吗")
    until(lambda: "我在。" in "".join(wechat.texts))

    expect(warning := step(page, "模型").locator(".warning")).to_have_count(0)
    key, model.key = model.key, "sk-another"
    wechat.say("还在吗")
    expect(warning).to_contain_text("拒绝了这个 API key")
    answering(page, "停用并删除 key", yes=False)
    assert key in home.env.read_text("utf-8")
    answering(page, "停用并删除 key", yes=True)
    expect(step(page, "模型").locator("h2")).to_contain_text("未设置")
    expect(page.get_by_label("API key")).not_to_have_attribute("placeholder", re.compile("已保存"))
    assert key not in home.env.read_text("utf-8")
    model.key = key

    with PushServer() as phone:
        for phone.status, answer in ((500, "没有保存"), (200, "已保存")):
            page.get_by_label("Apprise 地址").fill(f"{phone.url}device-secret")
            page.get_by_role("button", name="发测试并保存").click()
            expect(page.locator("#push output")).to_contain_text(answer)
        page.get_by_role("button", name="发一条测试").click()
        until(lambda: len(phone.texts) == 3)
        page.reload()
        expect(page.get_by_text("手头的事一做完")).to_have_count(0)
        assert model.key not in page.content() and "device-secret" not in page.content()
        assert wechat.calls["notifystop"] == 0
        wechat.auto_confirm = False
        wechat.revoke()
        until(lambda: any("登录失效" in text for text in phone.texts))
    assert daemon.stop() == 0 or sys.platform == "win32"
    assert "Traceback" not in daemon.output + (home.logs / "kairos.log").read_text("utf-8")


def test_a_new_model_waits_for_the_turn_in_hand_and_never_gets_the_stored_key(
    open_daemon, home, wechat, model
):
    wechat.log_in(home)
    may_answer = threading.Event()
    model.answer = Roles(chat=lambda request: may_answer.wait(60) and "旧模型答的。")
    _, page = open_daemon({"KAIROS_PUSH__URL": "json://127.0.0.1:1/"}, model=model.section())
    page.get_by_role("link", name="设置", exact=True).click()
    expect(step(page, "备用通道")).to_contain_text("环境变量 KAIROS_PUSH__URL")
    wechat.say("在吗")
    until(lambda: model.requests)
    with ModelServer(Roles(chat="新模型答的。")) as other:
        # It would take the stored key, if that were sent.
        expect(try_model(page, base_url=other.url)).to_contain_text("存着的 key 不会发给新地址")
        other.script(*PASSES[:1])
        expect(try_model(page, api_key=other.key)).to_contain_text("已保存")
        expect(page.get_by_text("手头的事一做完")).to_be_visible()
        wechat.say("/status")
        until(lambda: any("已连接" in text for text in wechat.texts))
        may_answer.set()
        expect(page.get_by_text("手头的事一做完")).to_have_count(0)
        wechat.say("你是哪个")
        until(lambda: "新模型答的。" in wechat.texts)
    assert wechat.texts.count("旧模型答的。") == 1
    assert [role_of(each) for each in model.requests].count("chat") == 1


@pytest.mark.usefixtures("cold_start")
def test_sight_is_installed_with_progress_from_a_mirror_after_the_hub_refuses(
    open_daemon, home, wechat, monkeypatch
):
    wechat.log_in(home)
    files = tiny_model()
    published = {name: (len(data), hashlib.sha256(data).hexdigest()) for name, data in files.items()}
    program = (
        "from kairos.sight import layout; from kairos.cli import main; "
        f"layout.PUBLISHED.update({{k: layout.Published(*v) for k, v in {published}.items()}}); main()"
    )
    line = [sys.executable, "-c", program, "--home", str(home.root), "run"]
    monkeypatch.setattr(daemons, "command_line", lambda *_: line)
    with HubServer({}) as hub, HubServer(files) as mirror:
        hub.status = 503
        _, page = open_daemon({"HF_ENDPOINT": hub.url})
        sight = step(page, "识图")
        sight.get_by_role("button", name="开启").click()
        expect(sight).to_contain_text("HTTP 503")
        sight.get_by_label("镜像站").fill(str(home.root / "absent"))
        sight.get_by_role("button", name="再试一次").press("Enter")
        expect(page.locator("#toast")).to_contain_text("不是文件夹")
        expect(page.locator("form[aria-busy]")).to_have_count(0)
        sight.get_by_label("镜像站").fill(f" {mirror.url}/")
        sight.get_by_role("button", name="再试一次").press("Enter")
        expect(page.get_by_label("安装进度")).to_be_visible()
        expect(sight.locator("h2")).to_contain_text("已开启", timeout=90_000)
    sight.get_by_role("button", name="关闭").press("Enter")
    expect(sight.locator("h2")).to_contain_text("未开启")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, a failure would open a real browser")
def test_only_a_first_run_in_a_terminal_on_a_desktop_opens_the_browser(home, wechat, tmp_path):
    import pty
    import subprocess

    wechat.log_in(home)
    configure(home, ilink=wechat.section(), web={"port": 0})
    opened = tmp_path / "opened"
    (recorder := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" >> {opened}\n', "utf-8")
    recorder.chmod(0o700)
    desktop = {"DISPLAY": ":99", "BROWSER": str(recorder), "SSH_CONNECTION": ""}

    def run_in_a_terminal(is_done):
        ours, theirs = pty.openpty()
        line, env = daemons.command_line(home, "run"), os.environ | desktop
        with (
            subprocess.Popen(line, stdin=theirs, stdout=theirs, env=env) as process,
            os.fdopen(ours, "rb") as screen,
        ):
            os.close(theirs)
            try:
                assert any(b"token=" in each for each in screen)
                until(is_done)
            finally:
                process.terminate()
                process.wait()

    with Daemon(home, desktop) as service:
        service.stop()
    run_in_a_terminal(lambda: True)
    assert not opened.exists()
    (token := home.secrets / "page-token").unlink()
    run_in_a_terminal(opened.exists)
    assert opened.read_text("utf-8").splitlines() == [(home.spool / "open-page.html").as_uri()]
    assert token.read_text("utf-8") in (home.spool / "open-page.html").read_text("utf-8")
