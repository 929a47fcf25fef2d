"""Files what the owner sends, and finds it again."""

from kairos.archive.browsing import Scope
from kairos.archive.facade import Archive
from kairos.archive.items import FiledBy, Item
from kairos.archive.search import Hit
from kairos.archive.surroundings import Surroundings

__all__ = ["Archive", "FiledBy", "Hit", "Item", "Scope", "Surroundings"]
