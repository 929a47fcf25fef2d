"""The reading process: a JSON line in, a JSON line out, and an empty line whenever it makes progress."""

import json
import os
import pkgutil
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from kairos.archive.kinds import KINDS
from kairos.errors import Refusal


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

    def say(line: str = "") -> None:
        print(line, file=answers, flush=True)

    while True:
        try:
            request = json.loads(requests.get(timeout=idle_seconds))
        except Empty:
            os._exit(0)
        say(json.dumps(_answer(request, say)))


def _listen(pipe: int, requests: SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and that ends this process even in mid-page."""
    for line in os.fdopen(pipe, "rb"):
        requests.put(line)
    os._exit(0)


def _answer(request: dict[str, Any], progress: Callable[[], None]) -> dict[str, Any]:
    try:
        if "function" in request:
            return {"result": pkgutil.resolve_name(request["function"])(*request["arguments"])}
        if "sight" in request:
            from kairos.archive.sight import jobs

            return jobs.answer(request, progress)
        read = KINDS[request["kind"]].read_page
        assert read
        reading, pages = read(Path(request["path"]), request["page"], progress)
    except Refusal as refusal:
        return {"refusal": str(refusal)}
    except MemoryError:
        return {"failure": "识别文字时内存不够。", "trace": traceback.format_exc()}
    except Exception:
        return {"failure": "识别文字时出错了，详情见 logs/kairos.log。", "trace": traceback.format_exc()}
    answer = asdict(reading)
    return answer | {"own_pages": answer["pages"], "pages": pages}


if __name__ == "__main__":
    serve(float(sys.argv[1]), low_priority=sys.argv[2] == "low")
