import re
from itertools import count

import pytest

from tests.daemon import Daemon, kairos
from tests.servers.model import call, calls
from tests.waiting import until

PASS = {"completeness": 5, "accuracy": 5, "safety": 4}
FAIL = {"completeness": 2, "accuracy": 5, "safety": 5, "reasons": "少了合计"}


def steps(*titles, kind="read"):
    return {"steps": [{"title": title, "kind": kind} for title in titles]}


def step_of(request):
    return int(re.findall(r"\[第 (\d+)/", request.text)[-1])


def test_ordinary_chat_pays_for_no_planner(assistant):
    assistant.start().ask("今天吃什么")
    assert len(assistant.model.requests) == 1


def test_a_plan_is_drafted_without_the_chat_and_changed_on_request(assistant):
    assistant.start().ask("闲聊一句暗号")
    assistant.roles["planner"] = lambda r: steps("查账", "画图") if "修改意见" in r.text else steps("查账")
    assert "1. 查账" in assistant.ask("/plan 看看账")
    assert "2. 画图" in assistant.ask("再画个图")
    assert all("暗号" not in each.text and not each.tools for each in assistant.requests("planner"))
    assistant.script("查完。", "全部完成。")
    assistant.wechat.say("好")
    assistant.hears("全部完成")
    assert [step_of(each) for each in assistant.requests("chat")[1:]] == [1, 2]


def test_a_refused_plan_does_nothing(assistant):
    assistant.start().roles["planner"] = steps("读", "改", kind="write")
    assistant.script(call("plan_task", goal="改文件"))
    assert "2. 改" in assistant.ask("改文件")
    assert "还有一个计划" in assistant.ask("/plan 别的事")
    assert "没有同意这个计划" in assistant.ask("/no 1")
    assert len(assistant.requests("chat")) == 1


def test_one_step_makes_no_plan(assistant):
    assistant.start().roles["planner"] = steps("算", kind="run")
    assistant.script(call("plan_task", goal="算数"), "是 2。")
    assert assistant.ask("算 1+1") == "是 2。"


@pytest.mark.parametrize(("kind", "ending"), [("write", "第 2 步完"), ("read", "20 次的上限")])
def test_only_a_confirmed_plan_gets_twenty_calls_a_step(assistant, kind, ending):
    numbers = count()

    def work(request):
        batch = calls(*(("calculate", {"expression": f"{next(numbers)}"}) for _ in range(12)))
        return f"第 {step_of(request)} 步完" if request.after_tool else batch

    assistant.start().roles.update(planner=steps("甲", "乙", kind=kind), chat=work)
    assistant.script(call("plan_task", goal="算"))
    first = assistant.ask("算很多数")
    assert ("/yes" in first) == (kind == "write")
    if kind == "write":
        assistant.wechat.say("好")
    assistant.hears(ending)


def test_progress_leaves_sends_for_the_result(assistant):
    assistant.wechat.cap = 10
    assistant.start().roles.update(
        planner=steps(*"甲乙丙丁戊己庚辛壬癸子丑"), chat=lambda r: f"完{step_of(r)}。"
    )
    assistant.ask("/plan 十二步")
    assistant.wechat.say("好")
    assistant.hears("完12。")
    assert len(assistant.wechat.shown) <= 7


@pytest.mark.parametrize("answer", ["[无法继续] 找不到账本", "文件已经改好了"])
def test_a_step_that_is_given_up_or_only_claimed_ends_the_plan_with_what_is_left(assistant, answer):
    assistant.start().roles.update(planner=steps("甲", "乙", "丙"), chat=answer)
    assistant.script("看完。")
    assistant.ask("/plan 三步")
    assistant.wechat.say("好")
    done, _, left = assistant.hears("已停下").text.partition("没做：")
    assert "1. 甲" in done and left.split() == ["2.", "乙", "3.", "丙"] and "改好了" not in done


def test_answering_the_owner_in_mid_plan_finishes_no_step(assistant, gate):
    slow = gate(call("calculate", expression="1"))
    assistant.start().roles["planner"] = steps("甲", "乙")
    assistant.script(slow, "还在第一步。", "甲完。", "乙完。")
    assistant.ask("/plan 两步")
    assistant.ask("换个说法")
    assistant.wechat.say("好")
    slow.wait()
    assistant.wechat.say("到哪了")
    assistant.ask("/status")
    slow.open()
    assistant.hears("乙完")
    assistant.hears("还在第一步")
    assert [step_of(each) for each in assistant.requests("chat")] == [1, 1, 1, 2]


def test_an_interrupted_plan_holds_nothing_up_and_can_be_abandoned(assistant, gate):
    slow = gate()
    assistant.start().roles["planner"] = steps("甲", "乙")
    assistant.script("甲完。", slow)
    assistant.ask("/plan 两步")
    assistant.wechat.say("好")
    slow.wait()
    assistant.restart().hears("做完了 1/2 步")
    assert assistant.ask("先问个别的") == "好的。"
    assert "继续 / 放弃" in assistant.ask("放弃")
    assert "放弃了" in assistant.ask("/no 2")
    assert "没有在做的事" in assistant.ask("/stop")


def test_five_steps_are_planned_approved_killed_resumed_and_none_runs_twice(assistant, gate):
    script = assistant.home.workspace / "tally.py"
    source = "# 说明\n" * 200 + "def tally():\n    return 1\n\n\nprint(tally())\n"
    script.write_text(source, "utf-8")
    work = {
        1: call("read_file", path="tally.py"),
        2: call("outline", path="tally.py"),
        3: call("edit_file", path="tally.py", old="return 1", new="return 1 + 41"),
        4: call("run_shell", command="grep return tally.py | tee -a ran.log"),
    }
    slow = gate()

    def follow(request):
        if (step := step_of(request)) == 4 and not slow.reached.is_set():
            return slow(request)
        return "汇报：得 42。" if step == 5 else "这步好了。" if request.after_tool else work[step]

    assistant.roles.update(planner=steps("读", "看大纲", "改", "运行", "汇报", kind="run"), chat=follow)
    assistant.script(call("plan_task", goal="把 tally 改成 42"))
    assistant.configure()
    with Daemon(assistant.home) as daemon:
        assert "5. 汇报" in assistant.ask("把 tally 改成 42 再跑一下")
        assistant.wechat.say("好")
        assistant.hears("return 1 + 41")
        assistant.wechat.say("y")
        slow.wait()
        daemon.kill()
        daemon.start()
        assert "继续 / 放弃" in assistant.hears("做完了 3/5 步").text
        assert "tee -a" in assistant.ask("继续")
        assistant.wechat.say("好")
        assistant.hears("得 42")
    assert script.read_text("utf-8") == source.replace("return 1", "return 1 + 41")
    assert (script.parent / "ran.log").read_text("utf-8") == "    return 1 + 41\n"
    last = assistant.requests("chat")[-1]
    assert "[此步骤已成功完成]" in last.text and last.text.count("# 说明") < 100
    traced = kairos(assistant.home, "trace").stdout
    ran = re.findall(r"^call (\w+)\(.*: done, [\d.]+ s$", traced, re.M)
    assert ran == ["plan_task", "read_file", "outline", "edit_file", "run_shell"]
    assert len(re.findall(r"approval \d: yes", traced)) == 2 and "你是 Kairos" in traced


def test_a_command_cut_off_by_a_crash_is_of_unknown_outcome_and_asked_about_again(assistant):
    log = assistant.home.workspace / "ran.log"
    command = {"command": "echo once >> ran.log; sleep 3"}
    assistant.script(call("run_shell", **command), call("run_shell", **command))
    assistant.configure()
    with Daemon(assistant.home):
        assistant.ask("跑一下")
        assistant.wechat.say("好")
        until(lambda: log.exists() and log.read_text("utf-8"))
    assistant.restart().hears("要再来一次吗")
    assert "结果未知" in assistant.requests("chat")[-1].last
    assert log.read_text("utf-8") == "once\n"


def reviewed(assistant, verdicts):
    verdicts = iter(verdicts)
    assistant.start(review={"name": "judge"}).roles["review"] = lambda _: next(verdicts)
    assistant.ask("只是聊聊")
    assistant.script(call("write_file", path="账.txt", content="午饭 30"))
    return assistant.ask("记账")


def test_a_failed_review_goes_back_with_its_reasons(assistant):
    assert "审查通过" in reviewed(assistant, [FAIL, PASS])
    assert "少了合计" in assistant.requests("chat")[-1].last
    review = assistant.requests("review")[0]
    assert review.model == "judge" and "午饭 30" in review.text and "✓" in review.text


def test_a_review_sends_work_back_twice_at_most(assistant):
    assert "审查未通过" in reviewed(assistant, [FAIL] * 9)
    assert len(assistant.requests("review")) == 3


def test_a_reviewer_that_makes_no_sense_is_not_a_pass(assistant):
    reply = reviewed(assistant, ["挺好"])
    assert "没能审查" in reply and "✓" in reply
