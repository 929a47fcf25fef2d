import threading
import time

import pytest

from kairos.owner.outbox import State
from tests.pictures import screenshot
from tests.servers.model import call
from tests.waiting import until


@pytest.fixture
def kairos(assistant):
    return assistant.start(vision={"name": "eyes"})


def offer(kairos, text="要整理吗？"):
    questions = kairos.app.owner.questions
    questions.on_yes("test", lambda question: f"✓ 做了第 {question.id} 件")
    questions.ask("test", text, None)
    return kairos.hears(text)


def test_a_voice_message_is_its_transcript_and_a_video_is_kept(kairos, wechat):
    kairos.roles["chat"] = lambda request: f"听到：{request.last.splitlines()[0]}"
    wechat.send_voice("明天见")
    kairos.hears("听到：明天见")
    wechat.send_video(b"\0\0\0\x18ftypmp42")
    assert "视频的画面和声音我读不了" in kairos.hears("已存档 #1").text


def test_a_stranger_is_not_obeyed(kairos, wechat):
    wechat.say("/remember 听陌生人的", from_user_id="stranger@im.wechat")
    assert "陌生人" not in kairos.ask("/memory")


@pytest.mark.parametrize("new_id", [False, True])
def test_a_message_that_wechat_repeats_is_answered_once(kairos, wechat, new_id):
    kairos.ask("你好")
    wechat.redeliver(new_id=new_id)
    answer = kairos.ask("/categories")
    assert "模型" not in answer and "重发" not in answer
    until(kairos.app.gateway.is_answered)
    assert len(kairos.requests("chat")) == 1


def test_a_repeat_that_may_be_the_owners_is_mentioned_with_the_next_answer(kairos, wechat):
    now = int(time.time() * 1000)
    kairos.ask("你好", create_time_ms=now - 2000)
    wechat.say("你好", create_time_ms=now)
    assert "当作微信重发" in kairos.ask("/categories")
    assert len(wechat.shown) == 2


def test_a_repeat_on_the_page_is_answered_again(kairos):
    for key in ("first", "second"):
        kairos.app.gateway.page_chat.say(key, "你好", None)
        until(kairos.app.gateway.is_answered)
    assert [each.text for each in kairos.app.owner.outbox.for_the_page(9)] == ["好的。"] * 2


def test_the_same_words_later_are_the_owners(kairos):
    kairos.ask("你好", create_time_ms=int(time.time() * 1000) - 6000)
    assert kairos.ask("你好") == "好的。"


def test_a_repeated_undo_takes_back_one_change_unless_the_owner_insists(kairos, wechat):
    kairos.ask("/remember 叫我小林")
    kairos.ask("/remember 回答要简短")
    kairos.ask("/undo")
    wechat.redeliver(new_id=True)
    kairos.hears("没有再执行")
    assert "小林" in kairos.app.memory.core()
    assert "小林" in kairos.ask("/undo")


def test_messages_in_quick_succession_get_one_answer(kairos, wechat):
    may_answer = threading.Event()
    kairos.script(lambda request: may_answer.wait(30) and "只看到一半。")
    kairos.roles["chat"] = lambda request: "都看到了。" if "帮我想想" in request.last else "?"
    wechat.say("帮我想想")
    until(lambda: kairos.requests("chat"))
    wechat.say("晚饭吃什么")
    until(lambda: kairos.app.gateway.inbox.before(9, 9)[0].id == 2 and not kairos.app.gateway.inbox.waiting())
    may_answer.set()
    assert until(lambda: wechat.texts) == ["都看到了。"]


@pytest.mark.parametrize("quoted", ["receipt", "image", "words only"])
def test_a_quote_says_which_image_is_meant(kairos, wechat, quoted):
    image = wechat.send_image(screenshot("first"))
    receipt = kairos.hears("#1")
    wechat.send_image(screenshot("second"))
    kairos.hears("#2")
    words = {"message_item": {"type": 1, "text_item": {"text": receipt.text}}}
    quote = {"receipt": receipt, "image": image, "words only": words}[quoted]
    kairos.ask("这张是什么", quote=quote)
    assert "主人引用了图片 #1]" in kairos.requests("chat")[0].last
    assert kairos.ask("/move 报销", quote=quote) == "✓ 已移动 #1《截图》→【报销】"


def test_a_picture_that_is_asked_for_arrives_in_the_chat(kairos, wechat):
    wechat.send_image(picture := screenshot("invoice 128.50"))
    kairos.hears("#1")
    kairos.script(call("send_image", id=1), "发给你了。")
    wechat.say("把上周那张发票发我")
    kairos.hears("发给你了")
    assert [each.data for each in wechat.shown if each.kind == "image"] == [picture]


@pytest.mark.parametrize("word", ["好", "Ｙ", "好的。", " OK! "])
def test_one_word_answers_the_question_in_view(kairos, word):
    kairos.ask("/status")
    offer(kairos)
    assert kairos.ask(word) == "✓ 做了第 1 件"


def test_once_something_else_was_delivered_a_question_takes_a_quote_or_its_number(kairos):
    kairos.ask("/status")
    first = offer(kairos)
    offer(kairos, "要清理吗？")
    kairos.ask("/usage")
    assert kairos.ask("好") == "好的。"
    assert kairos.ask("y", quote=first) == "✓ 做了第 1 件"
    assert kairos.ask("/yes 2") == "✓ 做了第 2 件"
    assert "已经回答过" in kairos.ask("/no 2")


def test_a_yes_written_before_the_question_was_sent_approves_nothing(kairos):
    kairos.ask("/status")
    offer(kairos)
    assert kairos.ask("好", create_time_ms=int(time.time() * 1000) - 60_000) == "好的。"


def test_a_broken_image_is_named_and_its_bytes_are_kept(kairos, wechat, home):
    wechat.send_file(broken := b"\x89PNG\r\n\x1a\n" + b"junk" * 9, "../截图.png")
    kairos.hears("spool/refused")
    assert [file.read_bytes() for file in (home.spool / "refused").iterdir()] == [broken]


def test_a_download_that_fails_is_tried_again(kairos, wechat):
    wechat.scripted["download"] = [503, 503]
    wechat.send_image(screenshot("patience"))
    kairos.hears("已存档 #1")


def test_an_unknown_command_and_endless_text_are_refused_without_the_model(kairos):
    assert "/help" in kairos.ask("/mvoe 1 报销")
    assert "太长" in kairos.ask("字" * 100_001)
    assert not kairos.requests("chat")


def test_the_transcript_survives_a_restart(kairos):
    kairos.ask("我在看《三体》")
    until(lambda: not kairos.app.owner.outbox.messages(State.SENDING))
    kairos.restart().ask("我在看什么")
    assert "三体" in kairos.requests("chat")[-1].text


def test_usage_is_shown_by_role(kairos, wechat):
    kairos.ask("你好")
    assert "聊天 1 次，输入 100（缓存 0），输出 10" in kairos.ask("/usage")


def test_a_command_that_would_do_other_than_it_says_does_nothing(kairos):
    kairos.ask("/记住叫我小林")
    assert "没有执行" in kairos.ask("/undo 3")
    assert "分开发" in kairos.ask("/remember 回答要简短\n/undo")
    assert "小林" in kairos.app.memory.core() and "简短" not in kairos.app.memory.core()
