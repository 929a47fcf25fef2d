"""Starts `kairos` in a fork of a process that has imported the libraries, which is most of a command's time.

Kairos itself is imported anew each time. A test of the start itself asks for the fixture `cold_start`.
"""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
import time

LIBRARIES = """
    alembic.command apscheduler.triggers.cron filelock holidays.countries.china httpx2 jinja2 loguru
    lunar_python numpy openai openai.resources.chat PIL.Image pydantic_settings sqlalchemy.dialects.sqlite
    starlette.applications tomlkit typer uvicorn
"""


class Forked:
    """Like `subprocess.Popen` for `python -m kairos …`, with files for its streams."""

    def __init__(self, line, *, env, stdin, stdout, stderr):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([*LIBRARIES.split(), __name__])
        files = [each.name for each in (stdin, stdout, stderr)]
        self._line = line
        self._process = context.Process(target=_run, args=(line[3:], dict(env), files))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self._line, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self._process.kill()


def _run(arguments, env, files):
    gc.freeze()  # or the first collection would copy every page
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    for number, file in enumerate(files):
        os.dup2(os.open(file, os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY), number)
    sys.stdin = open(0, encoding="utf-8")  # noqa: SIM115 (multiprocessing has closed its own)
    sys.argv[1:] = arguments
    runpy.run_module("kairos", run_name="__main__")
