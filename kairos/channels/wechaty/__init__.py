"""A personal WeChat account, held by a Wechaty gateway."""

from kairos.channels.wechaty.channel import WechatyChannel

__all__ = ["WechatyChannel"]
