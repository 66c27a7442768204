"""The adjoints of a plan's operations, which serve both PyTorch and JAX.

The adjoint L* of an operation L has Re<L u, g> = Re<u, L* g>, where the inner product is summed over all ranks. It
takes the gradient of a result to that of the input, as PyTorch defines them. The transpose, which JAX wants, is
conj(L*(conj(g))).

The adjoint of each transform is the other one between two weightings. With the weights P of physical space and S of
spectral space, and the ratio r of the forward transform's scale to the backward one's:

    forward* = r P backward / S        backward* = S forward / (r P)

A halo copies cells to the ghost cells F, by a matrix G. With D as the mask of F:

    fill = 1 - D + G        add = 1 + transposed G        fill* = (1 - D) add        add* = fill + D

The functions are collective, and change no argument. Arrays may have any leading axes that `calls` takes.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from . import _core, _modes, _options
from ._libraries import Array
from ._plan import Plan
from ._space import Space

Value = TypeVar("Value")


@dataclass(frozen=True)
class Halo:
    """The arguments of a halo, but for its array."""

    space: Space
    mode: str = "fill"
    sides: str | tuple[str, ...] | None = None
    walls: bool = False


class Calls(Protocol):
    """A plan's operations on the arrays of one library. Each gives a new array."""

    def forward(self, u: Array) -> Array: ...

    def backward(self, u_hat: Array) -> Array: ...

    def convolve(self, multiplier: Array, u: Array) -> Array: ...

    def transpose(self, source: Space, target: Space, u: Array) -> Array: ...

    def halo(self, halo: Halo, u: Array) -> Array: ...

    def table(self, values: Array) -> Array:
        """A small NumPy array as one of the library. The same objects come again for as long as the plan lives."""

    def where(self, mask: Array, inside: Array, outside: Array) -> Array:
        """As `numpy.where`. Either value may be the number 0."""


def of_forward(plan: Plan, calls: Calls, gradient: Array) -> Array:
    weights = _weights_of(plan)
    return weights.times_physical(calls, calls.backward(gradient * calls.table(weights.over_spectral)))


def of_backward(plan: Plan, calls: Calls, gradient: Array) -> Array:
    weights = _weights_of(plan)
    result = calls.forward(weights.over_physical(calls, gradient))
    result *= calls.table(weights.spectral)
    return result


def of_convolve(plan: Plan, calls: Calls, multiplier: Array, gradient: Array) -> Array:
    """The adjoint with respect to the field."""
    weights = _weights_of(plan)
    return weights.times_physical(calls, calls.convolve(multiplier.conj(), weights.over_physical(calls, gradient)))


def of_multiplier(plan: Plan, u_hat: Array, gradient_hat: Array) -> Array:
    """The adjoint of a convolution of u with respect to its multiplier. This one does not communicate.

    `u_hat` is the forward transform of u, and `gradient_hat` is `of_backward` of the gradient.
    """
    product = u_hat.conj() * gradient_hat
    if plan.multiplier.dtype.kind != "c":
        product = product.real
    leading_axes = tuple(range(product.ndim - len(plan.shape)))
    return product.sum(leading_axes) if leading_axes else product


def of_transpose(calls: Calls, source: Space, target: Space, gradient: Array) -> Array:
    return calls.transpose(target, source, gradient)


def of_halo(plan: Plan, calls: Calls, halo: Halo, gradient: Array) -> Array:
    """The gradient has ghost cells, and so has the result."""
    reached, owned = _once(plan, (halo.space.name, halo.sides, halo.walls), lambda: _boxes_of(plan, halo))
    is_filled = _mask_of(calls, reached) & ~_mask_of(calls, owned)
    if halo.mode.strip().lower() == "fill":
        return calls.where(is_filled, 0, calls.halo(Halo(halo.space, "add", halo.sides, halo.walls), gradient))
    kept = calls.where(is_filled, gradient, 0)
    result = calls.halo(Halo(halo.space, "fill", halo.sides, halo.walls), gradient)
    result += kept
    return result


_tables: WeakKeyDictionary[Plan, dict[object, Any]] = WeakKeyDictionary()


def _once(plan: Plan, key: object, make: Callable[[], Value]) -> Value:
    tables: dict[object, Value] = _tables.setdefault(plan, {})
    if key not in tables:
        tables[key] = make()
    return tables[key]


@dataclass(frozen=True)
class _Weights:
    physical: Array | None
    """P, or None if it is 1."""
    spectral: Array
    """S / r."""
    over_spectral: Array

    def times_physical(self, calls: Calls, result: Array) -> Array:
        if self.physical is not None:
            result *= calls.table(self.physical)
        return result

    def over_physical(self, calls: Calls, array: Array) -> Array:
        return array if self.physical is None else array / calls.table(self.physical)


def _weights_of(plan: Plan) -> _Weights:
    def make() -> _Weights:
        physical, spectral = plan.physical._weights(), plan.spectral._weights() / _ratio_of_scales(plan)
        return _Weights(None if (physical == 1).all() else physical, spectral, 1 / spectral)

    return _once(plan, "weights", make)


def _ratio_of_scales(plan: Plan) -> float:
    points = math.prod(map(_modes.share_of_scale, plan.option("transforms"), plan.shape))
    ratios = {"backward": points, "forward": 1 / points, "ortho": 1, "none": 1}
    return ratios[plan.option("normalize")]


def _boxes_of(plan: Plan, halo: Halo) -> tuple[list[Array], list[Array]]:
    """The cells that a halo reaches, and those among them that count as owned. Each box has a mask for each axis."""
    space = halo.space
    sides = _options.sides_of(halo.sides, halo.walls)
    axes = len(plan.shape)
    reached, owned = [], []
    for axis, (name, own) in enumerate(zip("zyx"[-axes:], space._ranges, strict=True)):
        extent = space.global_shape[axis - axes]
        low = space.interior[1 + axis].start
        cells = np.arange(space._stacks[True, ()].shape[axis]) - low + own.start
        is_below, is_above = cells < own.start, cells >= own.stop
        is_owned = ~is_below & ~is_above
        is_reached = (
            is_owned
            | is_below & (_core.Sides[f"{name}_low"] in sides)
            | is_above & (_core.Sides[f"{name}_high"] in sides)
        )
        if not plan.option("periodic")[axis]:
            if halo.walls:  # The ghost cells beyond a wall belong to the ranks that touch it.
                is_owned |= is_below & (own.start == 0) | is_above & (own.stop == extent)
                is_reached |= is_owned
            else:
                is_reached &= (cells >= 0) & (cells < extent)
        along = [len(cells) if other == axis else 1 for other in range(axes)]
        reached.append(is_reached.reshape(along))
        owned.append(is_owned.reshape(along))
    return reached, owned


def _mask_of(calls: Calls, box: list[Array]) -> Array:
    mask = calls.table(box[0])
    for line in box[1:]:
        mask = mask & calls.table(line)
    return mask
