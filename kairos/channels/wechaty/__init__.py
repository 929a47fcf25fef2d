"""A personal WeChat account, held by a Wechaty gateway."""

from kairos.channels import MainChannel, qr
from kairos.channels.wechaty.channel import WechatyChannel
from kairos.config import Home, Settings

__all__ = ["WechatyChannel", "create"]


def create(home: Home, settings: Settings) -> MainChannel:
    return WechatyChannel(home, settings.wechaty, qr.show)
