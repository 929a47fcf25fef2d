"""Undo and help."""

from kairos.plain.request import Family, PlainRequest, Situation, ask
from kairos.text.sentence import Sentence

_UNDO = "(?:撤销|撤消|撤回|回退|undo)(?:一?下|掉|了)?"
_LAST = (
    "(?:我|你)?(?:刚才|刚刚|上一?[步次个条]|前一[步次]|最后一[步次个]|最近一?次?)(?:做?的)?"
    "(?:[那这]一?[个步次条下])?"
)
_CHANGES = {
    "删除": "delete",
    "移动": "move",
    "归类": "move",
    "改名": "label",
    "提醒": "reminder",
    "待办": "todo",
}
_WHAT = f"(?:操作|改动|修改|动作|(?P<kind>{'|'.join(_CHANGES)})(?:操作)?)?"
_MISTAKE = (
    "(?:我?(?:刚才|刚刚)?(?:[弄搞放删点发记移挪]?错了|不对|算了|后悔了|(?:那一?[步个下次])?不算)[啊呀]?)*"
    "(?:帮我|给我|快|还是|我要)?"
)
_HELP = (
    (
        "(?:看一?下|看看|打开)?(?:帮助|help|菜单|功能(?:介绍|列表)?|使用(?:说明|方法|帮助|指南)|说明书?|"
        "(?:命令|指令)(?:列表)?)"
    ),
    (
        "你?(?:到底|都|还|现在){0,2}(?:能|会|可以)(?:帮我|帮忙|为我)?(?:[干做帮]|干点|做点)?些?"
        "(?:什么|啥|嘛|哪些)(?:事情?|忙)?呢?"
    ),
    "你?有(?:没有)?(?:使用说明|说明书|帮助文档|使用教程)吗?",
    "你?都?(?:有|支持)些?(?:什么|啥|哪些)(?:功能|命令|指令|本事|用)呢?",
    "(?:你|这个|这东西|这玩意儿?|我)?(?:该|要|应该)?(?:怎么|咋|如何)(?:用|使用|玩)你?的?呢?",
    (
        "我(?:能|可以)[让叫]你[干做]些?(?:什么|啥)|你是(?:谁|[干做](?:什么|啥|嘛)用?的)|介绍一?下"
        "(?:你自己|你?的?功能)|教教?我(?:一下)?怎么用"
    ),
)


def undo(sentence: Sentence, situation: Situation) -> list[PlainRequest]:
    match = sentence.match(
        f"{_MISTAKE}(?:{_UNDO}){{1,2}}(?:{_LAST})?{_WHAT}",
        f"{_MISTAKE}把?{_LAST}{_WHAT}(?:给我?|帮我)?{_UNDO}",
        "(?:(?:刚才|刚刚)的?那一?步|上一步)不算了?",
        (
            f"{_MISTAKE}(?:取消{_LAST}(?:操作|改动|修改)|(?:改|挪|移|放|退)回[去来]|恢复(?:原样|原状)|"
            "(?:退回|回到)上一步|还原)"
        ),
    )
    if not match:
        return []
    kind = match["kind"].words
    if kind and _CHANGES[kind] != situation.last_change:
        return ask(f"撤销只管最近的一次改动，而那不是{kind}，所以没有动。", "undo")
    return [PlainRequest("undo", change="undo", stands_alone=False)]


def help_(sentence: Sentence, _: Situation) -> list[PlainRequest]:
    is_bare = bool(sentence.match("帮助|help"))
    return [PlainRequest("help", stands_alone=False, before_model=is_bare)] if sentence.match(*_HELP) else []


FAMILY = Family((undo, help_), "撤[销消回]", "撤销")
