"""Where the gateway is, and the token that it wants."""

import secrets
import unicodedata
from urllib.parse import urlsplit

from pydantic import BaseModel, Field

from kairos.channels.secret_file import SecretFile
from kairos.config import Home, WechatySettings
from kairos.errors import Refusal


class _Token(BaseModel, frozen=True):
    token: str = Field(repr=False)


class Address:
    def __init__(self, home: Home, settings: WechatySettings) -> None:
        self.host, self.port = _host_and_port(settings.endpoint)
        self._given = settings.token.get_secret_value()
        self._made = SecretFile(home.secrets / "wechaty-token.json", _Token)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def token(self) -> str:
        """The setting, or else the token made for the bundled gateway, which may start after Kairos."""
        return self._given or (made.token if (made := self._made.read()) else "")

    def ensure_token(self) -> str:
        if not self.token():
            self._made.write(_Token(token=secrets.token_urlsafe(24)))
        return self.token()


def _host_and_port(endpoint: str) -> tuple[str, int]:
    scheme, _, place = "".join(unicodedata.normalize("NFKC", endpoint).split()).rpartition("://")
    if scheme.lower() in ("https", "grpcs"):
        raise Refusal(
            "Kairos 连 Wechaty 网关不用 TLS。请把 wechaty.endpoint 写成 主机:端口，远程网关走隧道。"
        )
    try:
        parts = urlsplit(f"//{place}")
        if parts.hostname and parts.port:
            return parts.hostname.encode("idna").decode(), parts.port
    except ValueError:
        pass
    raise Refusal("wechaty.endpoint 要写成 主机:端口，如 127.0.0.1:8788。")
