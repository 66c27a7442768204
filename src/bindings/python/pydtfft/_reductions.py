"""Sums, extremes and bins of ordinary arrays over a whole space, with the results that a formula gives."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from mpi4py import MPI

from . import _modes
from ._errors import Error
from ._libraries import Array, Library, Shape, library_for, library_of
from ._options import integer_of

if TYPE_CHECKING:
    from ._space import Space

_MOST_BINS = 2**20


def check(space: "Space", name: str, shape: Shape, type_name: str) -> None:
    """An array must be real, and broadcast to the space. It may have leading axes."""
    if type_name.startswith("complex"):
        raise Error(f"{name} needs real values, but these are {type_name}. Take their .real or abs().")
    counts = space._counts
    if any(extent not in (1, count) for extent, count in zip(reversed(shape), reversed(counts), strict=False)):
        raise Error(f"the array of {name} has the shape {shape}, but {space.name} space has {counts} on this rank.")


def count_of(count: Any) -> int:
    if not 1 <= integer_of(count, "the count of bins") <= _MOST_BINS:
        raise Error(f"the count of bins is {count}, but must be from 1 to {_MOST_BINS}.")
    return int(count)


def _broadcast(space: "Space", name: str, *given: Any) -> tuple[Library, list[Array]]:
    """The arrays and numbers in double precision, with one shape that ends in the space's."""
    device = space._handle.place
    libraries = [library_of(value.__class__) for value in given if not np.isscalar(value)]
    library = libraries[0] if libraries else library_for(None, device)
    arrays = [library.from_numpy(np.asarray(value), device) if np.isscalar(value) else value for value in given]
    for array in arrays:
        own = library_of(array.__class__)
        own.check_plain(array)
        if own.device_of(array) != device:
            raise Error(f"the array of {name} is on the device {own.device_of(array)}, but the plan is on {device}.")
        check(space, name, tuple(array.shape), own.type_of(array))
    shape = np.broadcast_shapes(space._counts, *(tuple(array.shape) for array in arrays))
    with library.working_on(device):
        return library, [library.xp.broadcast_to(library.cast(array, np.dtype(float)), shape) for array in arrays]


def _weights(space: "Space", library: Library) -> Array | None:
    """How often each mode of a half spectrum counts, along the last axis."""
    transform, indices, slots, is_halved = space._axis(len(space._ranges) - 1)
    if space._is_physical or not is_halved:
        return None
    weights = _modes.spectral_weights(transform, indices, slots, is_halved, space._handle.shape[-1])
    return library.from_numpy(np.asarray(weights, float), space._handle.place)


def _own_total(space: "Space", name: str, a: Any) -> float:
    library, (values,) = _broadcast(space, name, a)
    if not math.prod(values.shape):
        return {"sum": 0, "max": -math.inf, "min": math.inf}[name]
    with library.working_on(space._handle.place):
        if name == "sum" and (weights := _weights(space, library)) is not None:
            values = values.sum(tuple(range(values.ndim - 1))) * weights
        return float(getattr(values, name)())


def total(space: "Space", name: str, a: Any) -> float:
    """`name` is "sum", "max" or "min"."""
    combine, comm = getattr(np, name), space._handle.comm
    with space._handle.together(f"{name} over {space.name} space"):
        own = combine([_own_total(space, name, field) for field in (a if isinstance(a, list | tuple) else [a])])
        totals = np.full(comm.size, own, float)
    if comm.size > 1:  # MPI's own maximum may lose a NaN, and its sum may differ between ranks.
        comm.Allgather(MPI.IN_PLACE, totals)
    return float(combine(totals))


def bins(space: "Space", index: Any, a: Any, count: int) -> Array:
    handle, comm = space._handle, space._handle.comm
    with handle.together(f"bins over {space.name} space, {count} of them"):
        count = count_of(count)
        library, (indices, values) = _broadcast(space, "bins", index, a)
        weights = _weights(space, library)
        sums = np.zeros(count)
        with library.working_on(handle.place):
            inside = (indices >= 0) & (indices < count)
            values = (values if weights is None else values * weights)[inside]
            if len(values):
                places = library.cast(indices[inside], np.dtype(np.int64))
                sums[...] = library.to_numpy(library.xp.bincount(places, values, count))
    if comm.size > 1:
        comm.Reduce(MPI.IN_PLACE if comm.rank == 0 else sums, sums if comm.rank == 0 else None)
        comm.Bcast(sums)
    return sums
