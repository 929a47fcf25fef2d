"""What Kairos knows about its owner: the files that hold it, and the conversation that it came from."""

from kairos.memory.entries import MemoryLine, Part
from kairos.memory.facade import Memory

__all__ = ["Memory", "MemoryLine", "Part"]
