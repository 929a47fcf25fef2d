"""What Kairos knows about its owner: the files that hold it, and the conversation that it came from."""

from kairos.memory.entries import Entry, Event, Part, Recalled, Size, Stored
from kairos.memory.facade import Memory

__all__ = ["Entry", "Event", "Memory", "Part", "Recalled", "Size", "Stored"]
