"""Tencent's official bot channel for personal WeChat."""

from kairos.channels import MainChannel, qr
from kairos.channels.ilink.channel import IlinkChannel
from kairos.config import Home, Settings

__all__ = ["IlinkChannel", "create"]


def create(home: Home, settings: Settings) -> MainChannel:
    return IlinkChannel(home, settings.ilink, qr.show)
