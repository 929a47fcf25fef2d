"""The ways to reach the owner."""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from kairos.gateway.channel import Channel

if TYPE_CHECKING:
    from kairos.config import Home, Settings


class MainChannel(Channel, Protocol):
    def log_in(self, new_owner: bool = False) -> str:
        """For `kairos login`. Returns the receipt."""


def open_channel(home: "Home", settings: "Settings") -> MainChannel:
    """The `channel` setting names a module here, whose `create` builds it."""
    channel: MainChannel = import_module(f"{__name__}.{settings.channel}").create(home, settings)
    return channel


def has_login(home: "Home", settings: "Settings") -> bool:
    """From the files alone, without opening the channel."""
    if settings.channel == "wechaty":
        from kairos.channels.wechaty.ownership import Ownership

        return bool(Ownership(home, settings.wechaty.owner).owner())
    from kairos.channels.ilink.account import Account

    return Account(home).usable() is not None
