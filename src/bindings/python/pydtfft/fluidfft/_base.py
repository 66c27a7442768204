"""What fluidfft asks of a parallel transform, in two dimensions as in three."""

import math
import time
from collections.abc import Sequence

import numpy as np
from mpi4py import MPI

from .._boxes import OrderedBox, part_of
from .._errors import Error, together
from .._libraries import Array, Shape
from .._options import shape_of
from .._plan import Plan


def _process_grid(shape: Shape, ranks: int) -> list[int]:
    """The ranks that divide the first two axes of physical space. Slabs need one exchange less, while they fit."""
    if len(shape) == 2 or ranks <= min(shape[:2]):
        return [ranks, 1]
    return MPI.Compute_dims(ranks, 2)


def _filled(array: Array, value: complex | None) -> Array:
    if value is not None:
        array.fill(value)
    return array


class ParallelFFT:
    """A real transform in double precision on MPI.COMM_WORLD. Forward divides by the number of points.

    X is physical space, and K the spectrum, whose first two axes are swapped, as FFTW-MPI's are when it is transposed.
    """

    _numpy_api = np  # fluidfft's operators make their arrays with this module.

    def __init__(self, shape: Sequence[int]) -> None:
        self.comm = MPI.COMM_WORLD
        self.rank, self.nb_proc = self.comm.rank, self.comm.size
        with together(self.comm, type(self).__name__):
            shape = shape_of(shape)
        self._order = (1, 0, *range(2, len(shape)))  # Of the axes in K. It is its own inverse.

        rows, columns = _process_grid(shape, self.nb_proc)
        row, column = divmod(self.rank, columns)
        slots = (*shape[:-1], shape[-1] // 2 + 1)
        physical = [part_of(shape[0], rows, row), part_of(shape[1], columns, column), slice(None)]
        spectral = [slice(None), part_of(slots[1], rows, row), part_of(slots[-1], columns, column)]
        boxes = {"physical": physical[: len(shape)], "spectral": OrderedBox(spectral[: len(shape)], self._order)}
        self.plan = Plan(self.comm, shape, "float64", boxes=boxes, normalize="forward")

    def get_short_name(self) -> str:
        return type(self).__name__.lower()

    def get_shapeX_seq(self) -> Shape:
        return self.plan.physical.global_shape

    def get_shapeX_loc(self) -> Shape:
        return self.plan.physical.shape

    def get_local_size_X(self) -> int:
        return math.prod(self.plan.physical.shape)

    def get_seq_indices_first_X(self) -> Shape:
        return tuple(part.start for part in self.plan.physical.slices)

    def get_shapeK_seq(self) -> Shape:
        return self._as_in_K(self.plan.spectral.global_shape)

    def get_shapeK_loc(self) -> Shape:
        return self._as_in_K(self.plan.spectral.shape)

    def get_seq_indices_first_K(self) -> Shape:
        return self._as_in_K([part.start for part in self.plan.spectral.slices])

    def get_k_adim_loc(self) -> tuple[Array, ...]:
        """This rank's wavenumbers on each axis of K. That of the slot n/2 is positive."""
        indices = [line.ravel() for line in self.plan.spectral.indices()]
        wavenumbers = [np.where(2 * k <= n, k, k - n) for k, n in zip(indices, self.plan.shape, strict=True)]
        return tuple(wavenumbers[axis] for axis in self._order)

    def create_arrayX(self, value: float | None = None, shape: Shape | None = None) -> Array:
        return _filled(self.plan.physical.empty() if shape is None else np.empty(shape), value)

    def create_arrayK(self, value: complex | None = None, shape: Shape | None = None) -> Array:
        array = self.plan.spectral.empty().transpose(self._order) if shape is None else np.empty(shape, complex)
        return _filled(array, value)

    def fft(self, fieldX: Array) -> Array:
        return self.plan.forward(fieldX).transpose(self._order)

    def ifft(self, fieldK: Array) -> Array:
        return self.plan.backward(self._for_plan(fieldK))

    def fft_as_arg(self, fieldX: Array, fieldK: Array) -> None:
        self.plan.forward(fieldX, self._for_plan(fieldK))

    def ifft_as_arg(self, fieldK: Array, fieldX: Array) -> None:
        self.plan.backward(self._for_plan(fieldK), fieldX)

    ifft_as_arg_destroy = ifft_as_arg

    def sum_wavenumbers(self, fieldK: Array) -> complex:
        """The sum over all ranks, in which a mode counts twice if it stands for a pair."""
        field, total = self._for_plan(fieldK), self.plan.spectral.sum
        return complex(total(field.real), total(field.imag)) if np.iscomplexobj(field) else total(field)

    def compute_energy_from_X(self, fieldX: Array) -> float:
        return self.plan.physical.sum(np.square(fieldX)) / (2 * math.prod(self.plan.shape))

    def compute_energy_from_K(self, fieldK: Array) -> float:
        return self.sum_wavenumbers(np.square(np.abs(fieldK))).real / 2

    def gather_Xspace(self, ff_loc: Array, root: int | None = 0) -> Array | None:
        """The whole field on the rank `root`, or on all ranks if that is None."""
        whole = self.plan.physical.gather(ff_loc, root or 0)
        if root is None:
            whole = np.empty(self.get_shapeX_seq()) if whole is None else whole
            self.comm.Bcast(whole)
        return whole

    def scatter_Xspace(self, ff_seq: Array | None, root: int | None = 0) -> Array:
        return self.plan.physical.scatter(ff_seq, root or 0)

    def run_tests(self) -> int:
        """Checks a round trip and its energy. It gives 1, or raises an Error."""
        field = np.random.default_rng(self.rank).standard_normal(self.get_shapeX_loc())
        spectrum = self.fft(field)
        energy = self.compute_energy_from_X(field)
        difference = self.compute_energy_from_X(self.ifft(spectrum) - field) ** 0.5
        errors = difference, self.compute_energy_from_K(spectrum) - energy
        if not np.allclose(errors, 0, atol=1e-12):
            raise Error(f"the errors of a round trip and of its energy are {errors}.", "internal")
        return 1

    def run_benchs(self, nb_time_execute: int = 10) -> tuple[float, ...]:
        """The seconds of a forward and of a backward transform, on the slowest rank."""
        field, spectrum = self.create_arrayX(1), self.create_arrayK()
        seconds = []
        for transform, arrays in (self.fft_as_arg, (field, spectrum)), (self.ifft_as_arg, (spectrum, field)):
            transform(*arrays)
            start = time.perf_counter()
            for _ in range(nb_time_execute):
                transform(*arrays)
            seconds.append(self.comm.allreduce(time.perf_counter() - start, MPI.MAX) / nb_time_execute)
        return tuple(seconds)

    def _as_in_K(self, values: Sequence[int]) -> Shape:
        return tuple(values[axis] for axis in self._order)

    def _for_plan(self, fieldK: Array) -> Array:
        """What is no array of K is left as it is, for the plan to refuse on all ranks."""
        is_field = isinstance(fieldK, np.ndarray) and fieldK.ndim == len(self._order)
        return fieldK.transpose(self._order) if is_field else fieldK
