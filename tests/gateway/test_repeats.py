"""WeChat may deliver one message twice, and an owner may send the same words twice on purpose."""

from tests.waiting import until


def test_two_undos_in_quick_succession_take_back_two_changes_and_wechats_own_repeat_does_not(
    assistant, wechat
):
    assistant.start(model=None)
    for text in ("买盐", "买醋", "买糖", "买米"):
        assistant.ask(f"/todo {text}")
    assert "#4" in assistant.ask("/undo") and "#3" in assistant.ask("/undo")
    assistant.ask("/todo")
    assistant.ask("/undo")
    wechat.redeliver(new_id=True)
    until(lambda: "当作微信重发" in wechat.shown[-1].text)
    assert [each.text for each in assistant.app.agenda.todos.pending()] == ["买盐"]
