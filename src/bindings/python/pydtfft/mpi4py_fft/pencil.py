"""How arrays are divided among the ranks, and how they move from one division to another."""

import math
import operator
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from mpi4py import MPI

from .._boxes import part_of
from .._errors import Error, together
from .._libraries import Array, DType, Shape
from .._plan import Plan
from ._arrays import check_output, check_shape, is_dense
from ._grid import Grid, are_comms, grid_of, lines_of, sizes_of

__all__ = ["Pencil", "Subcomm", "Transfer"]

_KEPT_TRANSPOSES = 8


def axis_of(axis: Any, dimensions: int) -> int:
    if not isinstance(axis, int | np.integer) or not -dimensions <= axis < dimensions:
        raise Error(f"the axis is {axis!r}, but must be an integer from {-dimensions} to {dimensions - 1}.")
    return int(axis) % dimensions


def lengths_of(shape: Any) -> Shape:
    if np.ndim(shape) != 1 or not all(isinstance(n, int | np.integer) and n > 0 for n in shape):
        raise Error(f"the shape is {shape!r}, but must be a sequence of positive integers.")
    return tuple(map(operator.index, shape))


class Subcomm(tuple[MPI.Cartcomm, ...]):
    """A communicator for each axis of a process grid. Collective.

    `dims` has the ranks on each axis, where 0 leaves the number to MPI, or is the number of axes. The ranks keep their
    order, whatever `reorder` is.
    """

    def __new__(cls, comm: MPI.Intracomm, dims: int | Sequence[int] | None = None, reorder: bool = True) -> "Subcomm":
        with together(comm, f"Subcomm with dims={np.asarray(dims, object).tolist()}"):
            if dims is None:
                dims = comm.dims if isinstance(comm, MPI.Cartcomm) else 1
            sizes = sizes_of(comm.size, [0] * int(dims) if isinstance(dims, int | np.integer) else dims)
        return super().__new__(cls, lines_of(comm, sizes))

    def destroy(self) -> None:
        """Does nothing. Grids of equal sizes share their communicators, which last as long as `comm` or any user."""


class Pencil:
    """This rank's part of a global `shape`. `subcomm` has the ranks that divide each axis, and `axis` is whole."""

    def __init__(self, subcomm: Sequence[MPI.Comm], shape: Sequence[int], axis: int = -1) -> None:
        self.shape = lengths_of(shape)
        if not are_comms(subcomm) or len(subcomm) != len(self.shape):
            raise Error(f"the shape {self.shape} needs a Subcomm with {len(self.shape)} axes.")
        self.subcomm = tuple(subcomm)
        self.axis = axis_of(axis, len(self.shape))
        self._sizes = tuple(line.size for line in subcomm)
        if self._sizes[self.axis] > 1:
            raise Error(
                f"the process grid {self._sizes} divides the axis {self.axis}, so it cannot be the aligned one."
            )
        self._slices = tuple(part_of(n, line.size, line.rank) for n, line in zip(self.shape, subcomm, strict=True))
        self.substart = tuple(part.start for part in self._slices)
        self.subshape = tuple(part.stop - part.start for part in self._slices)

    @cached_property
    def _grid(self) -> Grid:
        return grid_of(self.subcomm)

    def pencil(self, axis: int) -> "Pencil":
        """The pencil in which `axis` is whole. The ranks that divided it divide this one's aligned axis."""
        axis, subcomm = axis_of(axis, len(self.shape)), list(self.subcomm)
        subcomm[self.axis], subcomm[axis] = subcomm[axis], subcomm[self.axis]
        return Pencil(subcomm, self.shape, axis)

    def transfer(self, pencil: "Pencil", dtype: Any) -> "Transfer":
        """What moves arrays from this pencil to another. Collective."""
        return Transfer(self, pencil, dtype)


class Transfer:
    """Moves arrays between two pencils, in which the same ranks divide one axis or another. Collective.

    The arrays may have `leading` axes, which are whole.
    """

    def __init__(self, source: Pencil, target: Pencil, dtype: Any, leading: Shape = ()) -> None:
        self._grid = source._grid
        with self._grid.agreed(f"a transfer of {(*leading, *source.shape)} {dtype} to {target._sizes}"):
            self.dtype: DType = np.dtype(dtype)
            if self.dtype.kind not in "biufc":
                raise Error(f"the type is {self.dtype}, but only numbers can be redistributed.", "unsupported")
            axes = _exchanged_axes(source, target)
        self.subshapeA, self.subshapeB = (*leading, *source.subshape), (*leading, *target.subshape)
        self.axisA, self.axisB = source.axis, target.axis

        # Plans move floats, and change no bit. Shorter numbers are converted, which is exact.
        self._moved = self.dtype if self.dtype.itemsize >= 4 else np.dtype(np.float32)
        self._plan = None
        if axes:
            self._plan = _kept_transpose(source, target, axes, self._moved, math.prod(leading))
            spaces = ("physical", "physical_y_pencil")
            self._spaces = spaces if source._sizes[axes[0]] > 1 else spaces[::-1]

    def forward(self, arrayA: Array, arrayB: Array) -> None:
        """Moves `arrayA`, a part of the first pencil, to `arrayB`."""
        self._move(arrayA, arrayB, is_forward=True)

    def backward(self, arrayB: Array, arrayA: Array) -> None:
        """Moves `arrayB`, a part of the second pencil, to `arrayA`."""
        self._move(arrayB, arrayA, is_forward=False)

    def destroy(self) -> None:
        """Does nothing. The plan is freed when it is no longer used."""

    def _move(self, array: Array, out: Array, is_forward: bool) -> None:
        step = 1 if is_forward else -1
        shape, out_shape = (self.subshapeA, self.subshapeB)[::step]
        with self._grid.agreed("Transfer.forward" if is_forward else "Transfer.backward"):
            check_shape(array, shape, "input")
            check_output(out, out_shape)
            if array.dtype != self.dtype or out.dtype != self.dtype:
                raise Error(f"the arrays have the types {array.dtype} and {out.dtype}, but both must be {self.dtype}.")
            array = np.require(np.asarray(array), self._moved, ["C", "A"])
            is_direct = is_dense(out, out_shape, self._moved) and not np.may_share_memory(array, out)
            result = np.asarray(out) if is_direct else np.empty(out_shape, self._moved)
        if self._plan is not None:
            source, target = (getattr(self._plan, name) for name in self._spaces[::step])
            words = array.reshape(-1).view(source.dtype).reshape(source.shape)
            self._plan.transpose(source, target, words, result.reshape(-1).view(target.dtype).reshape(target.shape))
        elif result.size:
            result[...] = array
        if not is_direct:
            out[...] = result


def _exchanged_axes(source: Pencil, target: Pencil) -> list[int]:
    """The two axes that change, or none."""
    if source.shape != target.shape:
        raise Error(f"the global shapes are {source.shape} and {target.shape}, but must be equal.")
    axes = [axis for axis, size in enumerate(source._sizes) if size != target._sizes[axis]]
    is_exchange = len(axes) == 2 and min(source._sizes[axis] for axis in axes) == 1
    lines = list(source.subcomm)
    if is_exchange:
        lines[axes[0]], lines[axes[1]] = lines[axes[1]], lines[axes[0]]
    if [(line.size, line.rank) for line in lines] != [(line.size, line.rank) for line in target.subcomm]:
        raise Error(
            f"an array on the process grid {source._sizes} cannot move to this one on {target._sizes} in one step."
            " Make the second with redistribute(axis) of the first."
        )
    return axes


def _kept_transpose(source: Pencil, target: Pencil, axes: list[int], dtype: DType, fields: int) -> Plan | None:
    """Making a plan takes much longer than running it, so a grid keeps its latest ones."""
    kept = source._grid.transposes
    by_rows, by_columns = (source, target) if source._sizes[axes[0]] > 1 else (target, source)
    key = (source.shape, tuple(getattr(line, "axis", -1) for line in by_rows.subcomm), *axes, dtype.itemsize, fields)
    plan: Plan | None = kept.pop(key) if key in kept else _transpose(by_rows, by_columns, axes, dtype, fields)
    kept[key] = plan
    if len(kept) > _KEPT_TRANSPOSES:
        del kept[next(iter(kept))]
    return plan


def _transpose(by_rows: Pencil, by_columns: Pencil, axes: list[int], dtype: DType, fields: int) -> Plan | None:
    """A plan for any number of axes: each of the two that change is joined with those that follow it in memory."""
    first, second = axes
    word = np.dtype(np.float32 if dtype.itemsize == 4 else np.float64)
    planes = fields * math.prod(by_rows.subshape[:first])
    row_step = math.prod(by_rows.subshape[first + 1 : second])
    column_step = math.prod(by_rows.subshape[second + 1 :]) * dtype.itemsize // word.itemsize
    shape = (planes, by_rows.shape[first] * row_step, by_rows.shape[second] * column_step)
    rows, columns = by_rows._slices[first], by_columns._slices[second]
    boxes = {
        "physical": np.s_[:, rows.start * row_step : rows.stop * row_step, :],
        "physical_y_pencil": np.s_[:, :, columns.start * column_step : columns.stop * column_step],
    }
    # The ranks of a line make their plan among themselves, so another line may fail alone.
    with together(by_rows._grid.comm):
        if not all(shape):
            return None
        return Plan(by_rows.subcomm[first], shape, word, transforms="none", boxes=boxes, workspace="shared")
