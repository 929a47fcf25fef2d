"""Regular expressions that a module defines as it is imported."""

import re
from functools import cached_property
from typing import Any, cast


class _Uncompiled:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, self._flags)

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, getattr(self._compiled, name))


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Compiled when first used, since compiling them all takes a sixth of the start.

    Call its methods. The functions of `re` take only its `pattern`.
    """
    return cast("re.Pattern[str]", _Uncompiled(pattern, flags))
