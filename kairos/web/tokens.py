"""The page's two tokens, in `secrets/`."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass
from pathlib import Path

from kairos.config import Home
from kairos.files import write_atomically

_SHORTEST = 32


@dataclass(frozen=True)
class Tokens:
    owner: str
    """In the link, and in the header of each request that the page makes. It opens everything."""
    programs: str
    """Works as a cookie, and so opens only what version 0.1.0 did."""
    are_new: bool

    @classmethod
    def of(cls, home: Home) -> "Tokens":
        """Makes them if need be. Deleting `page-token` replaces both."""
        owners_file, programs_file = _files(home)
        owner, programs = _read(owners_file), _read(programs_file)
        are_new = not owner
        if not (owner and programs):
            # 0.1.0 put its one token in a cookie, which other ports may have seen. It gains no new power.
            programs = owner or secrets.token_hex(_SHORTEST // 2)
            write_atomically(programs_file, programs.encode())
        if owner in ("", programs):
            owner = secrets.token_hex(_SHORTEST // 2)
            write_atomically(owners_file, owner.encode())
        return cls(owner, programs, are_new)

    @property
    def browsers(self) -> str:
        """A browser's cookie, from which neither token can be worked out."""
        return hmac.new(self.owner.encode(), b"cookie", hashlib.sha256).hexdigest()


def stored_token(home: Home) -> str:
    """The link's token. Empty if the next start would make a new one."""
    owner, programs = map(_read, _files(home))
    return owner if programs not in ("", owner) else ""


def _files(home: Home) -> tuple[Path, Path]:
    return home.secrets / "page-token", home.secrets / "page-token-programs"


def _read(path: Path) -> str:
    token = path.read_text("utf-8-sig", "replace").strip() if path.exists() else ""
    return token if len(token) >= _SHORTEST and token.isascii() and token.isalnum() else ""
