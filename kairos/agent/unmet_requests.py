"""Holds a reply against what the owner asked for.

There are endless ways to say yes, and few to say no. So where the owner plainly asked for a change and none
was made, the reply has to ask something or say that it was not done; any other reads as "done".
"""

import re
from collections.abc import Collection

from kairos.agent import claims
from kairos.agent.claims import Claim

LONGEST_REQUEST = 200
LONGEST_ASSENT = 80
CAVEAT = "\n⚠ 其实"

_PLEASE = "^(?:请|麻烦|你|那就?|再|也|先|顺便|记得|[帮给替]我)*"
_ITEM = r"(?:[这那][两几]?张|[#＃]\s?\d+|\d+\s?号)"
_PICTURE = f"(?:图片?|照片|{_ITEM})"
_FILE = r"\w\.[a-z]{1,5}(?![a-z])"
_AGENDA = "(?:提醒|闹钟|待办|简报|定时任务)"
_REQUESTS = {
    claims.REMINDING: (
        r"(?:提醒一?下?|[点半分后早晚午]叫醒?|[点半分后早晚午]喊)我(?![们的])|再提醒$"
        "|^(?i:(?:please )?remind me)"
        rf"|{_PLEASE}(?:(?:[设定加建]|取消|关[掉闭]|删[掉除]).{{0,20}}{_AGENDA}|推迟|延后|待办里?[加添]"
        rf"|[把将].*(?:{_AGENDA}.*(?:[改挪推删关]|取消)|[加放记][到进入]待办))"
    ),
    claims.REMEMBERING: f"{_PLEASE}记(?:住|一下|下|着)(?!来?[了啦])",
    claims.FORGETTING: f"{_PLEASE}(?:忘掉|[把将].*忘掉)",
    # 代码截图放到笔记 is a rule, which extraction stores if the model does not.
    claims.MOVING: f"{_PLEASE}[把将]?.{{0,8}}{_ITEM}.{{0,6}}[放移挪归][到进入去]",
    claims.DELETING: f"{_PLEASE}(?:[把将].*{_PICTURE}.*[删清]|删[掉除].*{_PICTURE})",
    claims.SENDING: f"{_PLEASE}[把将].*(?:{_PICTURE}|文件|{_FILE}).*发给?我",
    claims.EDITING: (
        f"{_PLEASE}[把将](?:.*{_FILE}.*[改换删加]|.*[写存][到进入].*{_FILE}|.*{_PICTURE}的?(?:标题|备注).*改)"
    ),
    claims.RUNNING: f"{_PLEASE}(?:跑|运行|执行)一?[下遍]",
}
_NO_REQUEST = re.compile(
    r"(?:不用|不要|不必|别)再?(?:提醒|叫|喊|记)|(?:[他她妈爸人]|同事|朋友|老[婆公板师]|领导|医生|手机|谢谢你?|[会没])"
    r".{0,4}(?:提醒|叫|喊)|怎么|如何|为什么|为啥|什么|哪|是不是|有没有|[了过].{0,12}[吗没么?？]"
    r"|翻译|意思|(.)不\1|我[^，。]{0,2}了$|是个"
)
_CLOSER = re.compile(r"还有?(?:需要|什么|别的|其[他它])[^。！!]*$|(?:如|有|如有)(?:其他)?需要[^。！!]*\W*$")
_DECLINES = re.compile(
    r"[?？吗呢]|不(?![会再用错客]|见不散)|没(?!问题)|未|无法|抱歉|失败|出错|错误|过了|过期|请(?!查收|放心)|告诉我"
    "|需要|只能|哪|几点|什么|之前|本来|早就|已经?有"
    r"|(?i:\b(?:not|no(?! problem)|cannot|sorry|already)\b|n['’]t)"
)
_ONLY_DONE = re.compile(
    r"\W*(?:(?:好[的嘞啦]?|嗯|行|收到|ok)\W*)?(?:都|全部?|已经?|[帮给为替][你您])*"
    r"(?:搞定|(?<=[已经])(?:处理|完成|撤销|办妥)|(?:处理|[弄办搞做写删])(?:好|完毕?|妥)?(?=[了啦])"
    r"|完成|done|all set)[了啦]?\W*",
    re.I,
)
_IS_NEWS = re.compile(r"[了啦吗么?？]\W*$|什么|啥|怎么|翻译|意思")


def unmet(reply: str, changes: Collection[str], words: str, *, was_denied: bool = False) -> list[Claim]:
    """What the reply lets the owner believe was done. After a denial, 好的 accepts the denial."""
    if any(each != "look" for each in changes):
        return []
    if len(reply) > LONGEST_ASSENT or _DECLINES.search(_CLOSER.sub("", reply)):
        return []
    asked = [claim for claim in _asked_for(words) if not {*claim.backed_by} & {*changes}]
    if _ONLY_DONE.fullmatch(reply) and not changes and (asked or not _IS_NEWS.search(words)):
        return asked[:1] or [claims.EDITING]
    return [] if was_denied else asked[:1]


def caveat(reply: str, asked: list[Claim]) -> str:
    """The reply stays, since the request may have been misread. What is added is true either way."""
    return f"{reply}{CAVEAT}{asked[0].admission}。"


def _asked_for(words: str) -> list[Claim]:
    """Only the latest message counts, as it may take back the one before. A long one is a pasted text."""
    latest = words.rpartition("\n")[2]
    if len(words) > LONGEST_REQUEST or _NO_REQUEST.search(latest):
        return []
    clauses = re.split(r"[，,。；;！!]\s*", re.sub("【[^】]*】", "它", claims.unquoted(latest)))
    return [claim for claim, asking in _REQUESTS.items() if any(re.search(asking, each) for each in clauses)]
