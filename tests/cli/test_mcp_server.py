"""`kairos mcp`, through the SDK's own client."""

import os
import time
from contextlib import closing

import anyio
from mcp import Client, StdioServerParameters

from kairos.app import App
from tests.archive.samples import picture
from tests.calling import Actions
from tests.daemon import command_line


def test_an_editor_finds_and_sees_what_was_sent_but_no_secret(home):
    with closing(App(home)) as app:
        for name, data in (("a.txt", b"KeyError: user_id"), ("b.png", picture()), ("c.txt", b"KeyError too")):
            app.archive.intake.take_file(data, name, key=name, route=None, received_at=time.time())
        Actions.of(app).type("/save KeyError 服务器的密码是 hunter2")
        app.archive.edit.move([1, 2, 3], "报错日志")
        app.archive.view(1, "")
        app.archive.view(2, "")
        app.archive.edit.delete([3])
        marker = app.archive.catalog.version()

    async def ask():
        program, *arguments = command_line(home, "mcp")
        async with Client(
            StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
        ) as client:
            tools = (await client.list_tools()).tools
            asked = [("search", {"query": "KeyError"}), ("list_recent", {"limit": 1})]
            asked += [("get_item", {"id": number}) for number in (1, 2, 3, 4, 99)]
            return tools, [await client.call_tool(name, arguments) for name, arguments in asked]

    tools, (found, recent, text, image, *refused) = anyio.run(ask)
    assert [each.annotations.read_only_hint for each in tools] == [True] * 3
    assert found.content[0].text.startswith("#1") and "#4" not in found.content[0].text
    assert recent.content[0].text.startswith("#2")
    assert text.content[0].text.endswith("KeyError: user_id")
    assert (image.content[1].type, image.content[1].mime_type) == ("image", "image/jpeg")
    assert all(each.is_error and "hunter2" not in each.content[0].text for each in refused)
    assert "没有 #99" in refused[2].content[0].text
    with closing(App(home)) as app:
        assert app.archive.catalog.version() == marker
