"""Which of the owner's messages are worth an extraction call now.

The others are not dropped. They are read with the next call, so a wrong guess here only delays a fact.
"""

import re
from collections.abc import Sequence

from kairos.memory.change_log import Change
from kairos.memory.statements import PLACE, is_chatter
from kairos.text.folding import fold
from kairos.text.patterns import regex
from kairos.text.terms import squeezed

_STANDING = regex(
    "以后|今后|往后|下次|从现在|每次|每当|一律|总是|都|凡是|如果|要是|记住|别|不要|不用|不再|不该|应该|称呼"
    r"|\b(?:always|never|from now on|remember)\b"
)
_QUESTION = regex(r"[吗呢?]$|什么|怎么|哪|多少|几[点号天个张]|啥|是不是|有没有")
_ONE_OFF_REQUEST = regex(
    r"^(?:请|麻烦|再|[帮给替]我)*(?:找|查|搜|看|发我|算|翻译|写|列|打开|总结|撤销|取消|推迟|加个?待办)"
    r"|提醒我|叫我起床|发给?我$|^把?(?:[这那][两几]?张|刚才那张|#?\d+ ?号?)(?:[放移挪]到|删)"
)
_PERSONAL = regex(
    "我(?!们?(?:想|要|先|去|来|在看|觉得|知道))|咱|家|[妈爸]|老[婆公板师]|女儿|儿子|孩子|同事|客户|公司|项目"
    r"|过敏|喜欢|讨厌|习惯|生日|电话|地址|[放存归]到|截图|照片|分类"
    r"|周末|下个?[周月]|明年|打算|准备|计划|\b(?:i|my|we|our)\b"
)
_WORDING = regex(f"{PLACE}|[我你的了是就请把给吧啊呀里]")
"""What a stored line may put differently from the message."""


def may_be_a_rule(text: str) -> bool:
    """False only for chatter, questions and one-off requests, which a waiting image need not wait for."""
    return any(map(_STANDING.search, _clauses(text))) or bool(_statements(text))


def sounds_lasting(text: str) -> bool:
    """Whether it gives a standing order, or tells of the owner's life or plans."""
    return any(map(_STANDING.search, _clauses(text))) or any(map(_PERSONAL.search, _statements(text)))


def is_remembered(text: str, changes: Sequence[Change]) -> bool:
    """Whether `remember` has already stored all that the message says."""
    made = [each for each in changes if each.source == "chat" and squeezed(text) in squeezed(each.words)]
    lines = [edit.new.text for each in made for edit in each.edits if edit.new]
    said = _WORDING.sub("", _STANDING.sub("", "".join(_clauses(text))))
    return bool(lines) and set(squeezed(said)) <= set(squeezed("".join(lines)))


def _clauses(text: str) -> list[str]:
    clauses = (each.strip() for each in re.findall(r"[^,。;!?\n]+\??", fold(text[:4000])))
    return [each for each in clauses if not is_chatter(each)]


def _statements(text: str) -> list[str]:
    return [each for each in _clauses(text) if not (_QUESTION.search(each) or _ONE_OFF_REQUEST.search(each))]
