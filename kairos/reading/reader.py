"""Reads files. OCR takes hundreds of megabytes, so it runs in a child process that leaves when idle."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from loguru import logger

from kairos.errors import Refusal, TemporaryRefusal
from kairos.reading.content import Content, Page, PageReader, joined, of_text
from kairos.reading.formats import CACHE_VARIABLE, MAX_TEXT

IDLE_SECONDS = 30.0
SILENT_SECONDS = 120.0
"""With no sign of progress for this long, the child has hung."""
MOST_CPU_SECONDS = 60.0
"""A child that computes for this long with no sign of progress would do the same on another try."""
MOST_MEMORY_BYTES = 2 * 2**30
TURN_SECONDS = 0.7
"""After this long, the child pauses a page to see whether another job should go first."""
_POLL_SECONDS = 0.1
# Each of glibc's arenas reserves 64 MB of addresses, which count against a cap on memory.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1", "MALLOC_ARENA_MAX": "2"}


@dataclass(order=True)
class _Job:
    """The least goes next: urgent before the rest, then whichever has had the least of the child's time."""

    can_wait: bool
    seconds: float
    number: int


class Reader:
    """Safe to share between threads."""

    def __init__(self, *, low_priority: bool = True, cache: Path | None = None) -> None:
        self._cache = cache
        self._low_priority = low_priority
        self._changed = threading.Condition()
        self._numbers = count()
        self._jobs: list[_Job] = []
        self._busy = False
        self._closed = False
        self._child: _Child | None = None

    def read(self, read_page: PageReader, path: Path, urgent: bool) -> Content:
        """A dense picture or a long scan is read in turns, so it holds up a new file for one turn at most."""
        request = {"path": str(path.absolute()), "read_page": name_of(read_page)}
        with self._queued(urgent) as job:
            first = self._answer(request | {"page": 0}, job)
            parts = [_content(first)]
            length = len(parts[0].text)
            while len(parts) < first["pages"] and length <= MAX_TEXT:
                parts.append(self._later_page(request, len(parts), job))
                length += len(parts[-1].text)
        return joined(parts)

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Run a module's function in the child, within its limits. What goes in and comes out is JSON."""
        request = {"function": name_of(function), "arguments": arguments}
        try:
            return self.ask(request, True)["result"]
        except Refusal as refusal:
            if self._closed:
                raise TemporaryRefusal(str(refusal)) from refusal
            raise

    def close(self) -> None:
        """Reads that are waiting or under way end in a `Refusal`."""
        with self._changed:
            self._closed = True
            child = self._child
        if child:
            child.stop()

    def _later_page(self, request: dict[str, Any], page: int, job: _Job) -> Content:
        """One bad page does not cost the others."""
        try:
            return _content(self._answer(request | {"page": page}, job))
        except Refusal as refusal:
            if self._closed or isinstance(refusal, TemporaryRefusal):
                raise
            return of_text("", problem=f"第 {page + 1} 页没读出来：{refusal}")

    def ask(self, request: Mapping[str, Any], urgent: bool) -> dict[str, Any]:
        """One request that `child.py` knows. A failure that may pass is a `TemporaryRefusal`."""
        with self._queued(urgent) as job:
            return self._answer(request, job)

    def _answer(self, request: Mapping[str, Any], job: _Job) -> dict[str, Any]:
        answer: dict[str, Any] = {"paused": True}
        while "paused" in answer:
            with self._turn(job):
                answer = self._take_turn({**request, "job": job.number})
        if "refusal" in answer:
            raise Refusal(answer["refusal"])
        return answer

    def _take_turn(self, request: dict[str, Any]) -> dict[str, Any]:
        child = self._running(low_priority=self._low_priority)
        if not (answer := child.ask(request | {"turn_seconds": TURN_SECONDS})):
            # It may have left, idle, just as the request went out. If it was silent, a busy machine may have
            # starved it. This try is not paused, so that it has the memory to itself and is the last.
            child = self._running(low_priority=self._low_priority and not child.was_silent)
            answer = child.ask(request)
        if not answer:
            cause = "太久没有进展，可能是机器太忙" if child.was_silent else "可能是内存不够，或者文件有问题"
            raise TemporaryRefusal(f"识别文字的进程两次中途退出：{cause}。")
        if "failure" in answer:
            logger.error("reading failed:\n{}", answer["trace"])
            child.stop()  # A library that was half loaded would fail every later page too.
            raise TemporaryRefusal(answer["failure"])
        return answer

    @contextmanager
    def _queued(self, urgent: bool) -> Iterator[_Job]:
        with self._changed:
            self._jobs.append(job := _Job(not urgent, 0.0, next(self._numbers)))
        try:
            yield job
        finally:
            with self._changed:
                self._jobs.remove(job)
                self._changed.notify_all()

    @contextmanager
    def _turn(self, job: _Job) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._busy and min(self._jobs) is job)
            self._busy = True
        started = time.monotonic()
        try:
            yield
        finally:
            with self._changed:
                job.seconds += time.monotonic() - started
                self._busy = False
                self._changed.notify_all()

    def _running(self, *, low_priority: bool) -> "_Child":
        with self._changed:
            if self._closed:
                raise Refusal("Kairos 正在退出，还没读完。")
            if not (self._child and self._child.is_alive()):
                self._child = _Child(low_priority, self._cache)
            return self._child


def name_of(function: Callable[..., Any]) -> str:
    """By which the child finds it."""
    return f"{function.__module__}:{function.__name__}"


def _content(answer: Mapping[str, Any]) -> Content:
    read = answer["content"]
    pages = tuple(Page(**each) for each in read["pages"])
    return Content(read["text"], tuple(read["codes"]), read["signals"], pages, read["problem"])


class _Child:
    def __init__(self, low_priority: bool, cache: Path | None) -> None:
        self.was_silent = False
        self._paused: set[int] = set()
        priority = "low" if low_priority else "normal"
        # -P: a numpy.py in the current folder is the owner's file, not a library.
        command = [sys.executable, "-P", "-m", f"{__package__}.child", str(IDLE_SECONDS), priority]
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=({CACHE_VARIABLE: str(cache)} if cache else {}) | os.environ | _ENVIRONMENT,
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0) if low_priority else 0,
        )
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._listen, name="reading-child", daemon=True).start()

    def is_alive(self) -> bool:
        return self._process.returncode is None

    def ask(self, request: Mapping[str, Any]) -> dict[str, Any] | None:
        """None if the child died or hung, and then it is gone. Past a limit, it raises `Refusal`."""
        assert self._process.stdin
        self._paused.discard(request["job"])
        try:
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
            while line := self._next_line():
                if line.strip():
                    answer = dict(json.loads(line))
                    if "paused" in answer:
                        self._paused.add(request["job"])
                    return answer
        except (OSError, ValueError, Empty) as error:
            self.was_silent = isinstance(error, Empty)
        self.stop()
        return None

    def _next_line(self) -> bytes:
        """The limits are watched from outside, since a parser in native code cannot be interrupted."""
        deadline = time.monotonic() + SILENT_SECONDS
        cpu_before, _ = self._usage()
        while (left := deadline - time.monotonic()) > 0:
            line = None
            with suppress(Empty):
                line = self._lines.get(timeout=min(left, _POLL_SECONDS))
            if line is not None and line != b"\n":
                return line
            cpu, memory = self._usage()
            if memory > MOST_MEMORY_BYTES:
                if self._paused:
                    return b""  # Some of it is theirs, so this job gets a try in a new child.
                self._refuse(f"读它要用的内存太多（上限 {MOST_MEMORY_BYTES >> 20} MB）。")
            if line:
                return line
            if cpu - cpu_before > MOST_CPU_SECONDS:
                self._refuse(f"读它太费时间（上限 {MOST_CPU_SECONDS:g} 秒）。")
        raise Empty

    def _usage(self) -> tuple[float, int]:
        """CPU seconds and resident bytes. On Windows, a virtual environment's Python is only a launcher."""
        import psutil

        try:
            process = psutil.Process(self._process.pid)
            family = [process, *(process.children() if sys.platform == "win32" else ())]
            cpu = sum(sum(each.cpu_times()[:2]) for each in family)
            return cpu, sum(each.memory_info().rss for each in family)
        except psutil.Error:
            return 0.0, 0

    def _refuse(self, cause: str) -> None:
        self.stop()
        raise Refusal(f"{cause}请拆开，或者重新导出再发。")

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _listen(self) -> None:
        assert self._process.stdout
        with suppress(OSError), self._process:  # Leaving it closes the pipes and reaps the process.
            for line in self._process.stdout:
                self._lines.put(line)
        self._lines.put(b"")
