"""A scratch home between the loopback servers, for the benchmarks that drive the real daemon."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil

from kairos.config import Home
from tests.assistant import Assistant
from tests.servers.ilink import IlinkServer
from tests.servers.model import ModelServer

_serial = count()


@contextmanager
def stage(**faults: object) -> Iterator[Assistant]:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        IlinkServer(**faults) as wechat,
        ModelServer() as model,
    ):
        yield Assistant(Home(Path(folder) / "home").create(), wechat, model)


def reply_seconds(wechat: IlinkServer, text: str = "", reply: str = "好的") -> float:
    """From the message entering the server to its reply arriving there."""
    seen, began = len(wechat.shown), time.monotonic()
    wechat.say(text or f"第 {next(_serial)} 句闲话")
    with wechat.changed:
        shown = wechat.changed.wait_for(lambda: [s for s in wechat.shown[seen:] if reply in s.text], 120)
    assert shown, "no reply"
    return shown[0].at - began


def megabytes(pid: int) -> float:
    """Resident memory of a process and all its children."""
    total, process = 0, psutil.Process(pid)
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += each.memory_info().rss
    return total / 2**20
