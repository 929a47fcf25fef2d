"""Whom Kairos obeys. Anyone can write to a personal account, so the owner is named or sends a code."""

import secrets
import time

from pydantic import BaseModel, Field

from kairos.channels.qr import tidy_pin
from kairos.channels.secret_file import SecretFile
from kairos.channels.wechaty.events import Message
from kairos.channels.wechaty.messages import TEXT
from kairos.config import Home
from kairos.gateway.channel import Link
from kairos.text.patterns import regex

CODE_MINUTES = 10
TRIES = 5
_GUESS = regex(r"(?:配对码?:?)?([0-9]{6})[。.]?")


class Pin(BaseModel, frozen=True):
    owner_id: str
    account: str
    """The login under which that id was last seen. Some puppets renumber everyone at each login."""
    paired_at: float


class Offer(BaseModel, frozen=True):
    code: str = Field(repr=False)
    expires_at: float
    tries_left: int

    @property
    def link(self) -> Link:
        ask = f"请用你自己的微信，给刚登录的这个号发配对码 {self.code}（{CODE_MINUTES} 分钟内有效）。"
        return Link("login", hint=ask)


class Ownership:
    """All in files, so that the daemon honours a code that `kairos login` shows beside it."""

    def __init__(self, home: Home, named: str) -> None:
        self.named = named
        self.pin = SecretFile(home.secrets / "wechaty-owner.json", Pin)
        self._offer = SecretFile(home.secrets / "wechaty-pairing.json", Offer)

    def owner(self) -> str:
        return pin.owner_id if (pin := self.pin.read()) else self.named

    def offer(self) -> Offer:
        code = f"{secrets.randbelow(10**6):06}"
        offer = Offer(code=code, expires_at=time.time() + CODE_MINUTES * 60, tries_left=TRIES)
        self._offer.write(offer)
        return offer

    def open_offer(self) -> Offer | None:
        offer = self._offer.read()
        return offer if offer and offer.tries_left > 0 and time.time() < offer.expires_at else None

    def withdraw(self) -> None:
        self._offer.delete()

    def pairs(self, message: Message, account: str) -> bool:
        """Whether this message is the code, whose sender is then the owner. Only six digits cost a try."""
        if message.room or message.type != TEXT or message.sender in ("", account):
            return False
        guess = _GUESS.fullmatch(tidy_pin(message.text))
        if not (guess and (offer := self.open_offer())):
            return False
        if not secrets.compare_digest(guess[1], offer.code):
            self._offer.write(offer.model_copy(update={"tries_left": offer.tries_left - 1}))
            return False
        self.pin.write(Pin(owner_id=message.sender, account=account, paired_at=time.time()))
        self.withdraw()
        return True

    def wrote(self, message: Message, account: str) -> bool:
        """Whether the owner wrote this to Kairos directly. What the account itself sends comes back too."""
        return not message.room and message.sender not in ("", account) and message.sender == self.owner()

    def seen_under(self, account: str) -> None:
        if account and (pin := self.pin.read()) and pin.account != account:
            self.pin.write(pin.model_copy(update={"account": account}))

    def link(self, account: str) -> Link:
        """How things stand while `account` is logged in."""
        pin = self.pin.read()
        if not (pin or self.named):
            offer = self.open_offer()
            return (
                offer.link
                if offer
                else Link("login", hint="还没有配对。请运行 kairos login 取一个新的配对码。")
            )
        if self.owner() == account:
            return Link("login", hint="登录的是主人自己的微信号。请给 Kairos 另用一个号。")
        if pin and self.named not in ("", pin.owner_id):
            doubt = "wechaty.owner 不是已配对的主人，没有生效。要换主人"
        elif pin and pin.account != account:
            doubt = "微信重新登录后，联系人的编号可能变了。如果发消息没有回应"
        else:
            return Link("online")
        return Link("online", hint=f"{doubt}，请运行 kairos login --new-owner。")
