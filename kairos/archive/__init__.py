"""Files what the owner sends, and finds it again."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Archive", "Dependencies", "FiledBy", "Hit", "Item", "Scope"]

if TYPE_CHECKING:
    from kairos.archive.browsing import Scope
    from kairos.archive.dependencies import Dependencies
    from kairos.archive.facade import Archive
    from kairos.archive.items import FiledBy, Item
    from kairos.archive.snippets import Hit
else:
    _MODULES = {
        "Archive": "facade",
        "FiledBy": "items",
        "Hit": "snippets",
        "Item": "items",
        "Scope": "browsing",
        "Dependencies": "dependencies",
    }

    def __getattr__(name):
        # The OCR process starts inside this package, and must not pay for the database and the settings.
        if name not in _MODULES:
            raise AttributeError(name)
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
