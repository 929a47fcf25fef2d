"""The single words that answer a question."""

import re

from kairos.db.fulltext import fold

_YES = re.compile(r"(?:(?:好|行|嗯|可以|是|对|同意|确认|批准|继续|没问题|ok|👌)[的啊呀吧嘞滴哒]?)+|要|y|yes")
_NO = re.compile(r"(?:先?(?:不(?:要|行|用|好|同意)?|否|别|算了|取消|拒绝|放弃)[了吧啦]?)+|n|no")


def yes_or_no(text: str) -> bool | None:
    word = _bare(text)
    return True if _YES.fullmatch(word) else False if _NO.fullmatch(word) else None


def is_about_resuming(text: str) -> bool:
    return _bare(text).startswith(("继续", "放弃"))


def _bare(text: str) -> str:
    """A question mark stays: `好？` is no yes."""
    return re.sub(r"[\s.。!~,、]+", "", fold(text)) if len(text) < 12 else ""
