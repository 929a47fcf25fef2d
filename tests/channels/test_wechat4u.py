import time

import pytest

from kairos.gateway.channel import Outcome
from tests.servers.wechat4u import Wechat4uServer
from tests.waiting import until


@pytest.fixture(scope="module")
def gateway():
    with Wechat4uServer() as server:
        yield server


@pytest.fixture
def rig(gateway, listen, _short_pauses):
    rig = listen(gateway).reaches("online")
    rig.settle()
    return rig


@pytest.mark.parametrize(
    "text", ["A&B <i> 1>0\n第二行", "https://a.example/?x=1&y=2", "转义写作 &amp; 和 &lt;"]
)
def test_a_text_arrives_as_it_was_typed(rig, gateway, text):
    assert rig.got(gateway.say(text)).text == text


def test_a_forwarded_article_keeps_its_address(rig, gateway):
    address = "https://a.example/s?__biz=MzA==&mid=22&idx=1&copy=2#rd"
    assert rig.got(gateway.share(address)).text == address


@pytest.mark.parametrize("sender", ["@stranger", "@owner"])
def test_no_message_ends_the_login(rig, gateway, sender):
    gateway.say("🌚 🌝" * 3, sender=sender)
    rig.settle()
    assert rig.channel.send_text("还在", "k:1").outcome is Outcome.CONFIRMED
    assert (gateway.logouts, rig.channel.link().state) == (0, "online")


@pytest.mark.parametrize("keeps_messages", [True, False])
def test_an_outage_shows_in_the_link_and_its_message_comes_or_is_asked_for(rig, gateway, keeps_messages):
    gateway.failed_calls.clear()
    gateway.be("down", keeps_messages)
    key, second = gateway.say("断网时发的"), int(time.time())
    assert "连不上微信" in rig.reaches("offline").channel.link().hint
    assert rig.channel.send_text("等着", "k:1").outcome is Outcome.OFFLINE
    until(lambda: gateway.failed_calls.count("webwxinit") >= 2 and int(time.time()) > second)
    gateway.be("up", keeps_messages)
    assert "再发一次" in until(lambda: rig.notices)[0]
    assert [each.key for each in rig.reaches("online").settle()] == ([key] if keeps_messages else [])
    assert gateway.logouts == 0


def test_a_login_that_the_phone_ends_during_an_outage_is_asked_for_again(listen, _short_pauses):
    with Wechat4uServer() as gateway:
        rig = listen(gateway).reaches("online")
        gateway.be("down")
        rig.reaches("offline")
        gateway.be("logged out")
        assert until(lambda: rig.channel.link().qr)
        assert "kairos login" in until(lambda: rig.alarms)[0]
