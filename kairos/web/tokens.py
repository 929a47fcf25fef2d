"""The page's token, in `secrets/`. It is in the link, and in the header of each request."""

import secrets
from pathlib import Path

from kairos.config import Home
from kairos.files import write_atomically

_SHORTEST = 32


def stored_token(home: Home) -> str:
    """Empty if the next start would make a new one.

    0.1.0 put its token in a cookie, which other ports may have seen, so that one does not count. Every later
    release leaves a second file beside its token.
    """
    token = _read(home.secrets / "page-token")
    return token if any(_read(each) != token for each in home.secrets.glob("page-token-*")) else ""


def new_token(home: Home) -> str:
    write_atomically(home.secrets / "page-token", (token := secrets.token_hex(_SHORTEST // 2)).encode())
    write_atomically(home.secrets / "page-token-mark", b"")
    return token


def _read(path: Path) -> str:
    token = path.read_text("utf-8-sig", "replace").strip() if path.exists() else ""
    return token if len(token) >= _SHORTEST and token.isascii() and token.isalnum() else ""
