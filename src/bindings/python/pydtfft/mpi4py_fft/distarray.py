"""NumPy arrays that know which part of a global array they are."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mpi4py import MPI
from mpi4py.util import pkl5

from .._errors import Error, together
from .._libraries import Array, Shape
from ._grid import are_comms, sizes_of
from .fftw import aligned
from .io import refuse_files
from .pencil import Pencil, Subcomm, Transfer, axis_of, lengths_of

__all__ = ["DistArray"]


class DistArray(np.ndarray[Any, Any]):
    """This rank's part of an array of `global_shape`, whose first `rank` axes are a tensor's and are never divided.

    `subcomm` is a Subcomm, or the `dims` of one on MPI.COMM_WORLD, and then the call is collective. The axis
    `alignment`, counted after the tensor's, is whole. By default it is the last one that can be, and all the others are
    divided. The array lies in `buffer`, or else is filled with `val`. With one axis it is whole, and has no pencil.
    """

    _pencil: Pencil | None

    def __new__(
        cls,
        global_shape: Sequence[int],
        subcomm: Sequence[MPI.Comm] | Sequence[int] | None = None,
        val: complex | None = None,
        dtype: Any = float,
        buffer: Any = None,
        alignment: int | None = None,
        rank: int = 0,
    ) -> "DistArray":
        shape = tuple(global_shape)
        pencil = _pencil_of(shape[rank:], subcomm, alignment) if len(shape) - rank > 1 else None
        if pencil is not None:
            shape = (*shape[:rank], *pencil.subshape)
        if buffer is None:
            buffer = aligned(shape, dtype=dtype, fill=val)
        array = super().__new__(cls, shape, dtype, buffer)
        array._pencil, array._dimensions = pencil, len(shape) - rank
        return array

    def __array_finalize__(self, original: Any) -> None:
        self._pencil = getattr(original, "_pencil", None)
        self._dimensions: int = getattr(original, "_dimensions", self.ndim)

    def __getitem__(self, index: Any) -> Any:
        """Components of a tensor are distributed arrays. Any other selection is a plain one."""
        entries = index if isinstance(index, tuple) else (index,)
        if len(entries) <= self.rank and all(isinstance(entry, int | np.integer | slice) for entry in entries):
            return super().__getitem__(index)
        return self.v[index]

    @property
    def v(self) -> Array:
        """The same memory as a plain array."""
        return self.view(np.ndarray)

    @property
    def pencil(self) -> Pencil | None:
        """The division of the axes after the tensor's."""
        return self._pencil

    @property
    def rank(self) -> int:
        """The number of the tensor's axes."""
        return self.ndim - self._dimensions

    @property
    def dimensions(self) -> int:
        """The number of the other axes."""
        return self._dimensions

    @property
    def alignment(self) -> int:
        """The axis that is whole, counted after the tensor's."""
        return self._division.axis

    @property
    def global_shape(self) -> Shape:
        """The shape of the whole array."""
        return (*self.shape[: self.rank], *self._division.shape)

    @property
    def substart(self) -> Shape:
        """The global index of this rank's first element."""
        return (0,) * self.rank + self._division.substart

    @property
    def subcomm(self) -> tuple[MPI.Comm, ...]:
        """The ranks that divide each axis."""
        return (MPI.COMM_SELF,) * self.rank + self._division.subcomm

    @property
    def commsizes(self) -> list[int]:
        """How many ranks divide each axis."""
        return [line.size for line in self.subcomm]

    def local_slice(self) -> tuple[slice, ...]:
        """Where this rank's part lies in the whole array."""
        return (*(slice(0, n) for n in self.shape[: self.rank]), *self._division._slices)

    def get(self, gslice: Sequence[int | slice]) -> Array | None:
        """`whole[gslice]` on rank 0, and None on the others. Collective."""
        grid = self._division._grid
        with grid.agreed(f"get({gslice}) of {self.global_shape}"):
            wanted = _indices_of(gslice, self.global_shape)
            places, own = [], []
            for indices, part in zip(wanted, self.local_slice(), strict=True):
                line = np.atleast_1d(indices)
                places.append(np.flatnonzero((part.start <= line) & (line < part.stop)))
                own.append(line[places[-1]] - part.start)
            piece = np.ix_(*places), self.v[np.ix_(*own)]
            whole = np.empty([indices.size for indices in wanted], self.dtype) if grid.comm.rank == 0 else None
        comm = pkl5.Intracomm(grid.comm)  # Its messages may be larger than 2 GiB.
        if whole is None:
            comm.send(piece, 0)
            return None
        for rank in range(comm.size):
            place, values = comm.recv(source=rank) if rank else piece
            whole[place] = values
        return whole.reshape([indices.size for indices in wanted if indices.ndim])

    def get_pencil_and_transfer(self, axis: int) -> tuple[Pencil, Transfer]:
        """The pencil in which `axis` is whole, and what moves one component there. Collective."""
        with self._division._grid.agreed(f"get_pencil_and_transfer({axis})"):
            pencil = self._division.pencil(axis)
        return pencil, Transfer(self._division, pencil, self.dtype)

    def redistribute(self, axis: int | None = None, out: "DistArray | None" = None) -> "DistArray":
        """The same global array with `axis` whole, or in the division of `out`. Collective.

        If `axis` is whole already and there is no `out`, this array becomes aligned on it, and is returned.
        """
        source = self._division
        with source._grid.agreed(f"redistribute({axis}) {'without' if out is None else 'with'} out"):
            if out is None:
                axis = axis_of(axis, self.dimensions)
                is_whole = source._sizes[axis] == 1
                target = Pencil(source.subcomm, source.shape, axis) if is_whole else source.pencil(axis)
                if not is_whole:
                    out = DistArray(self.global_shape, target.subcomm, None, self.dtype, None, axis, self.rank)
            elif not isinstance(out, DistArray):
                raise Error(f"out is a {type(out).__name__}, but must be a DistArray of pydtfft.mpi4py_fft.")
            elif axis is not None and axis_of(axis, self.dimensions) != out.alignment:
                raise Error(f"the axis is {axis}, but out is aligned on {out.alignment}. Give one of the two.")
        if out is None:
            self._pencil = target
            return self
        Transfer(source, out._division, self.dtype, self.shape[: self.rank]).forward(self, out)
        return out

    write = read = refuse_files

    @property
    def _division(self) -> Pencil:
        if self._pencil is None or self.rank < 0:
            raise Error(f"this array of the shape {self.shape} is not distributed.")
        return self._pencil


def _pencil_of(shape: Shape, subcomm: Any, alignment: int | None) -> Pencil:
    if not are_comms(subcomm):
        with together(MPI.COMM_WORLD, "DistArray"):
            if subcomm is None:
                whole = axis_of(-1 if alignment is None else alignment, len(shape))
                subcomm = [int(axis == whole) for axis in range(len(shape))]
            if np.ndim(subcomm) != 1 or len(subcomm) != len(lengths_of(shape)):
                raise Error(f"subcomm is {subcomm!r}, but must be a Subcomm or {len(shape)} numbers of ranks.")
            sizes = sizes_of(MPI.COMM_WORLD.size, subcomm)
            _aligned_axis(sizes, alignment)
        subcomm = Subcomm(MPI.COMM_WORLD, sizes)
    return Pencil(subcomm, shape, _aligned_axis(tuple(line.size for line in subcomm), alignment))


def _aligned_axis(sizes: Shape, alignment: int | None) -> int:
    whole = [axis for axis, size in enumerate(sizes) if size == 1]
    if not whole:
        raise Error(f"the process grid {sizes} divides every axis, but one must be whole.")
    axis = whole[-1] if alignment is None else axis_of(alignment, len(sizes))
    if axis not in whole:
        raise Error(f"the process grid {sizes} divides the axis {axis}, so it cannot be the aligned one.")
    return axis


def _indices_of(gslice: Any, shape: Shape) -> list[Array]:
    """The global indices on each axis. An integer gives an array without an axis."""
    entries = list(gslice) if isinstance(gslice, tuple | list) else [gslice]
    if len(entries) > len(shape) or not all(isinstance(entry, int | np.integer | slice) for entry in entries):
        raise Error(f"the global slice is {gslice!r}, but must be up to {len(shape)} integers and slices.")
    entries += [slice(None)] * (len(shape) - len(entries))
    return [np.asarray(np.arange(n)[entry]) for n, entry in zip(shape, entries, strict=True)]
