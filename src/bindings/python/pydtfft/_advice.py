"""The size advisor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from mpi4py import MPI

from . import _core, _options
from ._errors import Error, collective_on_comm, handle_of, one_of, together
from ._libraries import Shape
from ._reports import Machine


@dataclass(frozen=True)
class Candidate:
    """One shape, and what it costs."""

    shape: Shape
    axes: Shape
    """The given axis that each of `shape` stands for, as `numpy.transpose` takes them."""
    change: float
    """Of the number of points, in percent."""
    sub_batches: int
    """The calls that the batch takes under `max_memory`, each with `batch` fields."""
    batch: int
    memory_bytes: float
    predicted_seconds: float
    measured_seconds: float
    """0 if it was not timed."""
    speedup: float
    """Over the shape as given: measured if both were timed, and otherwise predicted."""


@dataclass(frozen=True)
class Advice:
    """The shape as given, and the candidates with the best first."""

    given: Candidate
    candidates: list[Candidate]


def _candidate_of(found: dict[str, Any]) -> Candidate:
    dims, axes = found.pop("dims"), found.pop("axes")
    last = len(dims) - 1
    return Candidate(tuple(reversed(dims)), tuple(last - axis for axis in reversed(axes[: last + 1])), **found)


@collective_on_comm
def advise(
    shape: Sequence[int],
    dtype: Any = "float64",
    *,
    comm: MPI.Comm | None = None,
    kind: str | None = None,
    device: str = "cpu",
    machine: Machine | None = None,
    batch: int = 1,
    count: int = 8,
    max_change: float = 20,
    max_memory: int = 0,
    crop: bool = False,
    square: bool = False,
    reorder: bool = False,
    fixed: Sequence[int] = (),
    progress: Callable[[str, int, int], object] | None = None,
) -> Advice:
    """Ranks at most `count` shapes near `shape`, which has one to three axes, by the time of their transforms.

    The times are predictions for `machine`. With `comm` the call is collective, and times the best few on those ranks.
    Ctrl-C on any rank then raises `KeyboardInterrupt` on all of them.

    The number of points may change by `max_change` percent. Axes grow, or shrink with `crop`. `square` makes them
    equal, `reorder` lets them trade places, and those in `fixed` keep their lengths. `max_memory` limits the bytes of a
    rank.
    """
    with nullcontext() if comm is None else together(comm):
        shape, dtype = _options.shape_of(shape, fewest_axes=1), _options.dtype_of(dtype)
        ndim = len(shape)
        if not all(-ndim <= axis < ndim for axis in fixed):
            raise Error(f"fixed is {fixed}, but the shape has {ndim} axes.")
        options = _core.AdviceOptions()
        options.device = one_of(_core.Device.__members__, device, "device")
        options.set_machine(machine or Machine())
        options.batch, options.count, options.max_change = batch, count, max_change
        options.max_memory = int(max_memory)
        options.crop, options.square, options.reorder = crop, square, reorder
        fixed_x_first = {ndim - 1 - axis % ndim for axis in fixed}
        options.fixed = [axis in fixed_x_first for axis in range(3)]
        options.set_progress(progress)
        plan_kind = _options.kind_of(dtype, kind)
    handle = None if comm is None else handle_of(comm)
    given, candidates = _core.advise(handle, shape[::-1], plan_kind, _options.precision_of(dtype), options)
    return Advice(_candidate_of(given), [_candidate_of(candidate) for candidate in candidates])
