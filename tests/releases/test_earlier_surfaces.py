"""What a release offered to programs keeps working. `scripts.release_surface` wrote each `surface.json`."""

import dataclasses
import json
import pkgutil
from contextlib import closing
from pathlib import Path

import pytest

from kairos.app import App
from kairos.owner import Route
from scripts import release_surface
from scripts.release_surface import parameters
from tests.daemon import kairos

SURFACES = {each.parent.name: each for each in Path(__file__).parent.glob("*/surface.json")}


@pytest.fixture(params=sorted(SURFACES))
def then(request):
    return json.loads(SURFACES[request.param].read_bytes())


@pytest.fixture(scope="module")
def now():
    return json.loads(json.dumps(release_surface.interfaces()))


@pytest.fixture
def app(home):
    with closing(App(home)) as app:
        yield app


def accepts(present, released):
    """Whether every call that fitted the released parameters fits the present ones."""
    positional = [[each.rstrip("=") for each in both if each[0] != "*"] for both in (present, released)]
    optional = {each.lstrip("*, ").rstrip("="): each.endswith("=") for each in present}
    was_optional = {each.lstrip("*, ").rstrip("="): each.endswith("=") for each in released}
    return (
        positional[0][: len(positional[1])] == positional[1]
        and was_optional.keys() <= optional.keys()
        and all(is_optional or was_optional.get(name) is False for name, is_optional in optional.items())
    )


def test_a_changed_signature_is_noticed():
    released = ["a", "b=", "*, c"]
    assert accepts(["a=", "b=", "d=", "*, c"], released)
    broken = [["a", "b", "*, c"], ["b=", "a=", "*, c"], ["a", "b=", "*, d"], ["a", "b=", "*, c", "*, d"]]
    assert not [each for each in broken if accepts(each, released)]


def test_commands_keep_their_arguments_and_flags(then, now):
    for name, released in then["commands"].items():
        present = now["commands"][name]
        assert accepts(present["arguments"], released["arguments"]), name
        assert set(released["flags"]) <= set(present["flags"]), name
        assert set(present["required flags"]) <= set(released["required flags"]), name


def test_json_output_keeps_its_fields(home, tmp_path):
    (note := tmp_path / "停车.txt").write_text("停车费 35 元", "utf-8")
    fields = {"id": int, "category": str, "title": str, "path": str}
    for line, more in (("add", note), {"source": str}), (("search", "停车费"), {}), (("move", 1, "报销"), {}):
        printed = json.loads(kairos(home, *line, "--json").stdout)
        assert {name: type(printed[name]) for name in fields | more} == fields | more


@pytest.mark.parametrize("part", ["chat commands", "settings"])
def test_chat_commands_and_settings_keep_their_meaning(then, now, part):
    assert {name: now[part].get(name, "gone") for name in then[part]} == then[part]


def test_tools_keep_their_parameters(then, now):
    for name, released in then["tools"].items():
        present = now["tools"][name]
        assert set(present.get("required", ())) <= set(released.get("required", ())), name
        for parameter, shape in released["properties"].items():
            assert present["properties"][parameter]["type"] == shape["type"], name
            assert set(shape.get("enum", ())) <= set(present["properties"][parameter].get("enum", ())), name


def test_the_page_keeps_its_routes(then, now):
    assert set(then["routes"]) <= set(now["routes"])


def test_offered_names_keep_their_signatures(then):
    for name, released in then["signatures"].items():
        thing = pkgutil.resolve_name(name)
        assert "parameters" not in released or accepts(parameters(thing), released["parameters"]), name
        for method, taken in released.get("methods", {}).items():
            assert accepts(parameters(getattr(thing, method)), taken), f"{name}.{method}"
        assert not [each for each in released.get("attributes", ()) if not hasattr(thing, each)], name
        assert {key: thing[key].value for key in released.get("values", ())} == released.get("values", {})
        if fields := released.get("fields"):
            assert [each.name for each in dataclasses.fields(thing)][: len(fields)] == fields, name


def test_every_other_name_can_still_be_imported(then):
    def is_there(name):
        try:
            pkgutil.resolve_name(name)
        except (ImportError, AttributeError):
            return False
        return True

    names = [
        f"{module}:{name}" for module, held in then["importable"].items() for name in ["", *held.split()]
    ]
    assert [name for name in names if not is_there(name)] == []


ASSIGNED = {
    "take_file": "data, name, *, key, *, route, *, received_at",
    "take_link": "url, *, key, *, route, *, received_at",
    "get": "number",
    "text": "number",
    "categories": "",
    "choices": "",
    "marker": "",
    "browse": "scope=, *, after=, *, limit=",
    "months": "category=",
    "today": "",
    "day_of": "item",
    "trash": "limit=, *, after=",
    "filed_between": "start, end",
    "changed_since": "marker, limit=",
    "view": "number, question",
    "thumbnail": "number, side",
    "send": "ids, *, key, *, route",
    "move": "ids, category",
    "retitle": "number, title",
    "annotate": "number, note",
    "caption": "number, text",
    "delete": "ids",
    "restore": "ids",
    "rename_category": "old, new",
}
"""The methods that 0.1.0 gave each `Archive` as it was built, and so not its class."""


def test_the_archive_keeps_the_methods_of_its_instances(app):
    for name, taken in ASSIGNED.items():
        released = [each.replace("*", "*, ") for each in taken.replace("*, ", "*").split(", ") if each]
        assert accepts(parameters(getattr(app.archive, name)), released), name


def test_methods_that_returned_a_receipt_as_text_still_do(app):
    from kairos.agenda import Receipt
    from kairos.memory import Part, Stored

    archive, memory = app.archive, app.memory
    archive.take_file(b"note", "a.txt", key="a", route=None, received_at=1.0)
    assert archive.move(ids=[1], category="报销") == "✓ 已移动 #1 →【报销】"
    assert archive.retitle(1, "停车") == "✓ 已修改 #1 的标题"
    assert archive.annotate(1, "已报") == "✓ 已给 #1 加上备注"
    assert archive.send([1], key="b", route=Route.WECHAT) == "✓ 已发送 #1【报销】"
    assert archive.rename_category("报销", "票据") == "✓ 已把【报销】改名为【票据】（1 项）"
    assert archive.delete([1]) == "✓ 已删除 #1，30 天内可以用 /restore 恢复"
    assert archive.restore([1]) == "✓ 已恢复 #1"
    assert app.owner.journal.undo("c") == "✓ 已撤销：恢复 #1"

    assert memory.remember("叫我小林", key="d") == Stored("✓ 已记住：叫我小林")
    assert memory.add(Part.CORE, "回答要简短", key="e") == "✓ 已记住：回答要简短"
    assert memory.revise(memory.entries(Part.CORE)[1], "回答要很短", key="f") == "✓ 已改为：回答要很短"
    assert memory.erase(memory.entries(Part.CORE)[1], key="g") == "✓ 已忘掉：回答要很短"
    assert memory.forget("叫我小林", key="h") == "✓ 已忘掉：叫我小林"
    assert memory.undo("i") == "✓ 已撤销：忘掉：叫我小林"
    memory.hear("owner", "我养了一只猫", 1.0, turn=1)
    memory.end_turn(1, mine=True)
    assert memory.search("猫", 1) == ["我养了一只猫"]

    added = app.agenda.todos.add("买猫粮")
    assert isinstance(added, Receipt) and (added.text, added.foreign) == ("✓ 待办 #1：买猫粮", False)
    assert Receipt(text="好", foreign=True).text == "好"
    app.owner.questions.on_yes("test", lambda question: "做了")
    assert app.owner.questions.answer(app.owner.questions.ask("test", "做吗", None), True, key="j") == "做了"


def test_an_endpoint_still_offers_the_sdks_client(app):
    from kairos.config import ModelSettings
    from kairos.llm.endpoint import Endpoint
    from tests.servers.model import ModelServer

    with ModelServer() as server:
        server.script("你好")
        endpoint = Endpoint(ModelSettings(base_url=server.url, api_key=server.key), app.models.usage)
        asked = [{"role": "user", "content": "在吗"}]
        answer = endpoint.client.chat.completions.create(model="chat", messages=asked)
    assert answer.choices[0].message.content == "你好"
