"""What both WeChat channels do alike with the messages and files that they carry."""

import threading
from collections.abc import Callable
from pathlib import Path

from loguru import logger

from kairos.errors import Refusal, explain
from kairos.gateway.channel import Incoming, Listener

LARGEST_FILE = 100 * 2**20
STORE_AGAIN_AFTER = 2.0
GONE = "这个文件从微信取不到了，请再发一次。"
PICTURES = {b"\xff\xd8\xff": ".jpg", b"\x89PNG\r\n\x1a\n": ".png", b"GIF87a": ".gif", b"GIF89a": ".gif"}


def store_with_retry(store: Callable[[], None], listener: Listener, stop: threading.Event) -> bool:
    """WeChat may never hand a message out again, so hold on to it until it is stored. False if stopped."""
    alarmed = False
    while True:
        try:
            store()
        except Exception as error:
            if not alarmed and not stop.is_set():
                alarmed = True
                logger.opt(exception=error).error("could not store incoming messages")
                with logger.catch():
                    listener.alarm(f"收到了微信消息，但还没存下：{explain(error)}")
            if stop.wait(STORE_AGAIN_AFTER):
                return False
        else:
            return True


def unsupported(key: str, what: str) -> Incoming:
    return Incoming(key, "unsupported", f"我还看不了{what}，可以发文字、截图或文件。")


def too_large(limit: int) -> Refusal:
    return Refusal(f"文件太大（上限 {limit / 2**20:.3g} MB），没有收下。")


def read_outgoing(path: Path) -> bytes:
    """Empty for a file that can never be sent."""
    try:
        return path.read_bytes() if path.stat().st_size <= LARGEST_FILE else b""
    except OSError as error:
        logger.warning("cannot send {}: {}", path.name, error.strerror)
        return b""


def picture_suffix(data: bytes) -> str:
    """Empty unless WeChat can show these bytes as a picture."""
    return next((suffix for start, suffix in PICTURES.items() if data.startswith(start)), "")
