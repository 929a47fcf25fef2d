"""What a way to the owner must offer, and what it is given."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Literal, Protocol


@dataclass(frozen=True)
class Incoming:
    """One message from the owner. A channel passes on nobody else's."""

    key: str
    """The channel's id for it, which a quote names and a redelivery repeats."""
    kind: Literal["text", "file", "unsupported"]
    text: str
    """The words or the voice transcript; a file's name, if any; or the line that says what is unsupported."""
    attachment: str = ""
    """For a file: whatever `Channel.download` needs, even after a restart."""
    quoted_id: str = ""
    quoted_text: str = ""
    sent_at: float | None = field(default=None, compare=False)
    """When the owner sent it, by the service's clock, if the service says."""
    question: int | None = None
    """The question that was last on the screen, where the screen itself can tell."""


class Outcome(StrEnum):
    CONFIRMED = "confirmed"
    UNCONFIRMED = "unconfirmed"
    """Accepted with no proof of delivery. It is not sent again."""
    UNANSWERED = "unanswered"
    """The request may or may not have arrived. It is repeated only where `Limits.repeats_show_once`."""
    REFUSED = "refused"
    """The channel takes nothing more until the owner writes, or will not say why it refused."""
    OFFLINE = "offline"
    """Certainly not sent, for want of a connection or a login. It is tried again."""
    REJECTED = "rejected"
    """The channel objects to this message; others will go."""
    PREPARING = "preparing"
    """Not sent yet: the file is being uploaded in the background. It is offered again shortly."""


@dataclass(frozen=True)
class Sent:
    outcome: Outcome
    message_id: str = ""


@dataclass(frozen=True)
class Limits:
    characters: int
    """The longest text in one send, in UTF-16 units."""
    interval: float = 0.0
    """Seconds between two sends."""
    sends: int | None = None
    """Sends allowed per message from the owner."""
    window: float | None = None
    """Seconds after the owner's last message in which sends can pass at all."""
    repeats_show_once: bool = False
    """Whether the owner sees a repeated `client_id` only once."""
    echo_seconds: float = 0.0
    """Equal text this soon after the last is the channel repeating itself, not the owner."""


@dataclass(frozen=True)
class Link:
    state: Literal["online", "offline", "login"]
    qr: str = ""
    """What the login QR code holds. It never enters a log or a push message."""
    hint: str = ""
    """What the owner should do now, in Chinese."""


class Listener(Protocol):
    """The gateway, as a channel sees it."""

    def cursor(self) -> str:
        """The cursor stored with the last batch."""

    def receive(self, batch: Sequence[Incoming], cursor: str | None = None) -> None:
        """Store the batch and its cursor together, dropping repeats. If it raises, nothing was stored."""

    def notice(self, text: str) -> None:
        """Tell the owner something over this channel, such as a gap in reception."""

    def alarm(self, text: str) -> None:
        """Tell the owner something that this channel cannot carry, such as an expired login."""


class Channel(Protocol):
    @property
    def limits(self) -> Limits: ...

    def listen(self, listener: Listener, stop: threading.Event) -> None:
        """Receive until `stop` is set, logging in and reconnecting as needed."""

    def link(self) -> Link: ...

    def download(self, attachment: str, limit: int) -> bytes:
        """Raises `Refusal` for a file that is gone or over `limit` bytes, `ConnectionError` to try later."""

    def send_text(self, text: str, client_id: str) -> Sent: ...

    def send_file(self, path: Path, client_id: str) -> Sent:
        """JPEG, PNG and GIF go as pictures, anything else as a file."""

    def typing(self, on: bool) -> None:
        """Never raises. While on, it is called again every five seconds."""

    def close(self) -> None:
        """Sign off, within a second."""


class GuidedLogin(Protocol):
    """What a channel also offers if its login can be finished from the page."""

    def login_needs(self) -> Literal["", "pin", "code"]:
        """What it waits for besides a scan: the digits on the phone, or a request for a new QR code."""

    def enter_pin(self, typed: str) -> None: ...

    def offer_new_code(self) -> None: ...

    def log_out(self) -> None: ...
