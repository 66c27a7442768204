"""Values within tuples, lists and dictionaries."""

from collections.abc import Callable
from typing import Any

NESTS = (tuple, list, dict)


def rebuilt(sequence: Any, items: list[Any]) -> Any:
    """A tuple, a named tuple or a list like the given one."""
    return sequence._make(items) if hasattr(sequence, "_make") else type(sequence)(items)


def mapped(function: Callable[[Any], Any], nest: Any) -> Any:
    if isinstance(nest, dict):
        return {key: mapped(function, item) for key, item in nest.items()}
    if isinstance(nest, NESTS):
        return rebuilt(nest, [mapped(function, item) for item in nest])
    return function(nest)


def values_in(nest: Any) -> list[Any]:
    if not isinstance(nest, NESTS):
        return [nest]
    return [value for item in (nest.values() if isinstance(nest, dict) else nest) for value in values_in(item)]
