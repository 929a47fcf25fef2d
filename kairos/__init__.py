"""Kairos: a personal assistant in its owner's WeChat."""

__version__ = "0.3.0"
