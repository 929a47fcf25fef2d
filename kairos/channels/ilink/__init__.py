"""Tencent's official bot channel for personal WeChat."""

from kairos.channels.ilink.channel import IlinkChannel

__all__ = ["IlinkChannel"]
