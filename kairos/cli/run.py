"""`kairos run`, `kairos page` and `kairos undo`."""

import ctypes
import gc
import platform
import signal
import sys
import time
from contextlib import suppress
from queue import Empty, SimpleQueue

import typer

from kairos.cli.context import carry_out, chosen_home

commands = typer.Typer()

LAST_EXTRACTION_SECONDS = 1.5
_M_ARENA_MAX = -8
_SIGNAL_WAIT = 2 if sys.platform == "win32" else 20  # On Windows, Ctrl+C does not interrupt the wait.


@commands.command()
def run(context: typer.Context) -> None:
    """Run the daemon. It shows a WeChat QR code first if it must log in."""
    signals: SimpleQueue[int] = SimpleQueue()  # unlike an event, it is safe to use in a signal handler
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.put(number))
    if platform.libc_ver()[0] == "glibc":  # It would give the threads heaps of their own: 10 MB in all.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    gc.disable()  # what start-up makes is nearly all kept, so looking through it for garbage is wasted
    from kairos.cli.daemon import Daemon
    from kairos.cli.first_run import announce

    daemon = Daemon(chosen_home(context))
    context.call_on_close(daemon.close)
    daemon.start()
    announce(daemon)
    gc.freeze()
    gc.enable()
    while True:
        daemon.work()  # takes over when a lone `add` or `chat` ends
        with suppress(Empty):
            signals.get(timeout=_SIGNAL_WAIT if daemon.app.is_working else 0.1)
            break
    daemon.app.memory.catch_up(time.time(), LAST_EXTRACTION_SECONDS)


@commands.command()
def page(context: typer.Context) -> None:
    """Print the link that logs in to the page. Whoever has it can read and change everything."""
    from kairos.config import load_settings
    from kairos.web.server import stored_link

    home = chosen_home(context)
    typer.echo(stored_link(home, load_settings(home).web))


@commands.command()
def undo(context: typer.Context) -> None:
    """Take back the latest change, as `/undo` does."""
    from kairos.tools import undo

    carry_out(context, undo.undo())
