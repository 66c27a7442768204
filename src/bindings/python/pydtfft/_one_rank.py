"""Moves a whole array to and from one rank, through the host and one part at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np
from mpi4py import MPI
from mpi4py.util import pkl5

from ._errors import Error, together
from ._libraries import Array, Torch, library_for, library_of

if TYPE_CHECKING:
    from ._space import Space


@contextmanager
def _messages(comm: MPI.Comm, root: int) -> Iterator[pkl5.Comm]:
    """A communicator for messages of any size, which cannot cross with those of the plan."""
    roots = comm.allgather(root)
    if any(other != root for other in roots) or root not in range(comm.size):
        raise Error(f"the ranks gave the roots {sorted(set(roots))}, but must all give one of 0 to {comm.size - 1}.")
    own = pkl5.Comm(comm.Dup())
    try:
        yield own
    finally:
        own.Free()


def gather(space: "Space", array: Array, root: int) -> Array | None:
    comm = space._handle.comm
    with together(comm):
        library = library_of(array.__class__)
        array = space._owned(array, False)
        space._forms[False, False].check(library, array, "array")
        part = np.ascontiguousarray(library.to_numpy(array))
        whole = np.empty(space.global_shape if comm.rank == root else 0, space.dtype)
    with _messages(comm, root) as messages:
        if comm.rank != root:
            messages.send((space.slices, part), root)
            return None
        for rank in range(comm.size):
            slices, values = (space.slices, part) if rank == root else messages.recv(source=rank)
            whole[slices] = values
    return library.from_numpy(whole, space._handle.device)


def _on_host(space: "Space", whole: Array) -> Array:
    library = library_of(whole.__class__)
    given, needed = (tuple(whole.shape), library.type_of(whole)), (space.global_shape, space.dtype.name)
    if given != needed:
        raise Error(f"the whole array has the shape and type {given}, but {space.name} space has {needed}.")
    return library.to_numpy(whole)


def scatter(space: "Space", whole: Array, root: int, xp: ModuleType | None) -> Array:
    comm, device = space._handle.comm, space._handle.device
    with _messages(comm, root) as messages:
        with together(comm):
            values = _on_host(space, whole) if comm.rank == root else np.empty(0)
        is_tensor = comm.bcast(comm.rank == root and isinstance(library_of(whole.__class__), Torch), root)
        for rank, slices in enumerate(comm.gather(space.slices, root) or []):
            if rank != root:
                messages.send(np.ascontiguousarray(values[slices]), rank)
        part = values[space.slices].copy() if comm.rank == root else messages.recv(source=root)
    return space.full(part, library_for("torch" if xp is None and is_tensor else xp, device).xp)
