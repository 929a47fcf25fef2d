import time
from itertools import pairwise

import pytest
import time_machine

from kairos.agent.transcript import Transcript
from kairos.memory import facade
from tests.assistant import role_of
from tests.calling import remind
from tests.pictures import screenshot
from tests.servers.model import Failure, call, calls
from tests.waiting import until


def summary(assistant):
    return Transcript(assistant.app.db).window().summary


def test_each_request_begins_with_the_whole_of_the_one_before(assistant):
    assistant.start().script("一。", call("calculate", expression="1+1"), "二。")
    assistant.ask("我养了一只猫")
    assistant.ask("算一下")
    with time_machine.travel(time.time() + 3600):
        assistant.ask("我之前说养了什么猫")
    requests = assistant.requests("chat")
    for earlier, later in pairwise(requests):
        assert later.messages[: len(earlier.messages)] == earlier.messages
        assert later.body["tools"] == earlier.body["tools"]
    assert "[现在 " in requests[-1].last and "我养了一只猫" in requests[-1].last


def reading_a_contract(assistant):
    (assistant.home.workspace / "合同.txt").write_text("条款\n" * 2000 + "押金三千", "utf-8")
    assistant.start().script(call("read_file", path="合同.txt"))
    assistant.ask("看看合同")


def test_a_new_memory_is_appended_to_a_long_prompt_and_a_forgotten_one_leaves_it_at_once(assistant):
    reading_a_contract(assistant)
    assistant.roles["requests"] = {"requests": ["叫我老林"]}
    assistant.script(call("remember", text="叫我老林"))
    for words in ("以后叫我老林", "/remember 我对花生过敏", "晚饭吃什么"):
        assistant.ask(words)
    requests = assistant.requests("chat")
    assert all(later.messages[: len(each.messages)] == each.messages for each, later in pairwise(requests))
    assert "对主人的了解：\n- 我对花生过敏" in requests[-1].last and "老林" not in requests[-1].last
    for words in ("/forget 我对花生过敏", "再想想"):
        assistant.ask(words)
    assert "花生" not in assistant.requests("chat")[-1].text
    assert "叫我老林" in assistant.requests("chat")[-1].system


def test_a_replaced_memory_leaves_the_system_prompt_with_the_next_turn(assistant):
    assistant.start().ask("/remember 叫我小林")
    assistant.script(call("remember", text="叫我老林"))
    for words in ("称呼换一下", "在吗"):
        assistant.ask(words)
    first, second, third = (each.system for each in assistant.requests("chat"))
    assert first == second and "叫我老林" in third and "叫我小林" not in third


@pytest.mark.parametrize(("turns", "minutes"), [(3, 0), (1, 31)])
def test_a_large_result_is_shortened_some_turns_later_or_after_a_pause(assistant, turns, minutes):
    reading_a_contract(assistant)
    for number in range(turns):
        assistant.ask(f"第{number}个问题")
    assert "押金三千" in assistant.requests("chat")[-1].text
    with time_machine.travel(time.time() + 60 * minutes):
        assistant.ask("别的事")
    text = assistant.requests("chat")[-1].text
    assert (
        "押金三千" not in text
        and "重新查看" in text
        and "合同.txt" in str(assistant.requests("chat")[-1].body)
    )


@pytest.mark.parametrize(
    ("limits", "size", "turns"),
    [({}, 1, 50), ({"context_tokens": 10_000}, 1000, 5), ({"context_tokens": 10**7}, 90_000, 5)],
    ids=["100 messages", "80% of the context", "400,000 characters"],
)
def test_a_conversation_is_compacted_at_its_limit_and_after_extraction(assistant, limits, size, turns):
    assistant.start(model=assistant.model.section() | limits)
    for number in range(turns):
        assert not assistant.requests("summary")
        assistant.ask(f"你看第{number}件事" + "话" * size)
    until(lambda: summary(assistant))
    roles = [role_of(each) for each in assistant.model.requests if "第0件事" in each.text]
    assert roles.index("extraction") < roles.index("summary")
    assistant.ask("再聊一句吧")
    text = assistant.requests("chat")[-1].text
    assert "摘要。" in text and "第0件事" not in text and f"第{turns - 1}件事" in text


def test_six_idle_hours_compact_everything_but_not_under_an_open_task(assistant):
    assistant.start().script(call("run_shell", command="touch a.txt"))
    assistant.ask("旧话题")
    conversation = assistant.app.conversation
    [compaction] = [each for each in conversation.workers() if each.name == "compaction"]
    assistant.ask("/stop")
    assistant.script(lambda _: conversation.pause("wechat") and call("calculate", expression="1"))
    assistant.ask("另一件事")
    with time_machine.travel(time.time() + 7 * 3600):
        assert compaction.step() is None
    with time_machine.travel(time.time() + 8 * 24 * 3600):
        compaction.wake()
        until(lambda: summary(assistant))
        assistant.ask("新话题")
    assert "旧话题" not in assistant.requests("chat")[-1].text
    with time_machine.travel(time.time() + 8 * 24 * 3600 + 5.9 * 3600):
        assert compaction.step() is None
    with time_machine.travel(time.time() + 8 * 24 * 3600 + 6.1 * 3600):
        compaction.wake()
        until(lambda: len(assistant.requests("summary")) == 2)


def test_new_starts_afresh_and_keeps_the_memory(assistant):
    assistant.start().script(call("remember", text="叫我老林"), "行。", call("run_shell", command="touch a"))
    assistant.ask("称呼的事")
    assistant.ask("写文件")
    assert "先发 /stop" in assistant.ask("/new")
    assistant.ask("/stop")
    assistant.ask("/new")
    assistant.ask("你好")
    request = assistant.requests("chat")[-1]
    assert len(request.messages) == 2 and "叫我老林" in request.system


def test_a_fact_outlives_an_empty_summary_which_is_logged_and_tried_again(assistant):
    assistant.start(chat={"max_messages": 4}).roles["summary"] = ""
    assistant.ask("备用钥匙放在鞋柜第二层")
    assistant.ask("今天好冷")
    until(
        lambda: (
            "compaction will be tried again"
            in "".join(f.read_text("utf-8") for f in assistant.home.logs.iterdir())
        )
    )
    assistant.ask("是吧")
    assert "鞋柜" in assistant.requests("chat")[-1].text
    assistant.roles["summary"] = "聊了天气。"
    until(lambda: summary(assistant))
    assistant.script(call("recall", query="备用钥匙"))
    assistant.ask("备用钥匙在哪？")
    asked, answered = assistant.requests("chat")[-2:]
    assert "鞋柜" not in asked.text and "鞋柜第二层" in answered.last


@pytest.mark.parametrize("limit", [4, 7, 12])
def test_no_limit_parts_a_call_from_its_result(assistant, limit):
    def answer(request):
        return "算好。" if request.after_tool else calls(*(("calculate", {"expression": n}) for n in "12"))

    assistant.start(chat={"max_messages": limit}).roles["chat"] = answer
    for number in range(3):
        assistant.ask(f"第{number}题")
    until(lambda: summary(assistant))
    assert assistant.ask("最后一题") == "算好。"
    # Judged on what is stored, since the client mends a broken history before the server could object.
    entries = Transcript(assistant.app.db).window().entries
    asked = [made.id for each in entries for made in each.message.calls]
    assert asked and asked == [each.message.call_id for each in entries if each.source == "tool"]
    assert "最后一题" in assistant.requests("chat")[-1].text


def test_a_history_that_the_provider_finds_too_long_is_cut_until_it_fits(assistant):
    too_long = Failure.saying(400, "maximum context length exceeded")
    assistant.start().roles["chat"] = lambda r: too_long if r.text.count("长") > 2500 else "好的。"
    for number in range(4):
        assert assistant.ask(f"帮我看看{number}" + "长" * 1000) == "好的。"
    assert "分成几段" in assistant.ask("帮我看看" + "长" * 3000)
    assert assistant.ask("短的") == "好的。"


def test_every_role_carries_the_current_core_and_only_readers_see_the_index(assistant, monkeypatch):
    memory, roles = assistant.home.memory, assistant.roles
    (memory / "topics").mkdir()
    (memory / "topics" / "装修.md").write_text("# 装修\n\n新房的进度\n\n- 水电做完了\n", "utf-8")
    (memory / "CORE.md").write_text("- 回答要带句号\n", "utf-8")
    roles.update(
        planner={"steps": ["写"]},
        review={"completeness": 5, "accuracy": 5, "safety": 5},
        refiling={"moves": []},
        consolidation={"merges": []},
        other={"order": [2, 1]},
    )
    assistant.start(vision={"name": "eyes"}, review={"name": "judge"}, chat={"max_messages": 6})
    assistant.wechat.send_file("会议纪要".encode(), "纪要.txt")
    assistant.hears("已存档 #1")
    old = len(assistant.model.requests)
    assistant.ask("/remember 发票都放到报销")
    assistant.wechat.send_image(screenshot("Invoice 42"))
    assistant.hears("已存档 #2")
    looking = calls(("read_memory", {"title": "装修"}), ("view_image", {"id": 2}))
    assistant.script(looking, call("write_file", path="a.txt", content="x"))
    for words in ("/plan 写装修小结", "好", "y", "再聊一句", "/todo 买菜", "/todo 交费", "/brief 每天8点"):
        assistant.ask(words)
    remind(assistant.app, "查天气", "每天8点", "task")
    monkeypatch.setattr(facade, "BUDGET", 10)
    everyone = {"chat", "planner", "review", "summary", "scheduled_task", "filing", "vision", "extraction"}
    everyone |= {"consolidation", "todos", "brief"}
    with time_machine.travel(time.time() + 24 * 3600):
        assistant.ask("/status")
        until(lambda: {each.role for each in assistant.app.models.usage.totals(0)} >= everyone)
        until(lambda: assistant.requests("refiling") and assistant.requests("looking"))
    for number, request in enumerate(assistant.model.requests):
        assert "回答要带句号" in request.system
        assert ("发票都放到报销" in request.system) == (number >= old)
        is_reader = "read_memory" in request.tools
        assert is_reader == (role_of(request) in ("chat", "scheduled_task", "extraction"))
        assert ("read_memory" in request.text) == ("新房的进度" in request.system) == is_reader
