"""Distributed fields in HDF5 files, such as checkpoints.

A field is one dataset with the space's global shape, whatever the ranks that wrote it. Every call is collective, and
an error is raised on all ranks.
"""

import math
import os
from collections.abc import Sequence
from types import ModuleType, TracebackType
from typing import Any, NamedTuple

import numpy as np
from mpi4py import MPI

from . import _core
from ._call import Call
from ._errors import Error, handle_of, together
from ._libraries import Array, Shape
from ._space import Space

__all__ = ["Dataset", "NonFinite", "Reader", "Variable", "Writer"]


class Dataset(NamedTuple):
    """A dataset of a file. `type` is in words, such as "16-bit integer"."""

    path: str
    shape: Shape
    type: str
    is_broken_link: bool


class Variable(NamedTuple):
    """A dataset as netCDF sees it, with the conventions that apply and the attributes that do not."""

    shape: Shape
    applied: list[str]
    ignored: list[str]


class NonFinite(NamedTuple):
    """How many NaNs and infinities a field has on all ranks, and the index of the first."""

    total: int = 0
    first: Shape = ()


def _dataset_of(found: tuple[str, list[int], str, bool]) -> Dataset:
    return Dataset(found[0], tuple(found[1]), *found[2:])


def _check_space(space: Space) -> None:
    if not isinstance(space, Space) or space.name == "multiplier":
        raise Error(f"{space!r} is not a space that files take, such as plan.physical.")


class Reader:
    """An HDF5 file, open for reading."""

    non_finite = NonFinite()
    """Of the field that was read last."""

    def __init__(self, comm: MPI.Comm, file: str | os.PathLike[str]) -> None:
        self._core: _core.Reader | None = _core.Reader(handle_of(comm), file)

    def close(self) -> None:
        """Closes the file."""
        self._core = None

    def __enter__(self) -> "Reader":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def datasets(self) -> list[Dataset]:
        """Every dataset of the file."""
        return [_dataset_of(found) for found in self._open.datasets()]

    def dataset(self, path: str) -> Dataset:
        """The dataset at `path`."""
        return _dataset_of(self._open.dataset(path))

    def variable(self, path: str) -> Variable:
        """What `read` does to a dataset with `netcdf=True`."""
        shape, applied, ignored = self._open.variable(path)
        return Variable(tuple(shape), applied, ignored)

    def sources(self) -> list[str]:
        """The files that this file's data comes from, its own among them."""
        return self._open.sources()

    def attribute(self, name: str, of: str = "/") -> Any:
        """An attribute of the file, or of a dataset or group: a number, a list of numbers or a string."""
        value = self._open.find_attribute(name, of)
        if value is None:
            raise Error(f"the attribute '{name}' of {of} is missing.", "io")
        return value

    def read(
        self,
        path: str,
        space: Space,
        out: Array | None = None,
        *,
        xp: ModuleType | None = None,
        netcdf: bool = False,
        fill: float = math.nan,
    ) -> Array:
        """This rank's part of a dataset of any numeric type, in `out` or in a new array of `xp`.

        With `netcdf`, the conventions for packed, unsigned and missing values apply, and missing cells get `fill`.
        """
        _check_space(space)
        with together(space._handle.comm):
            out = space.empty(xp) if out is None else out
            call = Call(space._handle.stream)
            place = path, space._handle.core, space._id, call.output(space, out, False)
        call.begin()
        total, first = self._open.read_variable(*place, fill) if netcdf else self._open.read(*place)
        call.finish()
        self.non_finite = NonFinite(total, tuple(first))
        return out

    @property
    def _open(self) -> _core.Reader:
        if self._core is None:
            raise Error("the file is closed.", "invalid_state")
        return self._core


class Writer:
    """A new HDF5 file, which takes its name in one step at `commit`, or at the end of a `with` block.

    Until then, and if the block raises an exception, an older file of that name stays as it is. With `replace=False`
    such a file is an error.
    """

    non_finite = NonFinite()
    """Of the field that was written last."""

    def __init__(self, comm: MPI.Comm, file: str | os.PathLike[str], *, replace: bool = True) -> None:
        self._comm = comm
        self._core: _core.Writer | None = _core.Writer(handle_of(comm), file, replace)

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is None and self._core is not None:
            self.commit()
        self._core = None

    def write(self, path: str, space: Space, array: Array, *, batch_shape: Sequence[int] = ()) -> None:
        """Writes a field, without its ghost cells, as a new dataset. `batch_shape` splits the axis of the batch."""
        _check_space(space)
        with together(space._handle.comm):
            call = Call(space._handle.stream)
            address = call.input(space, array, False)
        call.begin()
        total, first = self._open.write(path, space._handle.core, space._id, address, batch_shape)
        call.finish()
        self.non_finite = NonFinite(total, tuple(first))

    def set_attribute(self, name: str, value: Any, of: str = "/") -> None:
        """Gives the file, or a dataset or group in it, rank 0's number, list of numbers or string."""
        with together(self._comm):
            if not isinstance(value, str):
                numbers = np.asarray(value)
                if numbers.ndim > 1 or not np.can_cast(numbers.dtype, np.float64):
                    raise Error(f"the attribute '{name}' is {value!r}, but must be a string or real numbers.")
                value = numbers.astype(np.int64 if np.can_cast(numbers.dtype, np.int64) else np.float64).tolist()
        self._open.set_attribute(name, value, of)

    def commit(self) -> None:
        """Puts the file on disk, under its name, and closes it."""
        self._open.commit()
        self._core = None

    @property
    def _open(self) -> _core.Writer:
        if self._core is None:
            raise Error("the file is closed.", "invalid_state")
        return self._core
