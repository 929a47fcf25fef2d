"""Work that began on one route, and a message that comes over another."""

import pytest

from kairos.gateway.channel import Incoming
from kairos.owner import Route
from kairos.owner.outbox import State
from tests.servers.model import Failure, call
from tests.waiting import until


def said_to(app, route):
    return [each.text for each in app.owner.outbox.messages(*State) if each.route is route]


@pytest.mark.parametrize("route", [Route.WECHAT, Route.TERMINAL])
@pytest.mark.parametrize(
    ("words", "from_model", "answer", "is_for_the_page_too"),
    [
        ("今天天气怎么样", Failure.saying(401, "bad key"), "API key", False),
        ("今天天气怎么样", "晴天。", "晴天", False),
        ("/yes 1", "写好了。", "写好了", True),
        ("/yes 1", Failure.saying(401, "bad key"), "API key", True),
        ("/no 1", "那就不写。", "不写", True),
        ("/stop", "", "已停下", True),
    ],
)
def test_a_message_is_answered_on_its_own_route_while_the_page_has_an_approval_open(
    assistant, route, words, from_model, answer, is_for_the_page_too
):
    app = assistant.start().app
    (app.home.workspace / "a.txt").touch()
    assistant.script(call("write_file", path="a.txt", content="第一行"), from_model)
    app.gateway.page_chat.say("first", "写个文件", None)
    until(app.owner.questions.pending)
    app.gateway.inbox.add(route, [Incoming("second", "text", words)], 0)
    until(lambda: any(answer in each for each in said_to(app, route)))
    assert any(answer in each for each in said_to(app, Route.PAGE)) == is_for_the_page_too
