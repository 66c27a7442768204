"""Moves a whole array to and from one rank, through the host and one part at a time.

Whatever can fail on one rank, such as an allocation, is done before or after the messages, where the ranks agree.
"""

import math
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np
from mpi4py import MPI

from ._errors import Error
from ._libraries import Array, Shape, Torch, library_for, library_of

if TYPE_CHECKING:
    from ._space import Space

Slices = tuple[slice, ...]

_MESSAGE_BYTES = 2**30  # MPI counts with 32 bits.


def _check_root(root: int, comm: MPI.Comm) -> None:
    if not 0 <= operator.index(root) < comm.size:
        raise Error(f"the root is {root}, but must be a rank from 0 to {comm.size - 1}.")


def _shape_of(slices: Slices) -> Shape:
    return tuple(part.stop - part.start for part in slices)


def _other_parts(space: "Space", root: int) -> dict[int, Slices]:
    """On the root, the part of each other rank. Elsewhere it is empty."""
    comm = space._handle.comm
    if comm.size == 1:
        return {}
    parts = comm.gather(space.slices, root) or []
    return {rank: slices for rank, slices in enumerate(parts) if rank != root}


def _buffer_for(parts: dict[int, Slices], space: "Space") -> Array:
    return np.empty(max((math.prod(_shape_of(slices)) for slices in parts.values()), default=0), space.dtype)


def _part_in(buffer: Array, slices: Slices) -> Array:
    shape = _shape_of(slices)
    return buffer[: math.prod(shape)].reshape(shape)


def _messages_of(part: Array) -> list[Array]:
    data = part.reshape(-1).view(np.uint8)
    return [data[first : first + _MESSAGE_BYTES] for first in range(0, data.size, _MESSAGE_BYTES)]


def _send(comm: MPI.Comm, part: Array, rank: int) -> None:
    for message in _messages_of(part):
        comm.Send(message, rank)


def _receive(comm: MPI.Comm, part: Array, rank: int) -> None:
    for message in _messages_of(part):
        comm.Recv(message, rank)


@contextmanager
def _apart_from(comm: MPI.Comm) -> Iterator[MPI.Comm]:
    """A communicator whose messages cannot cross with the plan's. One rank sends none, and may be a forked process."""
    if comm.size == 1:
        yield comm
        return
    own = comm.Dup()
    try:
        yield own
    finally:
        own.Free()


def gather(space: "Space", array: Array, root: int) -> Array | None:
    handle, comm = space._handle, space._handle.comm
    call = f"gather of {space.name} space to the root {root}"
    with handle.together(call):
        _check_root(root, comm)
        library = library_of(array.__class__)
        array = space._owned(array)
        space._whole.check(library, array, "array")
        own = np.ascontiguousarray(library.to_numpy(array))

    parts = _other_parts(space, root)
    with handle.together(call):
        buffer = _buffer_for(parts, space)
        whole = np.empty(space.global_shape if comm.rank == root else 0, space.dtype)

    with _apart_from(comm) as messages:
        if comm.rank == root:
            whole[space.slices] = own
        else:
            _send(messages, own, root)
        for rank, slices in parts.items():
            part = _part_in(buffer, slices)
            _receive(messages, part, rank)
            whole[slices] = part

    with handle.together(call):
        return library.from_numpy(whole, handle.place) if comm.rank == root else None


def _on_host(space: "Space", whole: Array) -> Array:
    library = library_of(whole.__class__)
    given, needed = (tuple(whole.shape), library.type_of(whole)), (space.global_shape, space.dtype.name)
    if given != needed:
        raise Error(f"the whole array has the shape and type {given}, but {space.name} space has {needed}.")
    return library.to_numpy(whole)


def scatter(space: "Space", whole: Array, root: int, xp: ModuleType | None) -> Array:
    handle, comm = space._handle, space._handle.comm
    call = f"scatter of {space.name} space from the root {root}"
    with handle.together(call):
        _check_root(root, comm)
        values = _on_host(space, whole) if comm.rank == root else np.empty(0)
        is_tensor = comm.rank == root and isinstance(library_of(whole.__class__), Torch)

    parts = _other_parts(space, root)
    if comm.size > 1:
        is_tensor = comm.bcast(is_tensor, root)
    with handle.together(call):
        library = library_for("torch" if xp is None and is_tensor else xp, handle.device)
        buffer = _buffer_for(parts, space)
        own = np.empty(space.shape, space.dtype)

    with _apart_from(comm) as messages:
        if comm.rank == root:
            own[...] = values[space.slices]
        else:
            _receive(messages, own, root)
        for rank, slices in parts.items():
            part = _part_in(buffer, slices)
            part[...] = values[slices]
            _send(messages, part, rank)

    with handle.together(call):
        return space.full(own, library.xp)
