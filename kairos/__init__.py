"""Kairos: a personal assistant in its owner's WeChat."""

from kairos import compat

__version__ = "0.2.0"

compat.install()
