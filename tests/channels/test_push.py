import smtplib
from importlib import import_module

import pytest

from kairos.channels.push import Push
from tests.servers.push import PushServer

KEY = "a1b2c3d4" * 4


@pytest.fixture
def server(monkeypatch):
    """Each service's plugin is pointed at it."""
    with PushServer() as server:
        for module, name in {
            "wecombot": "NotifyWeComBot",
            "dingtalk": "NotifyDingTalk",
            "pushdeer": "NotifyPushDeer",
            "qq": "NotifyQQ",
            "spugpush": "NotifySpugpush",
            "feishu": "NotifyFeishu",
            "pushplus": "NotifyPushplus",
        }.items():
            plugin = getattr(import_module(f"apprise.plugins.{module}"), name)
            monkeypatch.setattr(plugin, "notify_url", f"http://127.0.0.1:{server.server_port}/")
            monkeypatch.setattr(plugin, "request_rate_per_sec", 0)
        yield server


@pytest.mark.parametrize(
    ("scheme", "taken", "declined"),
    [
        ("wecombot", {"errcode": 0, "errmsg": "ok"}, {"errcode": 93000, "errmsg": "invalid webhook url"}),
        (
            "dingtalk",
            {"errcode": 0, "errmsg": "ok"},
            {"errcode": 310000, "errmsg": "keywords not in content"},
        ),
        ("pushdeer", {"code": 0, "content": {}}, {"code": 80501, "error": "bad key"}),
        ("qq", {"success": True, "code": 0}, {"success": False, "code": 0}),
        ("spugpush", {"code": 200}, {"code": 400}),
        ("feishu", {"code": 0}, {"code": 19001}),
        ("pushplus", {"code": 200}, {"code": 903}),
    ],
)
def test_a_failure_in_the_body_of_a_200_is_a_failure(server, scheme, taken, declined):
    for server.answer, arrived in ((taken, True), (declined, False)):
        assert Push(f"{scheme}://{KEY}").send("⏰ 吃药") is arrived
    assert len(server.texts) == 2


def test_a_long_text_reaches_a_wecom_bot_whole_in_pieces_of_2048_bytes(server):
    server.answer = {"errcode": 0}
    lines = [f"第 {number} 件事😀" + "字" * 40 for number in range(40)]
    assert Push(f"wecombot://{KEY}").send("\n".join(lines))
    assert max(len(text.encode()) for text in server.texts) <= 2048
    assert [line for text in server.texts for line in text.splitlines() if line != "Kairos"] == lines


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("mailto://lin:pw@126.com", ("SMTP_SSL", "smtp.126.com", 465)),
        ("mailtos://lin:pw@YEAH.net", ("SMTP_SSL", "smtp.yeah.net", 465)),
        ("mailto://lin:pw@126.com?smtp=smtp.126.com", ("SMTP_SSL", "smtp.126.com", 465)),
        ("mailto://lin:pw@163.com?smtp=smtp.163.com", ("SMTP_SSL", "smtp.163.com", 465)),
        ("mailtos://lin:pw@126.com:994?mode=ssl", ("SMTP_SSL", "smtp.126.com", 994)),
        ("mailto://lin:pw@home.example:2525", ("SMTP", "home.example", 2525)),
    ],
)
def test_mail_to_a_known_provider_is_encrypted_and_any_other_goes_as_written(monkeypatch, url, expected):
    opened = []
    for kind in ("SMTP", "SMTP_SSL"):

        def refuse(host, port, *_, kind=kind, **__):
            opened.append((kind, host, port))
            raise ConnectionRefusedError

        monkeypatch.setattr(smtplib, kind, refuse)
    assert not Push(url).send("你好")
    assert opened == [expected]
