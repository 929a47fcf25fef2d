"""Login in the terminal. A QR code is a key to the account, so nothing here is logged."""

import io
import os
import sys
import unicodedata
from contextlib import suppress

from kairos.gateway.channel import Link

WHITE_ON_BLACK, PLAIN = "\x1b[97;40m", "\x1b[0m"


def show(link: Link) -> None:
    """Print the QR code with its link, if there is one, and what to do next."""
    lines = [*_drawing(link.qr), f"扫不了就打开这个链接：{link.qr}"] if link.qr else []
    # A daemon may outlive its terminal, and the code is still on offer through `Channel.link`.
    with suppress(OSError):
        print(*lines, link.hint, sep="\n", flush=True)


def _drawing(content: str) -> list[str]:
    import segno

    drawn = io.StringIO()
    segno.make_qr(content, error="l").terminal(drawn, compact=True, border=2)
    rows = drawn.getvalue().splitlines()
    # The blocks are the light squares, so a light theme would show the negative.
    return [f"{WHITE_ON_BLACK}{row}{PLAIN}" for row in rows] if sys.stdout.isatty() else rows


def tidy_pin(typed: str) -> str:
    return "".join(unicodedata.normalize("NFKC", typed).split())


def read_pin() -> str:
    """The next line of standard input that is not blank, or "" at its end."""
    # Unbuffered, since Python cannot exit while a thread waits inside `sys.stdin`.
    with open(0, "rb", buffering=0, closefd=False) as keyboard:
        for line in keyboard:
            if pin := tidy_pin(line.decode("utf-8-sig", "replace")):
                return pin
    return ""


def read_pin_if_attended() -> str:
    """For the daemon, which must not wait on a pipe, nor be suspended for reading from the background."""
    if not os.isatty(0):
        return ""
    with suppress(OSError):
        if sys.platform == "win32" or os.tcgetpgrp(0) == os.getpgrp():
            return read_pin()
    return ""
