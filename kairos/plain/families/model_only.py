"""Requests that only a model can carry out, known so that a mere 好的 does not pass for doing them."""

from kairos.agent.model_errors import SETTINGS_PENDING
from kairos.plain.request import Family, PlainRequest, Situation, ask
from kairos.text.sentence import Sentence

_FILE = r"[a-z0-9]\.[a-z]{1,5}(?![a-z])|[一-鿿](?:md|txt|csv|py|json)(?![a-z])"
_NEEDS_A_MODEL = "这件事要有模型才办得了。可以在网页的“设置”里加一个，或运行 kairos init。"
_REQUESTS = {
    "send": f"[把将].*(?:{_FILE}).*发给?我",
    "file": f"[把将](?:.*(?:{_FILE}).*[改换删加]|.*[写存][到进入].*(?:{_FILE})).*",
    "reminder": "remind me.*",
    "run": "(?:跑|运行|执行)一?[下遍](?!步).*",
}


def work(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    answer = f"这件事要有模型才办得了。{SETTINGS_PENDING}" if situation.settings_pending else _NEEDS_A_MODEL
    return next((ask(answer, change) for change, each in _REQUESTS.items() if sentence.match(each)), [])


FAMILY = Family((work,), "(?!)", "")
