"""Errors that are written for the owner."""

import errno
from dataclasses import dataclass

# SQLite reports a used-up quota as an I/O error, not as a full disk.
_UNWRITABLE = ("disk I/O error", "attempt to write a readonly database")


@dataclass(frozen=True)
class Hint:
    """The end of a message that names a next step. A chat command cannot be typed on the page."""

    chat: str = ""
    page: str = ""


class Refusal(Exception):
    """Something was not done. The message, in Chinese, names the cause and the next step."""

    def __init__(self, *args: object, hint: Hint | None = None) -> None:
        super().__init__(*args)
        self.hint = hint or Hint()

    def __str__(self) -> str:
        return super().__str__() + self.hint.chat

    @property
    def on_page(self) -> str:
        return super().__str__() + self.hint.page


class TemporaryRefusal(Refusal):
    """The same request can succeed once its cause has passed or been mended."""


def explain(error: BaseException) -> str:
    """Word any failure for the owner. An unexpected error's own text stays in the log."""
    if isinstance(error, Refusal):
        return str(error)
    if is_disk_full(error):
        return "磁盘满了，写不进去。请清理出一些空间。"
    if is_damage(error):
        return "数据库损坏了。运行 kairos doctor 看怎么恢复。"
    if is_unwritable(error):
        return "数据库读写不了，磁盘可能满了、只读或者断开了。"
    if isinstance(error, PermissionError):
        return f"没有权限访问 {error.filename}。"
    return f"内部错误（{type(error).__name__}），详情见 logs/kairos.log。"


def is_damage(error: BaseException) -> bool:
    return "database disk image is malformed" in str(error)


def is_unwritable(error: BaseException) -> bool:
    return is_disk_full(error) or any(words in str(error) for words in _UNWRITABLE)


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return "database or disk is full" in str(error)
