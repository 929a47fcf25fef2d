"""Memos and an item's text, from the phone."""

import json
import re

import pytest

from kairos.archive.display import LONGEST_IN_CHAT
from kairos.archive.filing import refiling
from kairos.archive.kinds.memo import memo_bytes
from kairos.errors import Refusal
from kairos.privacy.gate import PLACEHOLDER
from tests.archive.samples import label
from tests.pictures import screenshot
from tests.servers.model import call
from tests.waiting import until

DOOR = "记一下：幼儿园门禁 8842#，班主任电话 13800138000"


@pytest.fixture
def alone(assistant):
    """With no model."""
    return assistant.start(model=None)


def seen_by_models(assistant):
    return json.dumps([request.body for request in assistant.model.requests], ensure_ascii=False)


def test_a_memo_is_an_item_with_a_number_a_title_and_a_file_and_is_found(alone):
    assert alone.ask("记一下，我的车位是 B2-117") == "✓ 已记下 #1【便签】《我的车位是 B2-117》"
    assert "我的车位是 B2-117" in (alone.home.archive / "便签" / "0001-我的车位是 B2-117.md").read_text(
        "utf-8"
    )
    assert alone.ask("/save 我的车位是 B2-117").startswith("✓ 已经记过 #1")
    assert "#1【便签】" in alone.ask("/find 车位")
    alone.ask("/undo")
    assert "没有找到" in alone.ask("/find 车位")


def test_a_question_is_answered_from_a_memo_or_from_the_memory(alone):
    alone.ask("存一下车位 B2-117")
    alone.ask("记住我的工位是 12F-08")
    assert alone.ask("我车位是多少").startswith("车位 B2-117（#1，")
    assert "12F-08" in alone.ask("我工位是多少？")
    assert "没有找到" in alone.ask("我的学号是多少")


def test_a_long_text_is_kept_as_it_was_typed_and_no_model_sees_it(assistant):
    text = "红烧肉\n\n1. 五花肉  焯水，然后提醒我关火\n" + "2. 小火慢炖。\n" * 80 + "完"
    assert assistant.start().ask(f"这段帮我存一下：\n{text}") == "✓ 已记下 #1【便签】《红烧肉》"
    assert assistant.app.archive.text(1) == text and not assistant.model.requests


def test_a_quoted_message_can_be_kept(alone):
    quote = {"message_item": {"type": 1, "text_item": {"text": "周六聚餐在外婆家"}}}
    assert "#1" in alone.ask("这段存一下", quote=quote)
    assert alone.app.archive.text(1) == "周六聚餐在外婆家"


def test_adding_and_editing_are_undone_one_by_one(alone):
    archive = alone.app.archive
    alone.ask("/save 要带的\n水壶")
    assert alone.ask("再加一句：被子").startswith("✓ 已补充 #1")
    assert alone.ask("把便签1里的水壶改成饭盒").startswith("✓ 已修改 #1")
    assert archive.text(1) == "要带的\n饭盒\n被子" and not archive.search("水壶")
    assert "没有改" in alone.ask("/edit 1 雨伞 → 雨衣")
    alone.ask("/edit 1 都带齐了")
    assert archive.get(1).path.name == "0001-都带齐了.md"
    for earlier in ("要带的\n饭盒\n被子", "要带的\n水壶\n被子", "要带的\n水壶"):
        alone.app.owner.journal.take_back(earlier)
        assert archive.text(1) == earlier and archive.get(1).path.read_text("utf-8").endswith(f"{earlier}\n")
    archive.rescan()
    assert archive.troubles() == []


def test_a_change_that_is_replayed_is_made_once(desk):
    memos = desk.open(work=False).memos
    for _ in range(2):
        memos.save("车位 B2", key="one")
    for _ in range(2):
        memos.append(1, "靠柱子")
    for _ in range(2):
        memos.replace(1, "B2", "B2-117")
    assert desk.archive.text(1) == "车位 B2-117\n靠柱子" and len(desk.files()) == 1
    assert len(desk.owner.journal.standing("fields")) == 3


def test_an_edit_by_hand_is_kept_by_the_next_change_and_by_undo(desk):
    archive = desk.open(work=False)
    archive.memos.save("要带的：水壶", key="one")
    archive.memos.append(1, "被子")
    path = archive.get(1).path
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n") + "柜子密码 7731".encode())
    with pytest.raises(Refusal, match="又有变动"):
        desk.undo()
    archive.memos.append(1, "饭盒")
    assert archive.text(1) == "要带的：水壶\n被子\n柜子密码 7731\n饭盒" and archive.get(1).secret


def test_only_a_memo_can_be_edited(desk):
    archive = desk.open()
    desk.filed("一篇文章")
    with pytest.raises(Refusal, match="不是便签"):
        archive.memos.append(1, "再加一句")


def test_a_relative_day_is_pinned_and_a_password_is_not(desk):
    archive = desk.open(work=False)
    archive.memos.save("明天交材料，口令是今天真好", key="one")
    assert re.fullmatch(r"明天（.*\d+日）交材料，口令是今天真好", archive.text(1))
    archive.edit.annotate(1, "后天交表，口令是明天更好")
    assert re.fullmatch(r"后天（.*\d+日）交表，口令是明天更好", archive.get(1).note)


def test_a_secret_reaches_no_model_and_no_name(assistant):
    receipt = assistant.start().ask(DOOR)
    assert receipt.startswith("✓ 已记下 #1【便签】《幼儿园门禁》") and "8842" not in receipt
    item = assistant.app.archive.get(1)
    assert item.secret and "8842" not in f"{item.path}{item.summary}{item.tags}"
    assistant.ask("/move 1 孩子")
    assert "没有改" in assistant.ask("/title 1 门禁8842")
    assistant.wechat.send_file("幼儿园门禁和班主任电话的通知".encode(), "通知.txt")
    assistant.hears("已存档 #2")
    assistant.script(
        call("view_image", id=1), call("search_images", query="门禁"), call("copy_to_workspace", ids=[1])
    )
    assistant.ask("继续说说上次的天气")
    assert "8842" not in seen_by_models(assistant)


def test_the_owner_marks_what_no_detector_could_know_and_can_take_that_back(alone):
    alone.ask("/save 金条在书房那幅画后面")
    assert alone.ask("/保密 1").startswith("✓ 已把 #1 标为保密") and alone.app.archive.get(1).secret
    assert alone.ask("/unsecret 1") == "✓ 已取消 #1 的保密" and not alone.app.archive.get(1).secret
    for was_secret in (True, False):
        alone.ask("/undo")
        assert alone.app.archive.get(1).secret == was_secret


def test_a_secret_memo_that_arrives_as_a_file_goes_to_no_filing_model(desk, model):
    model.answer = lambda request: label("孩子", "门禁")
    desk.open(model=model.section())
    assert desk.filed(memo_bytes("门禁 8842#"), "门禁.md").secret
    assert not model.requests


def test_a_changed_rule_shows_the_model_earlier_memos_but_no_secret_one(desk, model, monkeypatch):
    monkeypatch.setattr(refiling, "QUIET_SECONDS", 0)
    model.answer = lambda request: {"moves": []}
    memos = desk.open(model=model.section()).memos
    memos.save("门禁 8842#", key="one")
    memos.save("车位 B2-117", key="two")
    desk.core = "- 小区的事放到物业分类"
    desk.pool.wake()
    [request] = until(lambda: model.requests)
    assert "B2-117" in request.text and "8842" not in request.text


def test_a_secret_gets_no_embedding_and_another_memo_does(desk, model):
    embedded, embed = [], model.embed
    model.embed = lambda text: embedded.append(text) or embed(text)
    memos = desk.open(work=False, embedding=model.section("embedder")).memos
    memos.save("门禁 8842#", key="one")
    memos.save("车位 B2-117", key="two")
    desk.work()
    until(lambda: any("车位" in each for each in embedded))
    assert "8842" not in "".join(embedded)


def test_a_question_about_a_secret_memo_is_answered_by_a_model_that_never_sees_the_secret(assistant):
    assistant.start().ask(DOOR)
    assistant.script(call("view_image", id=1), "是 13800138000。")
    assistant.ask("班主任电话是多少")
    assert "13800138000" in assistant.requests("chat")[-1].last
    assistant.script(call("search_images", query="门禁"), lambda it: f"按 {PLACEHOLDER.search(it.last)[0]}。")
    assert assistant.ask("幼儿园门禁是多少") == "按 8842#。"
    assistant.script(call("recall", query="幼儿园门禁"))
    assistant.ask("上次聊过什么")
    assert "8842" not in seen_by_models(assistant)


def test_with_a_model_a_question_brings_the_memo_along(assistant):
    assert assistant.start().ask("记一下，车位 B2-117") == "✓ 已记下 #1【便签】《车位 B2-117》"
    assistant.ask("/new")
    assistant.ask("我车位是多少")
    assert "B2-117" in assistant.requests("chat")[-1].text


def test_a_secret_memo_is_still_one_after_the_index_is_lost(alone):
    alone.ask(DOOR)
    alone.close()
    for file in alone.home.root.glob("kairos.db*"):
        file.unlink()
    archive = alone.restart().app.archive
    until(lambda: not archive.get(1).unread)
    assert archive.get(1).secret and archive.text(1) == DOOR.removeprefix("记一下：")


def test_the_text_of_a_picture_is_sent_in_reading_order_with_no_model(assistant):
    assistant.start(vision=assistant.model.section("eyes"))
    assistant.wechat.send_image(screenshot(["第一行是收货地址", "第二行是联系电话"]))
    assistant.hears("已存档 #1")
    assert (
        assistant.ask("把这张图的文字发我")
        == "第一行是收货地址\n第二行是联系电话"
        == assistant.ask("/text 1")
    )
    assert not assistant.requests("chat")


def test_a_long_text_goes_as_a_file(alone):
    text = "很长的一篇。" * LONGEST_IN_CHAT
    alone.wechat.send_file(text.encode(), "长文.txt")
    alone.hears("已存档 #1")
    alone.wechat.say("/text 1")
    assert alone.hears("长文.txt").data.decode("utf-8-sig") == text
