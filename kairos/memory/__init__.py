"""What Kairos knows about its owner: the files that hold it, and the conversation that it came from."""

from kairos.memory.entries import LineVersion, MemoryLine, Part, Recalled, Size
from kairos.memory.facade import Memory

__all__ = ["LineVersion", "Memory", "MemoryLine", "Part", "Recalled", "Size"]
