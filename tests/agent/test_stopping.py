from itertools import count

from tests.servers.model import Failure, Reply, call, calls
from tests.waiting import until


def results(request):
    return [each["content"] for each in request.messages if each["role"] == "tool"]


def test_the_third_identical_call_is_cut_off(assistant):
    assistant.start().roles["chat"] = lambda _: call("todo", action="add", text="买菜")
    done, _, left = assistant.ask("加个待办").partition("没做")
    assert "连续出现了 3 次" in done and "✓" in done and "待办“买菜”" in left
    assert len(assistant.requests("chat")) == 3


def test_a_turn_has_twenty_calls_even_in_one_batch(assistant):
    assistant.start().script(calls(*(("todo", {"action": "add", "text": f"事{n}"}) for n in range(25))))
    report = assistant.ask("加待办")
    assert "20 次的上限" in report and "事19" in report.partition("没做")[0] and "事24" in report
    assert len(assistant.app.agenda.todos.pending()) == 20
    assert assistant.ask("在吗") == "好的。"


def test_calls_that_fail_count_towards_the_limit(assistant):
    numbers = count()
    assistant.start().roles["chat"] = lambda _: call(f"no_such_tool_{next(numbers)}")
    assert "20 次的上限" in assistant.ask("随便")


def test_three_denials_end_the_task(assistant):
    numbers = count()
    assistant.start().roles["chat"] = lambda _: call("run_shell", command=f"touch {next(numbers)}.txt")
    for words in ("写文件", "不", "n"):
        assert "/yes" in assistant.ask(words)
    report = assistant.ask("不要")
    assert "连续 3 次没有同意" in report and "没有已完成的改动" in report
    assert all(f"{n}.txt" in report.partition("没做")[2] for n in range(3))


def test_stop_does_not_wait_for_the_model_and_its_late_answer_is_dropped(assistant, gate):
    slow = gate(call("todo", action="add", text="第二件"))
    assistant.start().script(call("todo", action="add", text="第一件"), slow)
    assistant.wechat.say("加两件待办")
    slow.wait()
    report = assistant.ask("/stop")
    assert "你叫停了" in report and "第一件" in report
    slow.open()
    assert assistant.ask("在吗") == "好的。"
    assert [each.text for each in assistant.app.agenda.todos.pending()] == ["第一件"]


def test_stop_withdraws_the_question(assistant):
    assistant.start().script(call("run_shell", command="touch a.txt"))
    assert "没有在做的事" in assistant.ask("/stop")
    assistant.ask("写文件")
    assert "你叫停了" in assistant.ask("/停")
    assert "没有执行" in assistant.ask("/yes 1")
    assert not (assistant.home.workspace / "a.txt").exists()


def test_stop_ends_a_running_command(assistant):
    assistant.start().script(call("run_shell", command="echo x > began; sleep 25; echo x > ended"))
    assistant.ask("跑一下")
    assistant.wechat.say("好")
    until((assistant.home.workspace / "began").exists)
    report = assistant.ask("/stop")
    assert "你叫停了" in report and "⚠" in report and "已完成：" not in report
    assert not (assistant.home.workspace / "ended").exists()


def test_words_sent_during_a_task_reach_its_next_step(assistant, gate):
    slow = gate(call("calculate", expression="2+2"))
    assistant.start().script(call("calculate", expression="1+1"), slow, "是 4 美元。")
    assistant.wechat.say("算一下")
    slow.wait()
    assistant.wechat.say("用美元")
    assistant.ask("/status")
    slow.open()
    assistant.hears("4 美元")
    assert "用美元" in assistant.requests("chat")[2].last


def test_nothing_is_put_for_approval_while_new_words_wait(assistant, gate):
    slow = gate(call("run_shell", command="touch a.txt"))
    assistant.start().script(slow, "那就不写。")
    assistant.wechat.say("写文件")
    slow.wait()
    assistant.wechat.say("等等，先别写")
    assistant.ask("/status")
    slow.open()
    assistant.hears("那就不写")
    assert not assistant.app.owner.questions.get(1)


def test_garbled_arguments_run_nothing(assistant):
    broken = {"id": "c", "type": "function", "function": {"name": "remember", "arguments": '{"text": "我住'}}
    assistant.start().script(Reply({"tool_calls": [broken]}, "length"))
    assistant.ask("记住我住宁波")
    assert "JSON" in results(assistant.requests("chat")[-1])[0]
    assert not assistant.app.memory.core()


def test_each_turn_of_an_outage_is_told_once_and_answered_afterwards(assistant):
    assistant.start().roles["chat"] = Failure.saying(503, "busy")
    assert "暂时连不上" in assistant.ask("第一句")
    assistant.ask("/stop")
    assert "暂时连不上" in assistant.ask("第二句")
    assistant.roles["chat"] = "回来了。"
    assert assistant.ask("第三句") == "回来了。"
    assert "第二句" in assistant.requests("chat")[-1].last


def test_a_turn_that_moderation_refused_is_not_sent_again(assistant):
    refused = Failure.saying(400, "Content Exists Risk")
    assistant.start().roles["chat"] = lambda request: refused if "违禁" in request.text else "好的。"
    assert "审核" in assistant.ask("违禁的话")
    assert assistant.ask("之前那句算了") == "好的。"
