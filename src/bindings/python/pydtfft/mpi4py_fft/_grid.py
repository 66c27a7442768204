"""Process grids, and the communicators along their axes."""

import math
import operator
import weakref
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from mpi4py import MPI

from .._errors import Error, together
from .._libraries import Shape


class Grid:
    """The ranks of a communicator in C order. Its communicators are freed when nothing refers to it."""

    def __init__(self, comm: MPI.Intracomm, sizes: Shape) -> None:
        self.comm = comm.Create_cart(sizes, reorder=False)
        self.lines = [self.comm.Sub([axis == kept for axis in range(len(sizes))]) for kept in range(len(sizes))]
        self.transposes: dict[object, Any] = {}
        """The plans of the latest redistributions, oldest first."""
        weakref.finalize(self, _free, [self.comm, *self.lines]).atexit = False

    @contextmanager
    def agreed(self, call: str) -> Iterator[None]:
        """As `together`, but cheap enough for every transform: the ranks send no text unless something is wrong."""
        try:
            yield
        except BaseException:
            self._is_agreed(call, has_failed=True)
            with together(self.comm, call):
                raise
        if not self._is_agreed(call, has_failed=False):
            with together(self.comm, call):
                pass

    def _is_agreed(self, call: str, has_failed: bool) -> bool:
        if self.comm.size == 1:
            return not has_failed
        checksum = zlib.crc32(call.encode())
        largest = np.array([has_failed, checksum, -checksum], np.int64)
        self.comm.Allreduce(MPI.IN_PLACE, largest, MPI.MAX)
        return bool(largest[0] == 0 and largest[1] == -largest[2])


class Line(MPI.Cartcomm):
    """The ranks along one axis of a grid."""

    grid: Grid
    axis: int


def _free(comms: list[MPI.Cartcomm]) -> None:
    if not MPI.Is_finalized():
        for comm in comms:
            comm.Free()


@cache
def _key_of_grids() -> int:
    return MPI.Comm.Create_keyval()


def sizes_of(ranks: int, wanted: Sequence[int]) -> Shape:
    """The sizes of a process grid. MPI chooses those that are not positive."""
    sizes = [max(operator.index(size), 0) for size in wanted]
    fixed = math.prod(size for size in sizes if size)
    if not sizes or ranks % fixed or (all(sizes) and fixed != ranks):
        raise Error(
            f"the process grid {tuple(sizes)} does not fit {ranks} ranks. Its sizes must multiply to that number, and"
            " -1 or 0 leaves one to MPI. The axes that are transformed first are never divided."
        )
    return tuple(MPI.Compute_dims(ranks, sizes))


def lines_of(comm: MPI.Intracomm, sizes: Shape) -> list[Line]:
    """Collective at the first call for these sizes. The communicator then keeps the grid, so that arrays share it."""
    if comm.Get_attr(_key_of_grids()) is None:
        comm.Set_attr(_key_of_grids(), {})
    grids: Any = comm.Get_attr(_key_of_grids())
    if sizes not in grids:
        grids[sizes] = Grid(comm, sizes)
    lines = [Line(line) for line in grids[sizes].lines]
    for axis, line in enumerate(lines):
        line.grid, line.axis = grids[sizes], axis
    return lines


def are_comms(subcomm: Any) -> bool:
    return isinstance(subcomm, tuple | list) and bool(subcomm) and all(isinstance(one, MPI.Comm) for one in subcomm)


def grid_of(subcomm: Sequence[MPI.Comm]) -> Grid:
    """The grid whose ranks the communicators of a pencil span."""
    lines = [line for line in subcomm if isinstance(line, Line)]
    dividing = [line for line in subcomm if line.size > 1]
    if lines and math.prod(line.size for line in subcomm) == lines[0].grid.comm.size:
        grid = lines[0].grid
        axes = {line.axis for line in dividing if isinstance(line, Line) and line.grid is grid}
        if len(axes) == len(dividing):
            return grid
    if len(dividing) > 1:
        raise Error(
            "the communicators of an array that is divided on several axes must be all those of one"
            " pydtfft.mpi4py_fft.pencil.Subcomm, in any order.",
            "unsupported",
        )
    comm: Any = dividing[0] if dividing else MPI.COMM_SELF
    return lines_of(comm, (comm.size,))[0].grid
