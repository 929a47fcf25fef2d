"""Keeps programs that were written against a release working. Kairos itself uses none of it.

`names.py` says what has moved, and `adapters.py` holds the released forms that differ by more than a name.
This file is the import hook that serves both, each only when it is asked for.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from kairos.compat.names import MOVED

_MODULES = {f"kairos.{old}": f"kairos.{new}" for old, (new, _) in MOVED.items() if old != new}
_NAMES = {
    f"kairos.{module}": {
        old: f"kairos.{new if ':' in new else f'{module}:{new}'}" for old, new in names.items()
    }
    for module, names in MOVED.values()
    if names
}


def install() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in _MODULES:
            return ModuleSpec(name, _MovedModuleLoader(name, ""))
        if name in _NAMES and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _OldNamesLoader(name, spec.origin)
            return spec
        return None


class _MovedModuleLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        sys.modules[self.name] = import_module(_MODULES[self.name])


class _OldNamesLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        module.__class__ = _ModuleWithOldNames
        for old, new in _NAMES[self.name].items():
            owner, _, member = old.rpartition(".")
            if owner:
                setattr(getattr(module, owner), member, _OldMember(new))
            else:
                vars(module).get("__all__", []).append(old)


class _ModuleWithOldNames(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in _NAMES[self.__name__]:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return resolve_name(_NAMES[self.__name__][name])

    def __setattr__(self, name: str, value: Any) -> None:
        """A program that sets a constant under its old name means the one in use."""
        module, _, new = _NAMES[self.__name__].get(name, f"{self.__name__}:{name}").partition(":")
        vars(import_module(module))[new] = value


class _OldMember:
    def __init__(self, new: str) -> None:
        self._new = new

    def __get__(self, instance: object, owner: type) -> Any:
        return resolve_name(self._new).__get__(instance, owner)
