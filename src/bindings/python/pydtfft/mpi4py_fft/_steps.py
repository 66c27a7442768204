"""The plans that do the work of a PFFT."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from mpi4py import MPI

from .._boxes import OrderedBox
from .._errors import together
from .._libraries import Array, DType, Shape
from .._plan import Plan
from .._space import Space
from ._problem import Axis, Groups
from .fftw import aligned
from .pencil import Pencil, Transfer


class Step(Protocol):
    """Both directions take arrays in C order that do not overlap, and keep their input. Forward is normalized."""

    def forward(self, array: Array, out: Array, /) -> None: ...

    def backward(self, array: Array, out: Array, /) -> None: ...


def spectral_type(dtype: DType, axes: Sequence[Axis]) -> DType:
    return np.result_type(dtype, np.complex64) if any(axis.is_halved for axis in axes) else dtype


class OnePlan:
    """A transform of two or three axes, between this rank's `physical` and `spectral` slices."""

    def __init__(
        self,
        comm: MPI.Comm,
        axes: Sequence[Axis],
        dtype: DType,
        physical: Sequence[slice],
        spectral: Sequence[slice],
        threads: int | None,
    ) -> None:
        # A plan halves its last axis, so it gets transposed views of the arrays if another one is halved.
        self._order = sorted(range(len(axes)), key=lambda axis: axes[axis].is_halved)
        ordered = [axes[axis] for axis in self._order]
        in_memory = [self._order.index(axis) for axis in range(len(axes))]
        is_padded = any(axis.points != axis.length for axis in axes)
        self._plan = Plan(
            comm,
            [axis.points for axis in ordered],
            dtype,
            boxes={
                "physical": OrderedBox([physical[axis] for axis in self._order], in_memory),
                "spectral": OrderedBox([spectral[axis] for axis in self._order], in_memory),
            },
            transforms=[axis.transform for axis in ordered],
            modes=[axis.modes for axis in ordered] if is_padded else None,
            nyquist="split",
            normalize="forward",
            threads=threads,
        )

    def forward(self, array: Array, out: Array) -> None:
        self._plan.forward(self._view(array, self._plan.physical), self._view(out, self._plan.spectral))

    def backward(self, array: Array, out: Array) -> None:
        self._plan.backward(self._view(array, self._plan.spectral), self._view(out, self._plan.physical))

    def _view(self, array: Array, space: Space) -> Array:
        return array.transpose(self._order) if array.size else array.reshape(space.shape)


class AlongOneAxis:
    """A transform of one whole axis of this rank's part, which has the `shape` before it."""

    def __init__(self, shape: Shape, index: int, axis: Axis, dtype: DType, threads: int | None) -> None:
        before, after = math.prod(shape[:index]), math.prod(shape[index + 1 :])
        self._shape = (before, -1, after)
        self._plan = None
        if before and after:
            whole = [slice(None)] * 3
            axes = [Axis(before, before), axis, Axis(after, after)]
            self._plan = OnePlan(MPI.COMM_SELF, axes, dtype, whole, whole, threads)

    def forward(self, array: Array, out: Array) -> None:
        if self._plan is not None:
            self._plan.forward(array.reshape(self._shape), out.reshape(self._shape))

    def backward(self, array: Array, out: Array) -> None:
        if self._plan is not None:
            self._plan.backward(array.reshape(self._shape), out.reshape(self._shape))


class AxisByAxis:
    """A transform of more axes than a plan has. It takes them in turn, with a redistribution before each group."""

    def __init__(self, pencil: Pencil, groups: Groups, axes: Sequence[Axis], dtype: DType, threads: int | None) -> None:
        comm = pencil._grid.comm
        self._steps: list[Step] = []
        results = []
        for group in reversed(groups):
            source, pencil = pencil, pencil.pencil(group[-1])
            if pencil._sizes != source._sizes:
                self._steps.append(Transfer(source, pencil, dtype))
                results.append((pencil.subshape, dtype))
            for index in reversed(group):
                with together(comm):
                    self._steps.append(AlongOneAxis(pencil.subshape, index, axes[index], dtype, threads))
                shape = (*pencil.shape[:index], axes[index].slots, *pencil.shape[index + 1 :])
                pencil, dtype = Pencil(pencil.subcomm, shape, pencil.axis), spectral_type(dtype, [axes[index]])
                results.append((pencil.subshape, dtype))

        # The results between the steps take turns in two buffers.
        with together(comm):
            size = max(math.prod(shape) * dtype.itemsize for shape, dtype in results)
            buffers = [aligned(size, dtype=np.uint8) for _ in range(2)]
        self._between = [np.ndarray(*result, buffers[step % 2]) for step, result in enumerate(results[:-1])]

    def forward(self, array: Array, out: Array) -> None:
        for step, source, target in zip(self._steps, [array, *self._between], [*self._between, out], strict=True):
            step.forward(source, target)

    def backward(self, array: Array, out: Array) -> None:
        steps = zip(self._steps, [*self._between, array], [out, *self._between], strict=True)
        for step, source, target in reversed(list(steps)):
            step.backward(source, target)
