"""Distributed fields in HDF5 files, such as checkpoints.

A field is one dataset with the space's global shape, whatever the ranks that wrote it. Every call is collective, and
an error is raised on all ranks: also if one rank refuses the call, makes another, or has left its `with` block.
"""

import math
import os
from collections.abc import Callable, Sequence
from functools import wraps
from types import ModuleType, TracebackType
from typing import Any, Generic, NamedTuple, TypeVar, cast

import numpy as np
from mpi4py import MPI

from . import _core
from ._call import Call
from ._errors import Error, cause_of, collective_on_comm, handle_of, raise_shared, together
from ._libraries import Array, Shape
from ._space import Space

__all__ = ["Dataset", "NonFinite", "Reader", "Variable", "Writer"]

_Method = TypeVar("_Method", bound=Callable[..., Any])
_Core = TypeVar("_Core", _core.Reader, _core.Writer)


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


def _check_file_name(file: str | os.PathLike[str]) -> None:
    if b"\0" in os.fsencode(file):
        raise Error(f"the file name {file!r} has a null character, which no name can hold.")


def _existing_of(replace: bool | None, append: bool) -> _core.Existing:
    if append and replace:
        raise Error("append=True keeps what the file holds, and replace=True does not. Give one of them.")
    if append:
        return _core.Existing.append
    if replace is None:
        return _core.Existing.keep_datasets
    return _core.Existing.replace if replace else _core.Existing.refuse


def _exact_numbers(value: Any) -> list[int] | list[float] | None:
    """Numbers in one type of 64 bits, if there is one that holds them all."""
    numbers = [np.asarray(number).item() for number in np.asarray(value, dtype=object).ravel()]
    integers = [int(number) for number in numbers if isinstance(number, int)]
    lowest, highest = min(integers, default=0), max(integers, default=0)
    if lowest < -(2**63) or highest >= (2**63 if lowest < 0 else 2**64):
        return None
    if len(integers) == len(numbers):
        return integers
    floats = [float(number) for number in numbers]
    is_exact = all(made == given or math.isnan(made) for made, given in zip(floats, numbers, strict=True))
    return floats if is_exact else None


def _attribute_of(name: str, value: Any) -> Any:
    """A value as the compiled module takes it. Refuses one that would not come back as it is."""
    if isinstance(value, str):
        if value.encode(errors="replace").decode() != value:
            raise Error(f"the attribute '{name}' is {value!r}, which UTF-8 cannot hold.")
        return str(value)
    if np.ma.is_masked(value) or np.ndim(value) > 1 or np.asarray(value).dtype.kind not in "biuf":
        raise Error(f"the attribute '{name}' is {value!r}, but must be a string or real numbers of up to 64 bits.")
    numbers = _exact_numbers(value)
    if numbers is None:
        raise Error(f"the attribute '{name}' is {value!r}, which no one type of 64 bits holds exactly.")
    return numbers if np.ndim(value) == 1 else numbers[0]


def _collective(method: _Method) -> _Method:
    """An exception that keeps one rank from reaching the others, even from a missing argument, is an error on all."""

    @wraps(method)
    def refusing(file: "_File[Any]", *arguments: Any, **keywords: Any) -> Any:
        calls = _core.file_calls()
        try:
            return method(file, *arguments, **keywords)
        except BaseException as error:
            if file._core is not None and _core.file_calls() == calls:
                message, code = cause_of(error)
                try:
                    file._core.refuse(_core.ErrorCode[code], message)
                except (Error, KeyboardInterrupt) as shared:
                    raise_shared(shared, error)
            raise

    return cast(_Method, refusing)


class _File(Generic[_Core]):
    _core: _Core | None

    @property
    def _open(self) -> _Core:
        if self._core is None:
            raise Error("the file is closed.", "invalid_state")
        return self._core

    def _close(self, error: BaseException | None) -> None:
        """Waits for no other rank. If they make another call, it fails and tells them of `error`."""
        if self._core is not None and error is not None:
            message, code = cause_of(error)
            self._core.abandon(_core.ErrorCode[code], message)
        self._core = None


class Reader(_File[_core.Reader]):
    """An HDF5 file, open for reading."""

    non_finite = NonFinite()
    """Of the field that was read last."""

    @collective_on_comm
    def __init__(self, comm: MPI.Comm, file: str | os.PathLike[str]) -> None:
        with together(comm):
            _check_file_name(file)
        self._core = _core.Reader(handle_of(comm), file)

    def close(self) -> None:
        """Closes the file."""
        self._close(None)

    def __enter__(self) -> "Reader":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._close(error)

    @_collective
    def datasets(self) -> list[Dataset]:
        """Every dataset of the file."""
        return [_dataset_of(found) for found in self._open.datasets()]

    @_collective
    def dataset(self, path: str) -> Dataset:
        """The dataset at `path`."""
        return _dataset_of(self._open.dataset(path))

    @_collective
    def variable(self, path: str) -> Variable:
        """What `read` does to a dataset with `netcdf=True`."""
        shape, applied, ignored = self._open.variable(path)
        return Variable(tuple(shape), applied, ignored)

    @_collective
    def sources(self) -> list[str]:
        """The files that this file's data comes from, its own among them."""
        return self._open.sources()

    @_collective
    def attribute(self, name: str, of: str = "/") -> Any:
        """An attribute of the file, or of a dataset or group: a number, a list of numbers or a string."""
        return self._found(name, of, self._open.find_attribute(name, of))

    @_collective
    def _found(self, name: str, of: str, value: Any) -> Any:
        """The ranks may have asked for different attributes, so they agree again."""
        if value is None:
            raise Error(f"the attribute '{name}' of {of} is missing.", "io")
        if isinstance(value, bytes):
            try:
                value = value.decode()
            except UnicodeDecodeError:
                raise Error(f"the attribute '{name}' of {of} is {value!r}, which is not UTF-8.", "io") from None
        self._open.agree()
        return value

    @_collective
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

        With `netcdf`, the conventions for packed, unsigned, complex and missing values apply. Missing cells get `fill`.
        """
        _check_space(space)
        out = space.empty(xp) if out is None else out
        call = Call(space._handle)
        place = path, space._handle.core, space._id, call.output(space, out, space._leading)
        call.begin()
        total, first = self._open.read_variable(*place, fill) if netcdf else self._open.read(*place)
        call.finish()
        self.non_finite = NonFinite(total, tuple(first))
        return out


class Writer(_File[_core.Writer]):
    """A new HDF5 file, which takes its name in one step at `commit`, or at the end of a `with` block.

    Until then, and if any call fails or the block raises an exception on any rank, an older file of that name stays as
    it is. That file is replaced only if the new one has all its datasets. With `append=True` it keeps what it holds.
    With `replace=True` it is replaced whatever it holds, and with `replace=False` it is an error.
    """

    non_finite = NonFinite()
    """Of the field that was written last."""

    @collective_on_comm
    def __init__(
        self, comm: MPI.Comm, file: str | os.PathLike[str], *, replace: bool | None = None, append: bool = False
    ) -> None:
        with together(comm):
            _check_file_name(file)
            existing = _existing_of(replace, append)
        self._core = _core.Writer(handle_of(comm), file, existing)

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is None and self._core is not None:
            self.commit()
        self._close(error)

    @_collective
    def write(self, path: str, space: Space, array: Array, *, batch_shape: Sequence[int] = ()) -> None:
        """Writes a field, without its ghost cells, as a new dataset. `batch_shape` splits the axis of the batch."""
        _check_space(space)
        call = Call(space._handle)
        address = call.input(space, array, space._leading)
        call.begin()
        total, first = self._open.write(path, space._handle.core, space._id, address, batch_shape)
        call.finish()
        self.non_finite = NonFinite(total, tuple(first))

    @_collective
    def set_attribute(self, name: str, value: Any, of: str = "/") -> None:
        """Gives the file, or a dataset or group in it, rank 0's number, list of numbers or string."""
        self._open.set_attribute(name, _attribute_of(name, value), of)

    @_collective
    def commit(self) -> None:
        """Puts the file on disk, under its name, and closes it."""
        self._open.commit()
        self._close(None)
