"""Runs the real `kairos` command on a home, between the loopback servers."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import tomlkit

from tests.waiting import until

launch = subprocess.Popen
"""The tests put `Forked` in its place. The benchmarks, which time the start, do not."""


def configure(home, **sections):
    home.settings.write_text(tomlkit.dumps({"timezone": "Asia/Shanghai"} | sections), encoding="utf-8")


def command_line(home, *arguments):
    return [sys.executable, "-m", "kairos", "--home", str(home.root), *map(str, arguments)]


def kairos(home, *arguments, typed=""):
    """Run one command to its end."""
    line = command_line(home, *arguments)
    with tempfile.TemporaryDirectory() as folder:
        given, out, err = (Path(folder, name) for name in ("in", "out", "err"))
        given.write_text(typed, "utf-8")
        with given.open("rb") as stdin, out.open("wb") as stdout, err.open("wb") as stderr:
            process = launch(line, env=os.environ, stdin=stdin, stdout=stdout, stderr=stderr)
        try:
            code = process.wait(150)
        finally:
            process.kill()
        return subprocess.CompletedProcess(line, code, out.read_text("utf-8"), err.read_text("utf-8"))


class Daemon:
    """`kairos run`, with the page on any free port. What it prints is in `output`."""

    def __init__(self, home, env=None):
        self.home = home
        self.process = None
        self._env = os.environ | {"KAIROS_WEB__PORT": "0"} | (env or {})
        self._printed = home.root.parent / f"{home.root.name}.out"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    @property
    def output(self):
        return self._printed.read_text("utf-8")

    def start(self, wait=True):
        with Path(os.devnull).open("rb") as nothing, self._printed.open("wb") as printed:
            streams = {"stdin": nothing, "stdout": printed, "stderr": printed}
            self.process = launch(command_line(self.home, "run"), env=self._env, **streams)
        if wait:
            until(lambda: "已启动" in self.output or self.process.poll() is not None, 60)
            assert self.process.poll() is None, self.output
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(30)
