"""The login, which pins the owner, and the context token that lets Kairos answer."""

from pydantic import BaseModel, Field

from kairos.channels.secret_file import SecretFile
from kairos.config import Home


class Login(BaseModel, frozen=True):
    token: str = Field(repr=False)
    """Empty after logging out. The rest stays, so that only the same account can log in again."""
    bot_id: str
    owner_id: str
    base_url: str


class Context(BaseModel, frozen=True):
    bot_id: str
    token: str = Field(repr=False)
    issued_ms: int


class Account:
    """Two files, so that the daemon's frequent write never undoes a login made beside it."""

    def __init__(self, home: Home) -> None:
        self.login = SecretFile(home.secrets / "ilink-login.json", Login)
        self._context = SecretFile(home.secrets / "ilink-context.json", Context)
        self.expired: Login | None = None

    def usable(self) -> Login | None:
        login = self.login.read()
        return login if login and login.token and login != self.expired else None

    def log_out(self) -> None:
        if login := self.login.read():
            self.login.write(login.model_copy(update={"token": ""}))
        self._context.delete()
        self.expired = None

    def context_token(self, login: Login) -> str:
        context = self._context.read()
        return context.token if context and context.bot_id == login.bot_id else ""

    def keep(self, context: Context) -> None:
        """A redelivered message brings its old token, which must not replace a newer one."""
        kept = self._context.read()
        if kept and kept.bot_id == context.bot_id and 0 < context.issued_ms < kept.issued_ms:
            return
        if context != kept:
            self._context.write(context)
