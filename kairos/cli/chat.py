"""`kairos chat`."""

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from kairos.cli.context import open_app, say

if TYPE_CHECKING:
    from kairos.app import App

commands = typer.Typer()

QUIT = ("quit", "exit", "/quit", "/exit", "退出")
EXTRACTION_SECONDS = 60.0


@commands.command()
def chat(context: typer.Context) -> None:
    """Talk to the same assistant in a terminal. A line that is a file's path sends that file."""
    session = Chat(open_app(context))
    if sys.stdin.isatty():
        session.converse()
    else:
        session.read_piped()


@commands.command()
def trace(
    context: typer.Context,
    turn: Annotated[int | None, typer.Argument(min=1, max=2**62, help="By default, the latest.")] = None,
) -> None:
    """Show one turn of the conversation: its prompts, calls, approvals and times."""
    from kairos.agent.trace import trace as lines_of

    app = open_app(context)
    for line in lines_of(app.db, app.owner.questions, app.settings.zone, turn):
        say(line)


class Chat:
    def __init__(self, app: "App") -> None:
        from kairos.owner import Route
        from kairos.owner.outbox import State

        self._app = app
        if not any(message.question for message in app.owner.outbox.messages(State.WAITING)):
            app.conversation.repeat_question(Route.TERMINAL, set_aside_too=True)
        self._connection = app.connect_terminal()
        if app.settings.mcp and app.is_working:
            app.mcp.wait(10)

    def read_piped(self) -> None:
        """Each line waits for the answer to the one before, as a person would."""
        for line in sys.stdin:
            if _is_quit(line):
                break
            if self._send(line):
                self._wait(self._is_answered)
        self._wait(lambda: not (self._app.gateway.is_filing() or self._app.archive.unread()))
        self._wait(self._is_answered)
        self._leave()

    def converse(self) -> None:
        from prompt_toolkit import PromptSession
        from prompt_toolkit.patch_stdout import patch_stdout

        print("直接说话，或者拖一张图进来。/help 看命令，quit 退出。")
        prompt: PromptSession[str] = PromptSession("> ", refresh_interval=1)
        prompt.app.before_render += self._take_over
        was_interrupted = False
        with patch_stdout():
            while True:
                try:
                    if _is_quit(line := prompt.prompt()):
                        break
                    was_interrupted = False
                    self._send(line)
                except EOFError:
                    break
                except KeyboardInterrupt:
                    if was_interrupted:
                        return
                    was_interrupted = True
                    kept = "，进度会保留" if self._pause() else ""
                    print(f"再按一次 Ctrl+C 或输入 quit 就退出{kept}。")
        self._wait(lambda: not (self._app.is_working and self._has_work_to_pause()))
        self._leave()

    def _pause(self) -> bool:
        from kairos.owner import Route

        return self._app.conversation.pause(Route.TERMINAL)

    def _has_work_to_pause(self) -> bool:
        """Words that have yet to start their turn are waited for, and then paused with it."""
        conversation = self._app.conversation
        return self._pause() or not (
            self._app.gateway.is_answered() or conversation.working_for() or conversation.is_in_outage()
        )

    def _take_over(self, _: object) -> None:
        """Should the daemon stop, this process does the work."""
        self._app.work()

    def _send(self, line: str) -> bool:
        """Returns whether the line was words."""
        from kairos.channels.terminal import read_line

        if not line.strip():
            return False
        incoming = read_line(line.strip())
        self._connection.receive([incoming])
        return incoming.kind == "text"

    def _is_answered(self) -> bool:
        """In an outage the words are kept for the next start, which beats hanging."""
        is_over = self._app.gateway.is_answered() or self._app.conversation.is_in_outage()
        return is_over and not self._connection.has_messages()

    def _leave(self) -> None:
        """A turn that is still open is not extracted from, so extraction would be waited for in vain."""
        if self._app.gateway.is_answered():
            self._app.memory.catch_up(time.time(), EXTRACTION_SECONDS)
        self._wait(lambda: not self._connection.has_messages())

    def _wait(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._app.work()
            time.sleep(0.01)


def _is_quit(line: str) -> bool:
    from kairos.text.folding import fold

    return fold(line).strip() in QUIT
