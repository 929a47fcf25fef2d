"""Hands tools and commands the parts of Kairos that their signatures ask for."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache, partial
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

Result = TypeVar("Result")


@cache
def parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    hints = get_type_hints(function, include_extras=True)
    declared = inspect.signature(function).parameters.values()
    return [parameter.replace(annotation=hints[parameter.name]) for parameter in declared]


def is_service(parameter: inspect.Parameter) -> bool:
    """A parameter typed as one of Kairos's own classes is supplied by code, never by a model."""
    wanted = _class_of(parameter)
    return isinstance(wanted, type) and wanted.__module__.startswith("kairos.")


def _class_of(parameter: inspect.Parameter) -> Any:
    """`Thing | None` asks for a service that may be missing."""
    is_optional = get_origin(parameter.annotation) is UnionType
    return get_args(parameter.annotation)[0] if is_optional else parameter.annotation


class Services:
    """Objects by their class: given as they are, or built by a function when one is first asked for."""

    def __init__(self, *objects: object, lazy: Mapping[type, Callable[[], object]] | None = None) -> None:
        self._objects = {type(each): each for each in objects}
        self._lazy = lazy or {}

    def add(self, *objects: object) -> None:
        self._objects |= {type(each): each for each in objects}

    def bind(
        self, function: Callable[..., Result], context: object, arguments: Mapping[str, Any]
    ) -> Callable[[], Result]:
        """`function` with those of the services, `context` and `arguments` that it declares."""
        values = {
            each.name: self._get(each, context) if is_service(each) else arguments[each.name]
            for each in parameters(function)
        }
        return partial(function, **values)

    def _get(self, parameter: inspect.Parameter, context: object) -> object:
        wanted = _class_of(parameter)
        if wanted is type(context):
            return context
        is_optional = wanted is not parameter.annotation
        if is_optional and wanted not in self._objects and wanted not in self._lazy:
            return None
        return self.get(wanted)

    def get(self, wanted: type[Result]) -> Result:
        if wanted not in self._objects:
            if wanted not in self._lazy:
                raise LookupError(f"{wanted.__name__} is not a service: add it to App.services")
            self._objects[wanted] = self._lazy[wanted]()
        return cast(Result, self._objects[wanted])
