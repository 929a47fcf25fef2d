"""Hands tools and commands the parts of Kairos that their signatures ask for."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar, get_type_hints

Result = TypeVar("Result")


@cache
def parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    hints = get_type_hints(function, include_extras=True)
    declared = inspect.signature(function).parameters.values()
    return [parameter.replace(annotation=hints[parameter.name]) for parameter in declared]


def is_service(parameter: inspect.Parameter) -> bool:
    """A parameter typed as one of Kairos's own classes is supplied by code, never by a model."""
    return isinstance(parameter.annotation, type) and parameter.annotation.__module__.startswith("kairos.")


class Services:
    """Objects by their class."""

    def __init__(self, *objects: object) -> None:
        self._objects = {type(each): each for each in objects}

    def add(self, *objects: object) -> None:
        self._objects |= {type(each): each for each in objects}

    def call(self, function: Callable[..., Result], context: object, arguments: Mapping[str, Any]) -> Result:
        """Call `function` with those of the services, `context` and `arguments` that it declares."""
        available = self._objects | {type(context): context}
        return function(
            **{
                each.name: available[each.annotation] if is_service(each) else arguments[each.name]
                for each in parameters(function)
            }
        )
