"""Parallel transforms."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from mpi4py import MPI

from .._errors import Error, together
from .._libraries import Array, DType, Shape
from .._modes import share_of_scale
from .._options import dtype_of
from . import _problem
from ._arrays import OwnArray, check_output, is_dense
from ._grid import are_comms, grid_of
from ._steps import AxisByAxis, OnePlan, Step, spectral_type
from .distarray import DistArray
from .pencil import Pencil, Subcomm, lengths_of

__all__ = ["PFFT", "Transform", "newDistArray"]


class Transform:
    """One direction of a PFFT, such as `fft.forward`."""

    def __init__(
        self, step: Step, is_forward: bool, pencils: Sequence[Pencil], arrays: Sequence[OwnArray], points: int
    ) -> None:
        """Transforms are made by their PFFT."""
        self._run: Callable[[Array, Array], None] | None = step.forward if is_forward else step.backward
        self._is_forward = is_forward
        self._points = points
        self.input_pencil, self.output_pencil = pencils
        self._input, self._output = arrays

    @property
    def input_array(self) -> Array:
        """The array that is transformed if the call gives none."""
        return self._input.for_caller()

    @property
    def output_array(self) -> Array:
        """The array that gets the result if the call gives none."""
        return self._output.for_caller()

    def __call__(self, input_array: Array = None, output_array: Array = None, **kw: Any) -> Array:
        """Transforms, and returns the output array. Collective.

        `normalize` says whether the result is divided by the number of points, as by default only forward is. Arrays
        of the right type in C order are used as they are, and others are copied.
        """
        with self.input_pencil._grid.agreed("forward" if self._is_forward else "backward"):
            if self._run is None:
                raise Error("the PFFT is destroyed.", "invalid_state")
            normalize = bool(kw.get("normalize", self._is_forward))
            if output_array is not None:
                check_output(output_array, self._output.shape)
            source = self._source(input_array)
            is_direct = is_dense(output_array, self._output.shape, self._output.dtype)
            target = np.asarray(output_array) if is_direct else self._output.for_writing()
            if np.may_share_memory(source, target):
                source = source.copy()
        self._run(source, target)
        if normalize != self._is_forward:
            target *= 1 / self._points if normalize else self._points
        if output_array is None:
            return self.output_array
        if is_direct:
            self._output.follow_result(target)
        else:
            output_array[...] = target
        return output_array

    def _source(self, array: Array) -> Array:
        if array is None:
            return self._input.for_reading()
        if is_dense(array, self._input.shape, self._input.dtype):
            self._input.follow_input(array)
            return np.asarray(array)
        own = self._input.for_writing()
        try:
            own[...] = array
        except ValueError:
            raise Error(f"the input has the shape {np.shape(array)}, but this rank's part has {own.shape}.") from None
        return own


class PFFT:
    """A parallel transform of an array of two or more axes. Collective.

    - `comm` is a communicator, or a Subcomm that gives the process grid.
    - `axes` are transformed from the last to the first, and an entry may be a group of axes. Real data is halved on the
      first Fourier axis in that order.
    - `grid` has the ranks that divide each axis of physical space. -1 leaves a number to MPI, and missing ones are 1.
    - `padding` is a factor, or one for each axis, by which physical space is longer than `shape`.
    - `collapse` joins the axes that are whole into one group, which changes how the spectrum is divided.
    - `transforms` maps groups of axes to pairs from the module `fftw`, such as `{(2,): (dctn, idctn)}`.
    - `darray` gives the shape, the type and the division of physical space.

    The keyword `threads` is a plan's option. `backend` and FFTW's other keywords have no effect.
    """

    forward: Transform
    backward: Transform

    def __init__(
        self,
        comm: "MPI.Intracomm | Sequence[MPI.Comm]",
        shape: Sequence[int] | None = None,
        axes: Any = None,
        dtype: Any = float,
        grid: Sequence[int] | None = None,
        padding: float | Sequence[float] = False,
        collapse: bool = False,
        backend: str = "fftw",
        transforms: Mapping[Shape, Any] | None = None,
        darray: DistArray | None = None,
        **kw: Any,
    ) -> None:
        subcomm: Any = comm if are_comms(comm) else None
        ranks: Any = comm if subcomm is None else grid_of(subcomm).comm
        with together(ranks, "PFFT"):
            if darray is not None:
                if not isinstance(darray, DistArray):
                    raise Error(f"darray is a {type(darray).__name__}, but must be a DistArray of pydtfft.mpi4py_fft.")
                shape, dtype, subcomm = darray._division.shape, darray.dtype, darray._division.subcomm
                if axes is None:
                    axes = np.roll(range(darray.dimensions), -1 - darray.alignment)
            shape, dtype = lengths_of(shape), dtype_of(dtype)
            if len(shape) < 2:
                raise Error(f"the shape is {shape}, but must have at least two axes.")
            self.axes = _problem.groups_of(axes, len(shape))
            if subcomm is None:
                sizes = _problem.grid_sizes_of(ranks.size, len(shape), self.axes[-1], grid, kw.get("slab"))
            elif len(subcomm) != len(shape) or (darray is None and grid is not None):
                raise Error(f"a Subcomm for the shape {shape} must have {len(shape)} axes, and excludes grid.")
            else:
                sizes = tuple(line.size for line in subcomm)
            if collapse:
                self.axes = _problem.collapsed(self.axes, sizes)
            _problem.check_groups_are_whole(self.axes, sizes)
            each = _problem.axes_of(shape, dtype, self.axes, transforms, padding, is_padded=darray is not None)
        with together(ranks, f"PFFT of {dtype} on {sizes} over {self.axes} with {each}"):
            pass

        self.collapse = collapse
        self.subcomm = Subcomm(ranks, sizes) if subcomm is None else subcomm
        physical = Pencil(self.subcomm, [axis.points for axis in each], self.axes[-1][-1])
        spectral = Pencil(self.subcomm, [axis.slots for axis in each], physical.axis)
        for group in reversed(self.axes):
            spectral = spectral.pencil(group[-1])
        self.pencil = [physical, spectral]
        self._dtypes = [dtype, spectral_type(dtype, each)]

        step: Step
        if len(shape) <= 3:
            step = OnePlan(physical._grid.comm, each, dtype, physical._slices, spectral._slices, kw.get("threads"))
        else:
            step = AxisByAxis(physical, self.axes, each, dtype, kw.get("threads"))
        with together(ranks):
            arrays = [OwnArray(self.shape(is_spectral), self.dtype(is_spectral)) for is_spectral in (False, True)]
        points = math.prod(share_of_scale(axis.transform, axis.points) for axis in each)
        self.forward = Transform(step, True, self.pencil, arrays, points)
        self.backward = Transform(step, False, self.pencil[::-1], arrays[::-1], points)

    def destroy(self) -> None:
        """Frees the plans. The arrays stay valid."""
        self.forward._run = self.backward._run = None

    @property
    def dimensions(self) -> int:
        """The number of axes."""
        return len(self.pencil[0].shape)

    def shape(self, forward_output: bool = True) -> Shape:
        """The shape of this rank's part of spectral space, or of physical space."""
        return self.pencil[bool(forward_output)].subshape

    def local_slice(self, forward_output: bool = True) -> tuple[slice, ...]:
        """Where that part lies in the whole array."""
        return self.pencil[bool(forward_output)]._slices

    def global_shape(self, forward_output: bool = False) -> Shape:
        """The shape of physical space, with its padding, or of spectral space."""
        return self.pencil[bool(forward_output)].shape

    def dtype(self, forward_output: bool = False) -> DType:
        """The type of physical space, or of spectral space."""
        return self._dtypes[bool(forward_output)]


def newDistArray(pfft: PFFT, forward_output: bool = True, val: complex = 0, rank: int = 0, view: bool = False) -> Array:
    """A DistArray in the spectral space of `pfft`, or in its physical space, filled with `val`.

    It has `rank` leading axes, each as long as the transform has axes. With `view` it is a plain array.
    """
    pencil = pfft.pencil[bool(forward_output)]
    shape = (pfft.dimensions,) * rank + pencil.shape
    array = DistArray(shape, pencil.subcomm, val, pfft.dtype(forward_output), alignment=pencil.axis, rank=rank)
    return array.v if view else array
