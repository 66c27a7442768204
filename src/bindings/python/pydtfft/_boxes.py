"""Describes the caller's own box of a space to the library, as a dense array, by default in C order."""

import math
from collections.abc import Sequence
from typing import Any

from . import _core
from ._errors import Error
from ._libraries import Shape
from ._options import ghost_key, value_of


class OrderedBox(list[slice]):
    """A box whose arrays have their axes in memory in the given `order`, slowest first."""

    def __init__(self, slices: Sequence[slice], order: Sequence[int]) -> None:
        super().__init__(slices)
        self.order = list(order)


def part_of(length: int, parts: int, index: int) -> slice:
    """One of nearly equal parts of an axis. The longer ones come first."""
    shortest, longer = divmod(length, parts)
    start = index * shortest + min(index, longer)
    return slice(start, start + shortest + (index < longer))


def _extents(options: _core.Options, space: str, shape: Shape, kind: _core.Kind) -> list[int]:
    """The global shape that the plan will give the space."""
    is_physical = space.startswith("physical")
    key = "support" if is_physical else "modes"
    text = options.get(key) if is_physical or space == "spectral" else ""
    extents = list(shape if text in ("", "all") else value_of(key, text))
    for axis, transform in enumerate(value_of("transforms", options.get("transforms"))):
        if transform == "none":
            extents[axis] = shape[axis]
    if kind == _core.Kind.r2c and not is_physical:
        extents[-1] = extents[-1] // 2 + 1
    return extents


def _ranges(box: Any, space: str, extents: list[int]) -> list[range]:
    if (
        not isinstance(box, tuple | list)
        or len(box) != len(extents)
        or not all(isinstance(part, slice | range) and part.step in (None, 1) for part in box)
    ):
        raise Error(f"the box of {space} is {box!r}, but must be {len(extents)} slices without a step, or None.")
    return [range(extent)[part.start : part.stop] for extent, part in zip(extents, box, strict=True)]


def set_box(options: _core.Options, space: _core.Space, box: Any, shape: Shape, kind: _core.Kind) -> None:
    """`box` has a slice for each axis, or is None if this rank owns nothing."""
    options.set("grow_layouts", "true")  # A box has no size. The plan makes the arrays, and checks those it is given.
    extents = _extents(options, space.name, shape, kind)
    ranges = [] if box is None else _ranges(box, space.name, extents)
    if not ranges or not all(ranges):
        options.set_layout(space, [0, 0, 0], [0, 0, 0], [0, 0, 0], 0, 0)
        return

    key = ghost_key(space.name)
    ghosts = value_of(key, options.get(key)) if key and options.get(key) else [(0, 0)] * len(shape)
    lengths = [low + len(owned) + high for owned, (low, high) in zip(ranges, ghosts, strict=True)]
    is_padded = kind == _core.Kind.r2c and space == _core.Space.physical and options.get("in_place") == "true"
    if is_padded and len(ranges[-1]) == shape[-1]:
        lengths[-1] = max(lengths[-1], 2 * (shape[-1] // 2 + 1))
    order = box.order if isinstance(box, OrderedBox) else list(range(len(shape)))
    strides = [math.prod(lengths[faster] for faster in order[order.index(axis) + 1 :]) for axis in range(len(shape))]

    def x_first(values: list[int], missing: int) -> list[int]:
        return [*reversed(values)] + [missing] * (3 - len(values))

    options.set_layout(
        space,
        x_first([owned.start for owned in ranges], 0),
        x_first([len(owned) for owned in ranges], 1),
        x_first(strides, math.prod(lengths)),
        sum(low * stride for (low, _), stride in zip(ghosts, strides, strict=True)),
        math.prod(lengths),
    )
