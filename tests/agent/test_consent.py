"""A question is put only where it protects something."""

import time

import pytest
import time_machine

from tests.servers.model import call, calls


def writing(name, content="新"):
    return "write_file", {"path": name, "content": content}


@pytest.fixture
def folder(assistant):
    """The workspace, with three files of the owner's."""
    for name in "abc":
        (assistant.home.workspace / f"{name}.txt").write_text("旧", "utf-8")
    return assistant.home.workspace


def contents(folder):
    return "".join((folder / f"{name}.txt").read_text("utf-8") for name in "abc")


def test_a_plan_for_three_files_and_a_zip_takes_two_approvals_and_four_sends(assistant, folder):
    assistant.start().roles["planner"] = {"steps": ["写甲", "写乙", "改 a.txt", "打包发送"]}
    for name in ("甲.txt", "乙.txt", "a.txt"):
        assistant.script(calls(writing(name)), "这一步好了。")
    zipping = "python3 -m zipfile -c 全部.zip 甲.txt 乙.txt a.txt"
    assistant.script(call("run_shell", command=zipping), call("send_file", path="全部.zip"), "都在压缩包里。")
    assistant.ask("/plan 做三个文件再打包")
    assert zipping in assistant.ask("好")
    assistant.wechat.say("y")
    reply = assistant.hears("都在压缩包里").text
    assert [each.kind for each in assistant.wechat.shown] == ["text", "text", "file", "text"]
    assert "✓ 已运行命令，有变动的是 全部.zip" in reply and contents(folder) == "新旧旧"


def test_a_slow_plan_still_reports_progress(assistant, gate):
    first, second = gate("甲完。"), gate("乙完。")
    assistant.start().roles["planner"] = {"steps": ["甲", "乙"]}
    assistant.script(first, second)
    assistant.ask("/plan 两步")
    assistant.wechat.say("好")
    first.wait()
    with time_machine.travel(time.time() + 31):
        first.open()
        assert assistant.hears("甲完").text == "（1/2）甲完。"


def test_a_new_file_needs_no_yes_nor_does_a_change_to_it_and_undo_takes_both_back(assistant):
    assistant.start().script(calls(writing("新.txt")), call("edit_file", path="新.txt", old="新", new="改"))
    assert assistant.ask("写个文件") == "好的。\n✓ 已新建 新.txt\n✓ 已修改 新.txt"
    assistant.ask("/undo")
    assert not list(assistant.home.workspace.iterdir())


def test_a_hidden_file_or_one_in_a_listed_folder_asks_even_in_a_plan(assistant, tmp_path):
    (listed := tmp_path / "笔记").mkdir()
    assistant.start(workspace={"folders": [str(listed)]}).roles["planner"] = {"steps": ["写"]}
    assistant.script(calls(writing(".git/config"), writing(str(listed / "a.txt"))))
    assistant.ask("/plan 写文件")
    assert "要做 2 件事" in assistant.ask("好")


@pytest.mark.parametrize(("answer", "result"), [("好", "新新旧"), ("不", "旧旧旧")])
def test_calls_chosen_together_are_one_question_that_survives_a_restart(assistant, folder, answer, result):
    assistant.start().script(calls(writing("a.txt"), ("calculate", {"expression": "1"}), writing("b.txt")))
    question = assistant.ask("都改掉")
    assert "【1】修改 a.txt" in question and "【2】修改 b.txt" in question
    assert "/yes" not in assistant.restart().ask(answer)
    assert contents(folder) == result


def test_a_shared_yes_does_not_cover_a_file_that_changed_meanwhile(assistant, folder):
    assistant.start().script(calls(writing("a.txt"), writing("b.txt")))
    assistant.ask("都改掉")
    (folder / "b.txt").write_text("手改", "utf-8")
    assert "-手改" in assistant.ask("好")
    assert contents(folder) == "新手改旧"


@pytest.mark.parametrize("answer", ["都同意", "好的以后别问了直接写"])
def test_a_yes_to_all_covers_this_tasks_writes_but_no_command_and_no_later_task(assistant, folder, answer):
    assistant.start().script(
        calls(writing("a.txt")), calls(writing("b.txt")), call("run_shell", command="rm c.txt")
    )
    assistant.ask("整理一下")
    assert "rm c.txt" in assistant.ask(answer)
    assistant.ask("不")
    assistant.script(calls(writing("c.txt")))
    assert "/yes" in assistant.ask("再改一个")
    assert contents(folder) == "新新旧"
