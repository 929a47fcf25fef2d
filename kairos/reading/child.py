"""The reading process: a JSON line in, a JSON line out, and an empty line whenever it makes progress.

A request that outlasts its `turn_seconds` is paused at its next sign of progress, and goes on when it is sent
again. It waits on a thread of its own, but only one thread runs at a time: PDFium allows no more.
"""

import json
import math
import os
import pkgutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TextIO

from kairos.errors import Refusal, explain, is_disk_full
from kairos.reading.formats import MAX_TEXT


def serve(idle_seconds: float, low_priority: bool = True) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then stops this process.
    if low_priority and sys.platform != "win32":
        os.nice(10)
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # Whatever a library prints must not pass for an answer.
    requests: SimpleQueue[bytes] = SimpleQueue()
    # A private copy of the pipe: on Windows, loading a library hangs while standard input is being read.
    incoming = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    threading.excepthook = lambda _: os._exit(1)  # The parent would wait for an answer in vain.
    _Server(requests, answers, idle_seconds).take_requests()
    threading.Event().wait()  # Another thread takes the requests now.


class _Server:
    def __init__(self, requests: SimpleQueue[bytes], answers: TextIO, idle_seconds: float) -> None:
        self._requests = requests
        self._answers = answers
        self._idle_seconds = idle_seconds
        self._paused: dict[int, threading.Event] = {}
        self._turn_ends = math.inf

    def take_requests(self) -> None:
        """Until one is for a paused job, whose thread then takes over."""
        while True:
            try:
                request = json.loads(self._requests.get(timeout=self._idle_seconds))
            except Empty:
                os._exit(0)
            job = request.get("job")
            self._turn_ends = time.monotonic() + request.get("turn_seconds", math.inf)
            if job in self._paused:
                self._paused.pop(job).set()
                return
            self._say(json.dumps(_answer(request, partial(self._progress, job))))

    def _progress(self, job: int) -> None:
        self._say("")
        if time.monotonic() >= self._turn_ends:
            threading.Thread(target=self.take_requests, daemon=True).start()
            resumed = self._paused[job] = threading.Event()
            self._say(json.dumps({"paused": True}))
            resumed.wait()

    def _say(self, line: str) -> None:
        print(line, file=self._answers, flush=True)


def _listen(pipe: int, requests: SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and that ends this process even in mid-page."""
    for line in os.fdopen(pipe, "rb"):
        requests.put(line)
    os._exit(0)


def _answer(request: dict[str, Any], progress: Callable[[], None]) -> dict[str, Any]:
    try:
        if "function" in request:
            return {"result": pkgutil.resolve_name(request["function"])(*request["arguments"])}
        if "answer" in request:
            return dict(pkgutil.resolve_name(request["answer"])(request, progress))
        read = pkgutil.resolve_name(request["read_page"])
        content, pages = read(Path(request["path"]), request["page"], progress)
    except Refusal as refusal:
        return {"refusal": str(refusal)}
    except MemoryError:
        return {"failure": "识别文字时内存不够。", "trace": traceback.format_exc()}
    except Exception as error:
        cause = explain(error) if is_disk_full(error) else "处理文件时出错了，详情见 logs/kairos.log。"
        return {"failure": cause, "trace": traceback.format_exc()}
    return {"content": asdict(content) | {"text": content.text[: MAX_TEXT + 1]}, "pages": pages}


if __name__ == "__main__":
    serve(float(sys.argv[1]), low_priority=sys.argv[2] == "low")
