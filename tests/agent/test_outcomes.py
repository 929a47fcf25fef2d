"""Outcomes are data: what the reply check, a resumed task and `/undo` do with them."""

import pytest

from kairos.owner import Receipt, Route
from kairos.tools.registry import Done, Foreign, tool
from tests.servers.model import call, calls
from tests.waiting import until

ANSWERS = {
    "帮我排个杭州三天行程": "已经安排好了：第一天西湖，第二天灵隐寺，第三天西溪湿地。",
    "把 3 1 2 排个序": "已经改好了：1、2、3。",
    "把这条 SQL 改成按日期倒序": "已改成 SELECT * FROM t ORDER BY day DESC",
}


@pytest.mark.parametrize("words", ANSWERS)
def test_an_answer_that_sounds_like_a_change_is_never_taken_away(assistant, words):
    assistant.start().roles["chat"] = ANSWERS[words]
    reply = assistant.ask(words)
    assert reply.startswith(ANSWERS[words]) and "抱歉" not in reply


@pytest.mark.parametrize("claim", ["已经把 #2 挪到「旅行」了。", "已经把《西湖边的合影照片》放到旅行里了"])
def test_a_false_claim_that_only_quotes_names_is_replaced(assistant, claim):
    assistant.start().roles["chat"] = claim
    assert assistant.ask("那张是出去玩拍的").startswith("抱歉，这件事我没有做成：没有移动")


def reminding(text, when="明天9点"):
    return "set_reminder", {"text": text, "when": when}


@pytest.mark.parametrize(
    ("answers", "is_named"),
    [
        ([[reminding("交水费"), reminding("取快递", "猴年马月"), reminding("取钱")]], True),
        ([[reminding("取快递", "猴年马月")], [reminding("交水费")]], True),
        ([[reminding("取快递", "猴年马月")], [reminding("取快递", "驴年")]], True),
        ([[reminding("取快递", "猴年马月"), reminding("交水费")], [reminding("去驿站取快递")]], False),
    ],
    ids=["one of three", "passed over", "failed twice", "made good"],
)
def test_a_change_that_failed_is_named_whatever_the_reply_says(assistant, answers, is_named):
    assistant.start().script(*(calls(*each) for each in answers))
    assistant.roles["chat"] = "这几件事都设了提醒。"
    reply = assistant.ask("这几件事帮我盯着")
    assert reply.count("⚠ 没做成：设或改提醒“取快递”") == is_named == reply.count("没做成：设")


def test_a_stop_says_what_was_left_in_the_owners_words(assistant):
    looking, remembering = ("read_file", {"path": "."}), ("remember", {"text": "叫我老林"})
    assistant.start().script(calls(looking, ("run_shell", {"command": "touch a"}), remembering))
    assistant.ask("整理一下")
    assert assistant.ask("/stop").endswith("没有已完成的改动。\n没做：\n运行“touch a”\n记住“叫我老林”")


def test_a_reply_that_is_only_a_false_claim_is_replaced(assistant):
    assistant.start().roles["chat"] = "好的，已经帮你删掉了。"
    assert assistant.ask("那张不要了") == "抱歉，这件事我没有做成：没有删除任何东西。"


@pytest.mark.parametrize(
    "receipt", ["✓ 已记账 35 元", Receipt("expense", "已记账 35 元")], ids=["a string", "a receipt"]
)
def test_a_new_kind_of_change_backs_the_reply(assistant, receipt):
    @tool(changes="expense")
    def log_expense(amount: int) -> Done:
        """记一笔账。"""
        return Done(receipt)

    assistant.start().app.toolbox.add([log_expense])
    assistant.script(call("log_expense", amount=35), "已经记下了。")
    assert assistant.ask("午饭 35") == "已经记下了。\n✓ 已记账 35 元"


@pytest.mark.parametrize("kind", ["bill", "expense"])
def test_a_receipt_backs_only_its_own_kind_of_claim(assistant, kind):
    @tool(changes=kind)
    def mark() -> Receipt:
        """标记。"""
        return Receipt(kind, "已标记")

    assistant.start().app.toolbox.add([mark])
    assistant.script(call("mark"), "已经帮你设好提醒了。", "已经帮你设好提醒了。")
    assert "没有设置或更改任何提醒" in assistant.ask("这张报销了")


@pytest.mark.parametrize("failed", [True, False])
def test_a_resumed_task_is_told_how_a_step_with_long_output_ended(assistant, gate, failed):
    @tool()
    def check() -> Foreign:
        """检查。"""
        return Foreign("很长的输出\n" * 900, failed=failed)

    held = gate()
    assistant.start().app.toolbox.add([check])
    assistant.script(call("check"), held)
    assistant.wechat.say("检查一下")
    held.wait()
    assistant.app.conversation.pause(Route.WECHAT)
    assistant.hears("已暂停")
    assistant.ask("继续")
    seen = assistant.requests("chat")[-1].text
    assert ("此步骤没有成功" in seen, "此步骤已成功完成" in seen) == (failed, not failed)


def test_a_failed_read_only_command_is_recorded_as_failed(assistant, gate):
    if assistant.start().app.workspace.sandbox.problem:
        pytest.skip("with no sandbox every command asks first")
    held = gate()
    missing = " ".join(f"no-such-file-{number}" for number in range(80))
    assistant.script(call("run_shell", command=f"ls {missing}"), held)
    assistant.wechat.say("看看这些文件")
    held.wait()
    assistant.app.conversation.pause(Route.WECHAT)
    assistant.hears("已暂停")
    assistant.ask("继续")
    assert "此步骤没有成功" in assistant.requests("chat")[-1].text


def test_seven_notes_from_one_request_are_one_line_and_one_undo(assistant):
    archive = assistant.start().app.archive
    numbers = [
        archive.intake.take_file(
            f"第 {n} 张".encode(), f"{n}.txt", key=str(n), route=None, received_at=1.0
        ).id
        for n in range(7)
    ]
    until(lambda: not archive.backlog())
    archive.edit.retitle(1, "更早的改动")
    assistant.script(calls(*(("label_image", {"id": n, "note": "已报销"}) for n in numbers)), "好了。")
    listed = "#1 #2 #3 #4 #5 #6 #7"
    assert assistant.ask("这七张都备注已报销") == f"好了。\n✓ 已给 {listed} 加上备注：已报销"
    assert assistant.ask("/undo") == f"✓ 已撤销：给 {listed} 加备注"
    assert [archive.get(n).note for n in numbers] == [""] * 7
    assert archive.get(1).title == "更早的改动"


def test_an_undo_that_is_refused_for_a_passing_cause_is_the_next_one_again(assistant):
    assistant.start().ask("/remember 叫我小林")
    assistant.ask("/remember 回答要简短")
    core = assistant.home.memory / "CORE.md"
    away = core.rename(core.with_name("away"))
    core.mkdir()
    assert "没能撤销" in assistant.ask("/undo")
    core.rmdir()
    away.rename(core)
    assert assistant.ask("/撤销") == "✓ 已撤销：记住：回答要简短"
    assert "叫我小林" in core.read_text("utf-8")
