"""Reads files. OCR takes hundreds of megabytes, so it runs in a child process that leaves when idle."""

import heapq
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from loguru import logger

from kairos.archive.kinds import KINDS, Format
from kairos.archive.reading.content import Content
from kairos.errors import Refusal, TemporaryRefusal

IDLE_SECONDS = 30.0
SILENT_SECONDS = 120.0
"""With no sign of progress for this long, the child has hung."""


class Reader:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._tickets = count()
        self._waiting: list[tuple[bool, int]] = []
        self._busy = False
        self._closed = False
        self._child: _Child | None = None

    def read(self, path: Path, format: Format, urgent: bool) -> Content:
        """Each page queues by itself, so a long scan holds up an urgent image for one page at most."""
        kind = KINDS[format.kind]
        if kind.read_page is None:
            return Content("", (), {})
        if not kind.needs_child:
            return kind.read_page(path, 0, lambda: None)[0]
        request = {"path": str(path.absolute()), "kind": format.kind}
        pages = [self._ask(request | {"page": 0}, urgent)]
        pages += [self._ask(request | {"page": page}, urgent) for page in range(1, pages[0]["pages"])]
        return Content(
            "\n".join(page["text"] for page in pages if page["text"]),
            tuple(dict.fromkeys(code for page in pages for code in page["codes"])),
            pages[0]["signals"],
        )

    def close(self) -> None:
        """Reads that are waiting or under way end in a `Refusal`."""
        with self._changed:
            self._closed = True
            child = self._child
        if child:
            child.stop()

    def _ask(self, request: Mapping[str, Any], urgent: bool) -> dict[str, Any]:
        with self._turn(urgent):
            child = self._running(low_priority=True)
            if not (answer := child.ask(request)):
                # It may have left, idle, just as the request went out. If it was silent, a busy machine
                # may have starved it.
                child = self._running(low_priority=not child.was_silent)
                answer = child.ask(request)
            if not answer:
                cause = (
                    "太久没有进展，可能是机器太忙" if child.was_silent else "可能是内存不够，或者文件有问题"
                )
                raise TemporaryRefusal(f"识别文字的进程两次中途退出：{cause}。")
            if "failure" in answer:
                logger.error("reading failed:\n{}", answer["trace"])
                child.stop()  # A library that was half loaded would fail every later page too.
                raise TemporaryRefusal(answer["failure"])
        if "refusal" in answer:
            raise Refusal(answer["refusal"])
        return answer

    @contextmanager
    def _turn(self, urgent: bool) -> Iterator[None]:
        with self._changed:
            ticket = (not urgent, next(self._tickets))
            heapq.heappush(self._waiting, ticket)
            self._changed.wait_for(lambda: not self._busy and self._waiting[0] == ticket)
            heapq.heappop(self._waiting)
            self._busy = True
        try:
            yield
        finally:
            with self._changed:
                self._busy = False
                self._changed.notify_all()

    def _running(self, *, low_priority: bool) -> "_Child":
        with self._changed:
            if self._closed:
                raise Refusal("Kairos 正在退出，还没读完。")
            if not (self._child and self._child.is_alive()):
                self._child = _Child(low_priority)
            return self._child


class _Child:
    def __init__(self, low_priority: bool) -> None:
        self.was_silent = False
        priority = "low" if low_priority else "normal"
        # -P: a numpy.py in the current folder is the owner's file, not a library.
        command = [sys.executable, "-P", "-m", f"{__package__}.child", str(IDLE_SECONDS), priority]
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"},
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0) if low_priority else 0,
        )
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._listen, name="reading-child", daemon=True).start()

    def is_alive(self) -> bool:
        return self._process.returncode is None

    def ask(self, request: Mapping[str, Any]) -> dict[str, Any] | None:
        """None if the child died or hung, and then it is gone."""
        assert self._process.stdin
        try:
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
            while line := self._lines.get(timeout=SILENT_SECONDS):
                if line.strip():
                    return dict(json.loads(line))
        except (OSError, ValueError, Empty) as error:
            self.was_silent = isinstance(error, Empty)
        self.stop()
        return None

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _listen(self) -> None:
        assert self._process.stdout
        with suppress(OSError), self._process:  # Leaving it closes the pipes and reaps the process.
            for line in self._process.stdout:
                self._lines.put(line)
        self._lines.put(b"")
