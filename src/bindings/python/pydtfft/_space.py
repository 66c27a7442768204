"""A rank's part of a distributed array."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

from . import _core, _modes, _one_rank, _reductions
from ._errors import Error
from ._form import Form
from ._handle import Handle, collective, tracer
from ._libraries import Array, DType, Shape, library_for, library_of
from ._options import ghost_key


class _Stacks(dict[tuple[bool, Shape], Form]):
    """The forms of a space, by whether they have ghost cells and by their leading axes."""

    def __missing__(self, key: tuple[bool, Shape]) -> Form:
        ghosts, leading = key
        return self.setdefault(key, self[ghosts, ()].stacked(leading))


class Space:
    """One of a plan's distributions of a global array, such as `plan.physical` or `plan.spectral`.

    Its arrays are indexed (z, y, x), and are in C order by default. With a batch above 1 they have a leading axis.
    Where a method takes `xp`, that is the module `numpy`, `cupy` or `torch`. The default is NumPy on the CPU, and CuPy
    on a GPU. `indices`, `wavenumbers` and `weights` also take `jax.numpy`.
    """

    name: str
    dtype: DType
    """The type of the elements."""
    global_shape: Shape
    """The shape of the whole array."""
    shape: Shape
    """The shape of this rank's part, without ghost cells. A rank may own nothing."""
    slices: tuple[slice, ...]
    """Where that part lies: `whole[space.slices]`."""
    interior: tuple[Any, ...]
    """Where the part lies in an array that has ghost cells: `with_ghosts[space.interior]`."""

    def __init__(self, handle: Handle, space: _core.Space, is_multiplier: bool = False) -> None:
        """Spaces are made by their plan."""
        self._handle = handle
        self._id = space
        self.name = "multiplier" if is_multiplier else space.name
        is_real = not handle.core.is_complex(space) or (is_multiplier and handle.option("multiplier") == "real")
        self._real = np.finfo(handle.dtype).dtype
        self.dtype = self._real if is_real else np.result_type(self._real, np.complex64)

        ndim = len(handle.shape)
        layout = handle.core.layout(space)
        start, count, strides = (tuple(reversed(triple[:ndim])) for triple in layout[:3])
        offset, size = layout[3:]
        self._ranges = [range(first, first + n) for first, n in zip(start, count, strict=True)]
        key = ghost_key(space.name)
        ghosts = handle.option(key) if key and all(count) else ((0, 0),) * ndim
        batch = 1 if is_multiplier else handle.option("batch")
        leading = (batch,) if batch > 1 else ()

        self.global_shape = (*leading, *reversed(handle.core.extents(space)))
        self.shape = (*leading, *count)
        self.slices = (*(slice(0, n) for n in leading), *(slice(owned.start, owned.stop) for owned in self._ranges))
        self.interior = (..., *(slice(low, low + n) for (low, _), n in zip(ghosts, count, strict=True)))

        def field(with_ghosts: bool) -> Form:
            widths = ghosts if with_ghosts else ((0, 0),) * ndim
            return Form(
                space=self.name,
                shape=tuple(n + low + high for n, (low, high) in zip(count, widths, strict=True)),
                strides=strides,
                offset=offset - sum(low * stride for (low, _), stride in zip(widths, strides, strict=True)),
                size=size,
                dtype=self.dtype,
                device=handle.place,
                in_place=handle.option("in_place"),
                batch=batch,
            )

        self._counts = count
        self._batch = batch
        self._leading: Shape = leading
        self._stacks = _Stacks({(with_ghosts, ()): field(with_ghosts) for with_ghosts in (False, True)})
        self._whole = self._stacks[False, leading]
        # Only a halo writes ghost cells, and it leaves the padding alone.
        self._written = _Stacks({(False, ()): field(False), (True, ()): field(True).for_reading})

        # One field of a formula, by whether it is complex.
        elements = {False: self._real, True: np.result_type(self._real, np.complex64)}
        self._field_forms = {key: replace(self._stacks[False, ()], dtype=dtype) for key, dtype in elements.items()}

    def __repr__(self) -> str:
        box = ", ".join(f"{part.start}:{part.stop}" for part in self.slices)
        return f"<pydtfft.Space {self.name}: [{box}] of {self.global_shape}, {self.dtype}>"

    def empty(self, xp: ModuleType | None = None, *, ghosts: bool = False, single: bool = False) -> Array:
        """A new array, which the plan reads and writes without a copy.

        With `ghosts` it includes the ghost cells. With `single` it is one field, without the axis of the batch.
        """
        if (trace := tracer.get()) is not None and trace.handle is self._handle and not ghosts:
            return trace.call("full", self, (0, xp, single), {})
        return self._form(ghosts, single).allocate(library_for(xp, self._handle.device))

    def zeros(self, xp: ModuleType | None = None, *, ghosts: bool = False, single: bool = False) -> Array:
        """As `empty`, filled with zeros."""
        array = self.empty(xp, ghosts=ghosts, single=single)
        with library_for(xp, self._handle.place).working_on(self._handle.place):
            array[...] = 0
        return array

    def full(self, values: Array, xp: ModuleType | None = None, *, single: bool = False) -> Array:
        """A new array that is filled with a number, or with an array, which is broadcast and converted.

        By default it belongs to the library of that array.
        """
        if (trace := tracer.get()) is not None and trace.handle is self._handle:
            return trace.call("full", self, (values, xp, single), {})
        device = self._handle.place
        if np.isscalar(values):
            values = library_for(xp, device).from_numpy(np.asarray(values), device)
        library = library_of(values.__class__)
        if self.dtype.kind != "c" and library.type_of(values).startswith("complex"):
            raise Error(f"the values have the type {library.type_of(values)}, but {self.name} holds {self.dtype}.")
        target = library_for(library.xp if xp is None else xp, device)
        if target is not library:
            values = target.from_numpy(library.to_numpy(values), device)
        array = self._form(ghosts=False, single=single).allocate(target)
        with target.working_on(device):
            array[...] = values
        return array

    def view(self, array: Array, *, ghosts: bool = False, single: bool = False) -> Array:
        """The memory of an array of another space, as an array of this one.

        This is for a plan with `in_place=True`: `plan.forward(u, out=plan.spectral.view(u))`. The array must come from
        `empty`, `zeros` or `full`.
        """
        library, form = library_of(array.__class__), self._form(ghosts, single)
        if not form.in_place:
            raise Error("the spaces of a plan share memory only with in_place=True.")
        if library.describe(array, False) is None:
            raise Error("the array's memory does not hold its values as they are. Make it with empty() of a space.")
        _, size, rounding = library.allocation_of(array)
        if library.device_of(array) != form.device or not 0 <= size - form.bytes < rounding:
            raise Error(
                f"the array lies in {size} bytes on {library.device_of(array)}, but {self.name} space needs"
                f" {form.bytes} on {form.device}. Make it with empty() of this plan's spaces."
            )
        return form.view(library, array)

    def indices(self, xp: ModuleType | None = None) -> tuple[Array, ...]:
        """The global indices of this rank's part on each axis, shaped to broadcast: `z, y, x = space.indices()`."""
        return self._along_axes([np.array(owned, np.int64) for owned in self._ranges], xp)

    def wavenumbers(self, xp: ModuleType | None = None, *, lengths: Sequence[float] | None = None) -> tuple[Array, ...]:
        """The wavenumbers of this rank's modes on each axis, shaped to broadcast: `kz, ky, kx = space.wavenumbers()`.

        On a Fourier axis they are those of `numpy.fft.fftfreq` or `rfftfreq`, for a period of 2 pi. On a cosine or sine
        axis they are those for an interval of pi, and on an axis that is not transformed they are 0. `lengths` gives
        other periods and intervals.
        """
        if self._is_physical:
            raise Error(f"{self.name} space has no wavenumbers. Use its indices(), or ask plan.spectral.")
        if lengths is not None and len(lengths) != len(self._ranges):
            raise Error(f"lengths is {lengths}, but the plan has {len(self._ranges)} axes.")
        values = [
            _modes.wavenumbers(*self._axis(axis), None if lengths is None else lengths[axis]).astype(self._real)
            for axis in range(len(self._ranges))
        ]
        return self._along_axes(values, xp)

    def weights(self, xp: ModuleType | None = None) -> Array:
        """How often each point counts in a sum of squares, shaped to broadcast.

        It is 2 for the modes of a half spectrum that stand for a pair, 1/2 at some ends of cosine and sine axes and
        in a slot that `nyquist="split"` divides, and otherwise 1.
        With `normalize="ortho"`, `sum(weights * abs(u)**2)` is the same in physical and spectral space.
        """
        return self._table(self._weights(), xp)

    def _weights(self) -> Array:
        product = np.ones((1,) * len(self._ranges), self._real)
        for axis, points in enumerate(self._handle.shape):
            transform, indices, slots, is_halved = self._axis(axis)
            if self._is_physical:
                factors = _modes.physical_weights(transform, indices, points)
            else:
                factors = _modes.spectral_weights(transform, indices, slots, is_halved, points)
                if transform in ("dft", "r2hc") and slots < points and self._handle.option("nyquist") == "split":
                    factors = np.where(2 * indices == slots, 0.5, 1) * (1 if factors is None else factors)
            if factors is not None:
                product = product * factors.astype(self._real).reshape(self._along(axis))
        return product

    @collective
    def sum(self, a: Array) -> float:
        """The sum of real values over the whole space and all ranks, in double precision. Collective.

        `a` is broadcast to the space. If it has leading axes or is a list, the sum is over all its fields. A mode of a
        half spectrum counts twice if it stands for a pair.
        """
        return _reductions.total(self, "sum", a)

    @collective
    def max(self, a: Array) -> float:
        """The largest of real values over the whole space and all ranks, or NaN if there is one. Collective."""
        return _reductions.total(self, "max", a)

    @collective
    def min(self, a: Array) -> float:
        """The least of real values over the whole space and all ranks, or NaN if there is one. Collective."""
        return _reductions.total(self, "min", a)

    @collective
    def bins(self, index: Array, a: Array, count: int) -> Array:
        """The sums of `a`, as `sum` takes them, by the integer part of `index`. Collective.

        All ranks get a NumPy array of `count` doubles. An index that is negative, or `count` or more, is left out.
        """
        return _reductions.bins(self, index, a, count)

    @collective
    def gather(self, array: Array, root: int = 0) -> Array | None:
        """The whole array on the rank `root`, of the library of `array`, and None on the others. Collective."""
        return _one_rank.gather(self, array, root)

    @collective
    def scatter(self, whole: Array | None, root: int = 0, *, xp: ModuleType | None = None) -> Array:
        """This rank's part of the array that the rank `root` gives, on the plan's device. Collective.

        The part belongs to `xp`, or else to the library of `whole`. On a GPU, a NumPy array gives one of CuPy.
        """
        return _one_rank.scatter(self, whole, root, xp)

    @property
    def _is_physical(self) -> bool:
        return self._id.name.startswith("physical")

    def _form(self, ghosts: bool, single: bool) -> Form:
        """The form of the array that `empty` makes."""
        return self._stacks[bool(ghosts), () if single else self._leading]

    def _owned(self, array: Array) -> Array:
        """The array without its ghost cells, if it has them. It may have any leading axes."""
        has_ghosts = array.shape[-len(self._counts) :] == self._stacks[True, ()].shape != self._counts
        return array[self.interior] if has_ghosts else array

    def _leading_of(self, array: Array, role: str) -> Shape:
        """The leading axes of the form that an operation's array must have: none, or up to `batch` fields."""
        try:
            extra = array.ndim - len(self._counts)
        except AttributeError:
            library_of(array.__class__)  # It says what the array should be.
            raise
        if extra != 1:
            return () if extra == 0 else self._leading
        fields = array.shape[0]
        if not 1 <= fields <= self._batch:
            raise Error(
                f"the {role} has the shape {tuple(array.shape)} and so {fields} fields, but a plan with"
                f" batch={self._batch} takes 1 to {self._batch}."
            )
        return (fields,)

    def _axis(self, axis: int) -> tuple[str, _modes.Indices, int, bool]:
        """An axis's transform, this rank's indices on it, its slots before halving, and whether it is halved."""
        handle = self._handle
        keeps_all = self._id != _core.Space.spectral or handle.option("modes") == "all"
        is_halved = handle.kind == _core.Kind.r2c and axis == len(handle.shape) - 1
        slots = handle.shape[axis] if keeps_all else handle.option("modes")[axis]
        return handle.option("transforms")[axis], np.array(self._ranges[axis], np.int64), slots, is_halved

    def _along(self, axis: int) -> Shape:
        return tuple(len(owned) if other == axis else 1 for other, owned in enumerate(self._ranges))

    def _along_axes(self, values: list[Array], xp: ModuleType | None) -> tuple[Array, ...]:
        return tuple(self._table(line.reshape(self._along(axis)), xp) for axis, line in enumerate(values))

    def _table(self, values: Array, xp: ModuleType | None) -> Array:
        if xp is not None and xp is sys.modules.get("jax.numpy"):
            return xp.asarray(values)
        table = library_for(xp, self._handle.place).from_numpy(values, self._handle.place)
        return table if (trace := tracer.get()) is None else trace.fixed(table)
