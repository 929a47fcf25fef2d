"""Files what the owner sends, and finds it again."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Archive", "Dependencies", "FiledBy", "Hit", "Item", "Scope"]

if TYPE_CHECKING:
    from kairos.archive.dependencies import Dependencies
    from kairos.archive.facade import Archive
    from kairos.archive.search.browsing import Scope
    from kairos.archive.search.snippets import Hit
    from kairos.archive.storage.items import FiledBy, Item
else:
    _MODULES = {
        "Archive": "facade",
        "FiledBy": "storage.items",
        "Hit": "search.snippets",
        "Item": "storage.items",
        "Scope": "search.browsing",
        "Dependencies": "dependencies",
    }

    def __getattr__(name):
        # The reading process imports `kinds`, and must not pay for the database and the settings.
        if name not in _MODULES:
            raise AttributeError(name)
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
