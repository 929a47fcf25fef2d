"""The owner's page."""

from kairos.web.backend import Backend
from kairos.web.server import Page

__all__ = ["Backend", "Page"]
