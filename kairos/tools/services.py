"""Hands actions the parts of Kairos that their signatures ask for."""

import inspect
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache, partial
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

Result = TypeVar("Result")


@cache
def parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    hints = get_type_hints(function, include_extras=True)
    declared = inspect.signature(function).parameters.values()
    return [parameter.replace(annotation=hints[parameter.name]) for parameter in declared]


def is_service(parameter: inspect.Parameter) -> bool:
    """A parameter typed as one of Kairos's own classes is supplied by code, never by a model."""
    wanted = _class_of(parameter)
    return (
        isinstance(wanted, type) and wanted.__module__.startswith("kairos.") and not issubclass(wanted, Enum)
    )


def _class_of(parameter: inspect.Parameter) -> Any:
    """`Thing | None` asks for a service that may be missing."""
    is_optional = get_origin(parameter.annotation) is UnionType
    return get_args(parameter.annotation)[0] if is_optional else parameter.annotation


class Services:
    """Objects by their class's name: given as they are, or built by a function when first asked for."""

    def __init__(self, *objects: object, **lazy: Callable[[], object]) -> None:
        self._objects = {type(each).__name__: each for each in objects}
        self._lazy = lazy

    def bind(
        self, function: Callable[..., Result], context: object, arguments: Mapping[str, Any]
    ) -> Callable[[], Result]:
        """`function` with those of the services, `context` and `arguments` that it declares."""
        values = {
            each.name: self._get(each, context) if is_service(each) else arguments[each.name]
            for each in parameters(function)
            if is_service(each) or each.name in arguments
        }
        return partial(function, **values)

    def _get(self, parameter: inspect.Parameter, context: object) -> object:
        wanted = _class_of(parameter)
        if wanted is type(context):
            return context
        name = wanted.__name__
        if name not in self._objects and name in self._lazy:
            self._objects[name] = self._lazy[name]()
        if name not in self._objects and wanted is parameter.annotation:
            raise LookupError(f"{name} is not a service: add it to App.services")
        return self._objects.get(name)
