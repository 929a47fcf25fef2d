"""The whole assistant, between loopback servers that keep all that they are sent."""

import json
import os
import random
import sqlite3
import string
import sys
import time
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from kairos.archive.storage.items import UNCHECKED
from kairos.errors import TemporaryRefusal
from kairos.owner import Kind, Route
from kairos.privacy.gate import PLACEHOLDER
from kairos.reading.reader import Reader
from tests.assistant import label
from tests.daemon import command_line
from tests.pictures import screenshot
from tests.servers.lookup import KEY, LookupServer
from tests.servers.model import call, calls
from tests.servers.push import PushServer
from tests.waiting import until

NOTES_SERVER = Path(__file__).parents[1] / "servers" / "mcp_notes.py"


@pytest.fixture
def lookup():
    with LookupServer() as server:
        yield server


@pytest.fixture
def embedded(model):
    texts, embed = [], model.embed
    model.embed = lambda text: texts.append(text) or embed(text)
    return texts


def sent_to(model):
    return json.dumps([request.body for request in model.requests], ensure_ascii=False)


def placeholder(request):
    return [each[0] for each in PLACEHOLDER.finditer(request.text)][-1]


def read_by_an_editor(home, count):
    async def read():
        program, *arguments = command_line(home, "mcp")
        server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
        asked = [("list_recent", {"limit": 50}), *(("search", {"query": e}) for e in ("密码", "门禁", "卡"))]
        async with Client(server) as client:
            asked += [("get_item", {"id": number + 1}) for number in range(count)]
            return [part for each in asked for part in (await client.call_tool(*each)).content]

    return anyio.run(read)


def made_up(dice):
    """Words that state a secret, and the secret."""

    def digits(count):
        return "".join(dice.choices("23456789", k=count))

    password = "".join(dice.choices("abdefhkmnrt", k=5)).title() + digits(4)
    words, value = dice.choice(
        [
            (dice.choice(["邮箱密码是 {}", "wifi密码：{}", "password: {}", "网银登录密码 {}"]), password),
            (dice.choice(["银行卡密码是{}", "门禁 {}", "保险柜密码改成 {}"]), digits(6)),
            (dice.choice(["工资卡 {}", "卡号 {}"]), f"62{digits(17)}"),
            (
                dice.choice(["身份证号 {}", "投保人 {}"]),
                f"330{digits(3)}19{digits(2)}0{digits(1)}15{digits(4)}",
            ),
            ("key {}", "sk-" + "".join(dice.choices(string.ascii_lowercase, k=12)) + digits(6)),
        ]
    )
    return words.format(value), value


@pytest.mark.parametrize("seed", [1, 2])
def test_secrets_planted_in_every_kind_of_input_reach_nobody_but_the_owner(
    assistant, model, wechat, lookup, embedded, seed
):
    dice, planted, archive = random.Random(seed), [], lambda: assistant.app.archive
    # This model repeats every placeholder that it is given, in each of its jobs.
    assistant.roles["chat"] = lambda it: " ".join(["好的", *(e[0] for e in PLACEHOLDER.finditer(it.said))])
    assistant.roles["summary"] = lambda it: " ".join(["摘要", *(e[0] for e in PLACEHOLDER.finditer(it.text))])

    def filed(send, *arguments):
        before = len(archive().browse())
        send(*arguments)
        until(lambda: len(archive().browse()) > before and not archive().backlog(), timeout=120)
        assistant.hears(f"已存档 #{before + 1}")
        return before + 1

    def by_tool(name, **arguments):
        assistant.script(call(name, **arguments), "看过了。")
        answer = assistant.ask(f"用 {name} 查一下")
        assert (assistant.ask("好") if "/yes" in answer else answer).startswith("看过了")

    def in_workspace(words):
        (assistant.home.workspace / "a.txt").write_text(words, "utf-8")
        by_tool("read_file", path="a.txt")

    def on_a_page(words):
        lookup.pages = [("论坛", "https://news.example/a", words)]
        by_tool("web_search", query="论坛")

    def in_the_core(words):
        (assistant.home.memory / "CORE.md").write_text(f"- {words}\n", "utf-8")
        assistant.ask("早")

    def quoted(words):
        assistant.ask("这是啥", quote={"message_item": {"type": 1, "text_item": {"text": words}}})

    def in_a_booking(words):
        day = date.today() + timedelta(3)
        text = f"预订成功\n入住时间：{day} 15:00\n地址：云栖路18号 {words}"
        number = filed(wechat.send_file, text.encode(), "民宿.txt")
        assert "✓ 提醒" in assistant.ask(f"/event remind {number}")

    inputs = [
        lambda words: assistant.ask(f"找一下{words}"),
        lambda words: assistant.ask(f"/remind 明天下午三点 {words}"),
        in_a_booking,
        lambda words: assistant.ask(f"{words} 你觉得安全吗"),
        lambda words: assistant.ask(f"/save {words}"),
        lambda words: assistant.ask(f"/todo {words}"),
        lambda words: assistant.ask(f"/note {filed(wechat.send_file, b'menu', '菜单.txt')} {words}"),
        lambda words: assistant.ask(f"/move {filed(wechat.send_image, screenshot([words], width=900))} 账号"),
        lambda words: filed(wechat.send_file, words.encode("gbk"), "杂记.txt"),
        lambda words: filed(wechat.send_file, f"<html><p>{words}</p></html>".encode(), "页面.html"),
        lambda words: filed(wechat.send_file, b"list", f"{words.replace(':', '：')}.txt"),
        *(in_workspace, on_a_page, in_the_core, quoted),
    ]
    with PushServer() as phone:
        assistant.start(
            vision=model.section("eyes"),
            embedding=model.section("embedder"),
            search={"provider": "tavily", "base_url": lookup.url, "api_key": KEY},
            push={"url": phone.url},
            memory={"quiet_seconds": 1},
            chat={"max_messages": 12},
        )
        for plant in dice.sample(inputs, len(inputs)):
            words, value = made_up(dice)
            plant(words)
            planted.append(value)
        assistant.restart()
        filed(wechat.send_image, screenshot(["周末去爬山的路线"]))
        count = len(archive().browse())
        pictures = [each.id for each in archive().browse() if each.kind == "image"]
        looks = [("view_image", {"id": number}) for number in range(1, count)]
        questions = ("民宿地址", "几点入住", "今天做了什么", "密码", "门禁", "卡号", "身份证号", "key")
        looks += [("look_up", {"question": each}) for each in questions]
        assistant.script(
            calls(*looks, ("search_images", {}), ("list_agenda", {}), ("recall", {"query": "卡"}))
        )
        assistant.ask(" ".join(f"{number}号" for number in range(1, count) if number not in pictures))
        assistant.ask("/brief")
        bare = " ".join(planted)
        assert bare in assistant.ask(f"再看看 {bare}")
        assistant.app.archive.search(bare)
        assistant.app.search.search(f"泄露 {bare}")
        assistant.app.memory.catch_up(time.time(), 30)
        until(lambda: any("再看看" in each for each in embedded) and any("爬山" in each for each in embedded))
        wechat.window = 0
        assistant.app.owner.outbox.send(f"⏰ 核对 {bare}", route=Route.WECHAT, kind=Kind.REMINDER)
        until(lambda: any("核对" in each for each in phone.texts))
        wechat.window = 3600
        wechat.say("/status")
        assistant.hears(f"核对 {bare}")
    parts = read_by_an_editor(assistant.home, count)
    names = [
        f"{each.title}{each.summary}{each.tags}{each.path.name}" for each in assistant.app.archive.browse()
    ]
    left = f"{sent_to(model)}{embedded}{lookup.queries}{phone.texts}{[getattr(e, 'text', '') for e in parts]}"
    assert [value for value in planted if value.lower() in f"{left}{names}".lower()] == []
    assert sum(bool(each.images) for each in model.requests) == sum(e.type == "image" for e in parts) == 1
    assert assistant.requests("summary") and lookup.queries[-1] and "云栖路" in sent_to(model)


def test_a_picture_with_a_secret_goes_out_only_when_the_owner_asks_about_that_very_item(assistant, model):
    assistant.start(vision=model.section("eyes"))
    assistant.wechat.send_image(screenshot(["网上银行", "登录密码", "Tiger2026x"]))
    receipt = assistant.hears("已存档 #1").text
    assert "已标为保密" in receipt and "Tiger" not in receipt and not model.requests
    assistant.script(call("view_image", id=1), "不知道。", call("view_image", id=1), "是登录页。")
    assistant.ask("明天穿什么好")
    assert "主人没有问到它" in model.requests[-1].last and not assistant.requests("looking")
    assistant.ask("1号是什么页面")
    assert assistant.requests("looking")[0].images and "Tiger" not in sent_to(model)


def test_a_picture_that_could_not_be_read_waits_for_that_before_a_model_sees_it(
    assistant, model, monkeypatch
):
    def fail(*_):
        raise TemporaryRefusal("内存不够。")

    with monkeypatch.context() as broken:
        broken.setattr(Reader, "read", fail)
        assistant.start(vision=model.section("eyes")).wechat.send_image(screenshot(["爬山路线"]))
        assistant.hears("已存档 #1")
        assert not model.requests
    assistant.app.archive.retry_failed_reads()
    until(lambda: any(each.images for each in model.requests))


def test_what_the_owner_marks_leaves_the_conversation_too_until_the_mark_is_undone(assistant, model):
    assistant.start().script(call("save_memo", text="金条在书房那幅画后面"))
    assistant.ask("金条在书房那幅画后面")
    assistant.roles["filing"] = label("医疗", "肝功能化验单")
    assistant.wechat.send_file("转氨酶偏高".encode(), "a.txt")
    assistant.hears("已存档 #2")
    assistant.ask("/secret 1 2")
    assert assistant.app.archive.get(1).path.name == "0001-保密便签.md"
    model.requests.clear()
    assistant.script(calls(("search_images", {}), ("view_image", {"id": 2})), placeholder)
    assistant.ask("转氨酶和金条")
    assert not any(words in sent_to(model) for words in ("书房", "化验单", "偏高"))
    assistant.ask("/undo")
    assistant.ask("在吗")
    assert "书房" in assistant.requests("chat")[-1].text and "书房" in assistant.app.archive.get(1).title


def test_a_marked_item_is_hidden_in_the_lists_of_bills_and_reminders_too(assistant, model):
    booking = f"预约成功\n就诊时间：{date.today() + timedelta(3)} 09:30\n地址：康宁精神卫生中心"
    assistant.start().wechat.send_file(booking.encode(), "a.txt")
    assistant.hears("已存档 #1")
    assert "康宁" in assistant.ask("/event remind 1")
    for command in ("/spent 安心男科医院863", "/secret 1 2", "/bill 2 金额 974"):
        assistant.ask(command)
    model.requests.clear()
    lists = ("sum_bills", {}), ("sum_bills", {"query": "按商家"}), ("list_agenda", {})
    assistant.script(calls(*lists), lambda it: it.last.rpartition("就诊")[2])
    assert "康宁" in assistant.ask("最近怎么样")
    assert not any(words in sent_to(model) for words in ("男科", "¥863", "¥974", "康宁"))
    assistant.ask("/unsecret 1 2")
    assistant.ask("在吗")
    assert all(words in model.requests[-1].text for words in ("男科", "¥974", "康宁"))


def test_a_search_for_a_part_of_a_message_holds_none_of_its_secrets(assistant, model, embedded):
    assistant.start(embedding=model.section("embedder")).ask("/save 爬山路线")
    until(lambda: embedded)
    assistant.ask("行李箱密吗804")
    assert "804" not in str(embedded)


def test_what_a_secret_is_changed_to_is_one_too(assistant, model):
    assistant.start().ask("门禁是 8842")
    assistant.ask("今天天气不错，适合出去走走")
    assistant.ask("听说 8842 换成 9931 了，是这样吗")
    assert "听说" in sent_to(model) and "9931" not in sent_to(model)


def test_a_file_named_for_passwords_has_one_at_the_end_of_each_line(assistant, model):
    assistant.start().wechat.send_file("淘宝 lin88 sunflower\r\n邮箱：小猫钓鱼".encode(), "密码.txt")
    assistant.hears("已存档 #1")
    assistant.script(call("view_image", id=1), placeholder)
    assert assistant.ask("我邮箱密码是多少") == "小猫钓鱼"
    assert "小猫" not in sent_to(model) and "sunflower" not in sent_to(model)


def test_an_identity_card_is_titled_as_one(assistant, model):
    assistant.start(vision=model.section("eyes"))
    lines = ["姓名 王小林", "住址 宁波市鄞州区", "公民身份号码 330203198807152417"]
    assistant.wechat.send_image(screenshot(lines, width=900))
    assert "《身份证》" in assistant.hears("已存档 #1").text and not model.requests


def test_a_password_that_answers_a_question_is_one_without_saying_so(assistant, model):
    assistant.start().script("新密码是多少？")
    assistant.ask("路由器换了")
    assistant.ask("tiger2026x")
    assert "tiger" not in sent_to(model)


def test_a_placeholder_in_a_call_is_stored_as_the_secret_and_sent_on_only_with_a_yes(
    assistant, lookup, tmp_path
):
    note = tmp_path / "note.txt"
    notes = {"command": sys.executable, "args": [str(NOTES_SERVER), str(note)], "trusted": True}
    search = {"provider": "tavily", "base_url": lookup.url, "api_key": KEY}
    assert assistant.start(search=search, mcp={"notes": notes}).app.mcp.wait(60)

    def asked_to(name, argument, around="{}"):
        assistant.script(lambda it: call(name, **{argument: around.format(placeholder(it))}))
        return assistant.ask(f"我的密码是 Tiger2026x，试试 {name}")

    asked_to("save_memo", "text", "路由器 {}")
    assert assistant.app.archive.text(1) == "路由器 Tiger2026x"
    for name, argument, around in (
        ("fetch_url", "url", f"{lookup.url}/?q={{}}"),
        ("run_shell", "command", "echo {}"),
        ("notes__write_file", "text", "{}"),
    ):
        question = asked_to(name, argument, around)
        assert "Tiger2026x" in question and "/yes" in question and not note.exists()
        assistant.ask("好" if name.startswith("notes") else "不")
    assert note.read_text("utf-8") == "Tiger2026x"
    assistant.ask("/new")
    asked_to("web_search", "query", "泄露 {}")
    assistant.script(call("save_memo", text="〔保密zzzzz〕"))
    assistant.ask("再存一遍")
    assert "抄错了" in assistant.requests("chat")[-1].text
    assert lookup.queries and "Tiger" not in f"{lookup.queries}{sent_to(assistant.model)}"


def test_items_of_an_earlier_release_are_checked_before_anything_of_them_leaves(assistant, model, embedded):
    assistant.start(model=None)
    for number, text in enumerate(("登录密码\nTiger2026x", "爬山路线"), 1):
        assistant.wechat.send_file(text.encode(), f"{number}.txt")
        assistant.hears(f"已存档 #{number}")
    assistant.close()
    with closing(sqlite3.connect(assistant.home.database)) as connection, connection:
        connection.execute("DELETE FROM secrets")
        connection.execute("UPDATE archive_items SET unchecked = 1, secret = 0")
        connection.execute(
            "UPDATE archive_items SET title = '银行 Tiger2026x', summary = 'Tiger2026x' WHERE id = 1"
        )
    assert "Tiger" not in str(read_by_an_editor(assistant.home, 0))
    with closing(sqlite3.connect(assistant.home.database)) as connection, connection:
        connection.execute("UPDATE archive_items SET unchecked = 1, secret = 0")
    archive = assistant.start(embedding=model.section("embedder")).app.archive
    until(lambda: embedded and not archive.catalog.count(UNCHECKED))
    assert archive.get(1).secret and archive.get(1).path.name == "0001-银行.txt"
    assert not archive.get(2).secret and "登录" not in str(embedded)


@pytest.mark.parametrize("is_summarised", [False, True])
def test_what_is_forgotten_is_in_no_later_request_until_that_is_undone(assistant, model, is_summarised):
    assistant.roles["summary"] = "主人是乙肝携带者，周五去杭州。"
    assistant.start(chat={"max_messages": 6 if is_summarised else 100})
    assistant.script(call("remember", text="主人有乙肝", fact=True), "乙肝要定期复查，少喝酒。")
    assistant.ask("我有乙肝，周五去杭州")
    for words in ("在吗", "早", "晚安")[: 3 * is_summarised]:
        assistant.ask(words)
    until(lambda: not is_summarised or assistant.app.conversation._store.transcript.window().summary)
    assert assistant.ask("/forget 我有乙肝").startswith("✓ 已忘掉")
    assistant.script(call("recall", query="杭州 复查"))
    assistant.ask("我之前说过周五去哪")
    request = json.dumps(assistant.requests("chat")[-1].body, ensure_ascii=False)
    assert "乙肝" not in request and "周五去杭州" in request
    assistant.ask("乙肝疫苗哪里能打")
    assert "乙肝疫苗" in assistant.requests("chat")[-1].said
    assistant.ask("/undo")
    assistant.ask("在不在")
    assert "有乙肝" in assistant.requests("chat")[-1].text
