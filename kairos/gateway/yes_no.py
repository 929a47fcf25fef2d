"""The few words that answer a question."""

import re

from kairos.text.folding import fold
from kairos.text.patterns import regex

LONGEST_ANSWER = 24

_ASSENT = "(?:好|行|嗯|可以|是|对|同意|确认|批准|继续|没问题|ok|👌)[的啊呀吧嘞滴哒]?"
_FROM_NOW = "(?:(?:以后|之后|后面|接下来|剩下|下次|其他|其余)的?)?"
_TO_ALL = f"{_FROM_NOW}我?(?:全部?都?|都|一律)(?:同意|批准|可以|允许)[了吧啊]?"
_GO_AHEAD = f"{_FROM_NOW}你?[都就]?直接(?:写|做|改|弄|干|来|执行)(?:就[行好])?[了吧]?"
_STOP_ASKING = f"{_FROM_NOW}[都就]?(?:别|不用|不要|不必)(?:再|老是?|每次都?|一直)?(?:问我?|确认)[了啦]?"

_YES = regex(f"(?:{_ASSENT})+|(?:好的?)?全?都?需?要的?|y|yes")
_YES_TO_REMINDING = regex(f"(?:{_ASSENT})*全?都?[要请]?(?:到时候?)?提醒(?:一?下)?我?(?:一下)?[吧哈啊]?")
# 别问了 by itself may as well mean "leave it".
_YES_TO_ALL = regex(
    f"(?=.*(?:{_TO_ALL}|{_GO_AHEAD}|{_STOP_ASKING}))(?!(?:{_STOP_ASKING})+$)"
    f"(?:{_ASSENT}|{_TO_ALL}|{_GO_AHEAD}|{_STOP_ASKING})+|yestoall"
)
_NO = regex(r"(?:先?(?:不(?:要|行|用|好|同意)?|否|别|算了|取消|拒绝|放弃)[了吧啦]?)+|n|no")


def yes_or_no(text: str) -> bool | None:
    word = _bare(text)
    if _YES.fullmatch(word) or is_yes_to_all(text):
        return True
    return False if _NO.fullmatch(word) else None


def asks_for_reminding(text: str) -> bool:
    """A yes, but only to the offer of a reminder."""
    return bool(_YES_TO_REMINDING.fullmatch(_bare(text)))


def is_yes_to_all(text: str) -> bool:
    """A yes that also asks for no more questions."""
    return bool(_YES_TO_ALL.fullmatch(_bare(text)))


def is_about_resuming(text: str) -> bool:
    return _bare(text).startswith(("继续", "放弃"))


def _bare(text: str) -> str:
    """A question mark stays: `好？` is no yes."""
    return re.sub(r"[\s.。!~,、]+", "", fold(text)) if len(text) <= LONGEST_ANSWER else ""
