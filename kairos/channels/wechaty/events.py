"""What the gateway can say, and the ways in which a call to it fails."""

import time
from dataclasses import dataclass, field
from enum import Enum, auto


class Kind(Enum):
    ALIVE = auto()
    MESSAGE = auto()
    SCAN = auto()
    LOGIN = auto()
    LOGOUT = auto()
    INTERRUPTED = auto()
    """The bundled gateway has been cut off from WeChat since the event's time. `LOGIN` ends that."""


@dataclass(frozen=True)
class GatewayEvent:
    kind: Kind
    subject: str = field(default="", repr=False)
    """A message's id, a QR code's content or the account's id."""
    at: float = field(default_factory=time.time)


@dataclass(frozen=True)
class Message:
    id: str
    type: int
    text: str
    filename: str
    sender: str
    room: str


class Denied(ConnectionError):
    """The token is wrong."""


class Busy(ConnectionError):
    """Another client has the gateway's one event stream."""


class Unanswered(ConnectionError):
    """A send that may have been carried out."""


class Failed(Exception):
    """The gateway is there, and its puppet could not do this."""
