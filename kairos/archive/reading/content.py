"""What reading a file gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Content:
    text: str
    codes: tuple[str, ...]
    """What its QR codes say."""
    signals: Mapping[str, Any]
    """How an image looks, for the local classifier. Any key may be missing."""
