"""What the daemon leaves on disk about its connection, for its own next start and for `kairos login`."""

import time
from contextlib import suppress

from pydantic import BaseModel, Field

from kairos.channels.secret_file import SecretFile
from kairos.config import Home
from kairos.errors import Refusal
from kairos.gateway.channel import Link

REWRITE_AFTER = 30.0


class Presence(BaseModel, frozen=True):
    heard_at: float = 0.0
    """Every message from the owner up to this time was received. 0 if none could be yet."""
    account: str = ""
    link: Link | None = Field(None, repr=False)
    """None once the daemon has stopped."""
    written_at: float = 0.0

    @property
    def current(self) -> bool:
        return self.link is not None and time.time() - self.written_at < 2 * REWRITE_AFTER


class PresenceFile:
    """Reception never stops over this file: losing it only makes a gap look longer, or go untold once."""

    def __init__(self, home: Home) -> None:
        self._kept = SecretFile(home.secrets / "wechaty-presence.json", Presence)
        self._last = Presence()

    def read(self) -> Presence:
        with suppress(Refusal, OSError):
            return self._kept.read() or Presence()
        return Presence()

    def write(self, heard_at: float, account: str = "", link: Link | None = None) -> None:
        last, now = self._last, time.time()
        same = (account, link, bool(heard_at)) == (last.account, last.link, bool(last.heard_at))
        if link and same and 0 <= now - last.written_at < REWRITE_AFTER:
            return
        self._last = Presence(heard_at=heard_at, account=account, link=link, written_at=now)
        with suppress(OSError):
            self._kept.write(self._last)
