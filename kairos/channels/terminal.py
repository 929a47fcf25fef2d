"""The terminal as a `Channel`. `kairos chat` reads the lines; this carries them."""

import shlex
import threading
import uuid
from contextlib import suppress
from pathlib import Path

from kairos.errors import Refusal
from kairos.gateway.channel import Incoming, Limits, Link, Listener, Outcome, Sent
from kairos.text.charsets import without_controls


def read_line(line: str) -> Incoming:
    """A line that is a file's path, as typed or as dragged in, sends that file."""
    spellings = [line.strip(), line.strip().strip("\"'“”")]
    with suppress(ValueError):
        spellings.append(" ".join(shlex.split(line)))
    for spelling in spellings:
        with suppress(OSError, ValueError, RuntimeError):
            if (path := Path(spelling).expanduser()).suffix and path.is_file():
                return Incoming(uuid.uuid4().hex, "file", path.name, str(path.resolve()))
    return Incoming(uuid.uuid4().hex, "text", line)


class TerminalChannel:
    limits = Limits(characters=1_000_000, repeats_show_once=True)

    def listen(self, listener: Listener, stop: threading.Event) -> None:
        stop.wait()

    def link(self) -> Link:
        return Link("online")

    def download(self, attachment: str, limit: int) -> bytes:
        path = Path(attachment)
        try:
            if (size := path.stat().st_size) > limit:
                raise Refusal(f"文件太大（{size / 2**20:.1f} MB，上限 {limit >> 20} MB），没有存档。")
            return path.read_bytes()
        except OSError as error:
            raise Refusal(f"读不了 {path}（{error.strerror}），没有存档。") from None

    def send_text(self, text: str, client_id: str) -> Sent:
        try:
            print(without_controls(text), flush=True)
        except BrokenPipeError:
            return Sent(Outcome.UNCONFIRMED)
        return Sent(Outcome.CONFIRMED)

    def send_file(self, path: Path, client_id: str) -> Sent:
        return self.send_text(f"[文件] {path}", client_id)

    def typing(self, on: bool) -> None:
        pass

    def close(self) -> None:
        pass
