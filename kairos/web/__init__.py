"""The owner's page."""

from kairos.web.parts import Parts
from kairos.web.server import Page

__all__ = ["Page", "Parts"]
