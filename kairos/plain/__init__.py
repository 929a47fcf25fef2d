"""Everyday messages in plain Chinese. A small trained reader proposes what is meant, and code checks it."""

from kairos.plain.parse import Understood
from kairos.plain.reading import read
from kairos.plain.scene import Items, Scene

__all__ = ["Items", "Scene", "Understood", "read"]
