"""The single words that answer a question."""

import re

from kairos.db.fulltext import fold

_YES = "好 好的 好啊 好吧 行 可以 是 是的 对 要 同意 确认 批准 继续 y yes ok"
_NO = "不 不要 不行 不用 不用了 不了 不好 否 别 算了 取消 拒绝 不同意 放弃 n no"
_MEANINGS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


def yes_or_no(text: str) -> bool | None:
    return _MEANINGS.get(_bare(text))


def is_about_resuming(text: str) -> bool:
    return _bare(text) in ("继续", "放弃")


def _bare(text: str) -> str:
    """A question mark stays: `好？` is no yes."""
    return re.sub(r"[\s.。!~,、]+", "", fold(text)) if len(text) < 12 else ""
