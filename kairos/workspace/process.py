"""Runs a command within its limits of time and output, and leaves none of its processes behind."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

MOST_SECONDS = 30
KEPT_BYTES = 8000
"""Of the output's start, and again of its end."""

_INHERITED = """
    PATH HOME USER LOGNAME LANG LC_ALL LC_CTYPE TZ TMPDIR
    SYSTEMROOT SYSTEMDRIVE COMSPEC PATHEXT TEMP TMP USERPROFILE APPDATA LOCALAPPDATA
"""


@dataclass(frozen=True)
class Ending:
    output: str
    failure: str
    """Empty when the command succeeded."""


def in_shell(command: str) -> list[str]:
    return [shutil.which("bash", path="/usr/bin:/bin") or "/bin/sh", "-c", "--", command]


def run(command: list[str] | str, folder: Path, stopped: threading.Event) -> Ending:
    """A string goes to the system's own shell, which is how Windows takes it."""
    inherited = {name: os.environ[name] for name in _INHERITED.split() if name in os.environ}
    process = subprocess.Popen(
        command,
        shell=isinstance(command, str),
        cwd=folder,
        env={"LANG": "C.UTF-8", "PYTHONUNBUFFERED": "1"} | inherited,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )
    output = _Output()
    reader = threading.Thread(target=output.drain, args=(process.stdout,), name="shell", daemon=True)
    try:
        reader.start()
        failure = _wait(process, stopped)
    finally:
        _end_group(process)
    reader.join(2)  # With no sandbox, a process that left the group may hold the pipe open.
    return Ending(output.text(), failure)


def _wait(process: subprocess.Popen[bytes], stopped: threading.Event) -> str:
    deadline = time.monotonic() + MOST_SECONDS
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            code = process.wait(0.05)
            return f"退出码 {code}" if code else ""
        if stopped.is_set():
            return "被主人叫停"
    return f"超过 {MOST_SECONDS} 秒，已终止"


def _end_group(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class _Output:
    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped = 0

    def drain(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(2**16):
                self._kept += chunk
                self._dropped += max(0, len(self._kept) - 2 * KEPT_BYTES)
                del self._kept[KEPT_BYTES:-KEPT_BYTES]

    def text(self) -> str:
        encoding = "oem" if sys.platform == "win32" else "utf-8"
        gap = f"\n…（中间省略 {self._dropped} 字节）…\n".encode(encoding, "replace") if self._dropped else b""
        data = self._kept[:KEPT_BYTES] + gap + self._kept[KEPT_BYTES:]
        return data.decode(encoding, "replace").replace("\0", "").rstrip()
