"""What Kairos knows about its owner: the files that hold it, and the conversation that it came from."""

from kairos.memory.entries import Entry, EntryVersion, Part, Recalled, Size
from kairos.memory.facade import Memory

__all__ = ["Entry", "EntryVersion", "Memory", "Part", "Recalled", "Size"]
