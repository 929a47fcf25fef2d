"""Holds a reply against what the owner asked for.

There are endless ways to say yes, and few to say no. So where the owner plainly asked for a change and none
was made, the reply has to ask something or say that it was not done; any other reads as "done".
"""

import re
from collections.abc import Collection

from kairos.agent import claims
from kairos.agent.claims import Claim
from kairos.text.patterns import regex

LONGEST_ASSENT = 80
CAVEAT = "\n⚠ 其实"

# A rule for filing is left out: extraction stores it if the model does not.
_CLAIMS = {
    "reminder": claims.REMINDING,
    "todo": claims.REMINDING,
    "remember": claims.REMEMBERING,
    "forget": claims.FORGETTING,
    "move": claims.MOVING,
    "delete": claims.DELETING,
    "send": claims.SENDING,
    "label": claims.EDITING,
    "undo": claims.EDITING,
    "file": claims.EDITING,
    "bill": claims.EDITING,
    "run": claims.RUNNING,
}
_CLOSER = regex(r"还有?(?:需要|什么|别的|其[他它])[^。！!]*$|(?:如|有|如有)(?:其他)?需要[^。！!]*\W*$")
_DECLINES = regex(
    r"[?？吗呢]|不(?![会再用错客]|见不散)|没(?!问题)|未|无法|抱歉|失败|出错|错误|过了|过期|请(?!查收|放心)|告诉我"
    "|需要|只能|哪|几点|什么|之前|本来|早就|已经?有"
    r"|(?i:\b(?:not|no(?! problem)|cannot|sorry|already)\b|n['’]t)"
)
_ONLY_DONE = regex(
    r"\W*(?:(?:好[的嘞啦]?|嗯|行|收到|ok)\W*)?(?:都|全部?|已经?|[帮给为替][你您])*"
    r"(?:搞定|(?<=[已经])(?:处理|完成|撤销|办妥)|(?:处理|[弄办搞做写删])(?:好|完毕?|妥)?(?=[了啦])"
    r"|完成|done|all set)[了啦]?\W*",
    re.I,
)
_IS_NEWS = regex(r"[了啦吗么?？]\W*$|什么|啥|怎么|翻译|意思")


def unmet(
    reply: str, changes: Collection[str], words: str, kinds: Collection[str], *, was_denied: bool = False
) -> list[Claim]:
    """What the reply lets the owner believe was done. After a denial, 好的 accepts the denial."""
    if any(each != "look" for each in changes):
        return []
    if len(reply) > LONGEST_ASSENT or _DECLINES.search(_CLOSER.sub("", reply)):
        return []
    asked = [
        _CLAIMS[each] for each in kinds if each in _CLAIMS and not {*_CLAIMS[each].backed_by} & {*changes}
    ]
    if _ONLY_DONE.fullmatch(reply) and not changes and (asked or not _IS_NEWS.search(words)):
        return asked[:1] or [claims.EDITING]
    return [] if was_denied else asked[:1]


def caveat(reply: str, asked: list[Claim]) -> str:
    """The reply stays, since the request may have been misread. What is added is true either way."""
    return f"{reply}{CAVEAT}{asked[0].admission}。"
