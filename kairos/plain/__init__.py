"""Everyday messages in plain Chinese. A small trained reader proposes what is meant, and code checks it."""

from kairos.plain.parse import Understood
from kairos.plain.reading import LONGEST_LOST, is_only_talk, read
from kairos.plain.scene import Items, Scene

__all__ = ["LONGEST_LOST", "Items", "Scene", "Understood", "is_only_talk", "read"]
