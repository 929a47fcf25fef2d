import re

from tests.servers.model import calls


def test_a_pile_of_messages_from_a_long_absence_is_not_cut_off_by_the_limit_on_calls(assistant, wechat):
    def adding(request):
        asked = re.findall(r"待办：(\w+)", request.last)
        return calls(*(("todo", {"action": "add", "text": text}) for text in asked)) if asked else "齐了。"

    assistant.roles["chat"] = adding
    assistant.start().ask("/status")
    with assistant.app.db.write():
        for number in range(24):
            assistant.app.conversation.receive(f"待办：买第{number}样", "wechat", 1e9 + number)
    assert assistant.hears("买第0样").text.startswith("齐了。")
    assert len(assistant.app.agenda.todos.pending()) == 24
