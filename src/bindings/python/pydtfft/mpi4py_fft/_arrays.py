"""Which of the caller's arrays a plan can use as they are, and the arrays that stand in for the others."""

import weakref
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._errors import Error
from .._libraries import Array, DType, Shape
from .fftw import aligned


def is_dense(array: Any, shape: Shape, dtype: DType) -> bool:
    return (
        isinstance(array, np.ndarray)
        and array.shape == shape
        and array.dtype == dtype
        and array.flags.c_contiguous
        and array.flags.aligned
    )


def check_shape(array: Any, shape: Shape, role: str) -> None:
    if np.shape(array) != shape:
        raise Error(f"the {role} has the shape {np.shape(array)}, but this rank's part has {shape}.")


def check_output(array: Any, shape: Shape) -> None:
    if not isinstance(array, np.ndarray) or not array.flags.writeable:
        raise Error("the output must be a NumPy array that can be written.")
    check_shape(array, shape, "output")


class OwnArray:
    """The input or the output array of a PFFT.

    mpi4py-fft copies the caller's arrays through these, so a call without arrays goes on from the last one. Here a
    transform uses the caller's array itself, and the copy is made only if this array is asked for afterwards.
    """

    def __init__(self, shape: Shape, dtype: DType) -> None:
        self.shape, self.dtype = shape, dtype
        self._memory = aligned(shape, dtype=dtype)  # It takes no pages until it is used.
        self._replacement: Array | None = None
        self._given_out: weakref.ref[Array] | None = None

    def for_writing(self) -> Array:
        self._replacement = None
        return self._memory

    def for_reading(self) -> Array:
        if self._replacement is not None:
            self._memory[...] = self._replacement
        return self.for_writing()

    def for_caller(self) -> Array:
        """A view that lives as long as the caller has it, or any view of it."""
        memory, view = self.for_reading(), self._callers_view()
        if view is None:
            view = np.asarray(SimpleNamespace(__array_interface__=memory.__array_interface__, memory=memory))
            self._given_out = weakref.ref(view)
        return view

    def follow_input(self, array: Array) -> None:
        """A caller who still has this array may be filling it for the next call, and then it is left alone."""
        self._replacement = array if self._callers_view() is None else None

    def follow_result(self, result: Array) -> None:
        """A caller who still has this array may read the result in it, and then it is copied at once."""
        if self._callers_view() is None:
            self._replacement = result
        else:
            self.for_writing()[...] = result  # NumPy does nothing if they are the same memory.

    def _callers_view(self) -> Array | None:
        return None if self._given_out is None else self._given_out()
