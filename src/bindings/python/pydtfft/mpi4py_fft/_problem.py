"""What the arguments of a PFFT mean: the process grid, the order of the axes, and each one's transform and lengths."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._errors import Error
from .._libraries import DType, Shape
from ._grid import sizes_of
from .pencil import axis_of

Groups = tuple[Shape, ...]
"""Axes that are transformed together. The last group comes first, and within it the last axis."""

_FOURIER = ("fftn", "ifftn"), ("rfftn", "irfftn")
_INVERSE_TYPES = {1: 1, 2: 3, 3: 2, 4: 4}


@dataclass(frozen=True)
class Axis:
    """One axis of a transform. `length` is that without padding, and `points` that of physical space."""

    length: int
    points: int
    transform: str = "none"
    is_halved: bool = False

    @property
    def slots(self) -> int:
        """The length in spectral space."""
        return self.length // 2 + 1 if self.is_halved else self.length

    @property
    def modes(self) -> int:
        """The plan's `modes`, with `nyquist=split`."""
        if not self.is_halved or self.points == self.length:
            return self.length
        # mpi4py-fft splits the last slot of a halved axis if the number of slots is even, whatever the length.
        return 2 * (self.slots - 1) + self.slots % 2


def groups_of(axes: Any, dimensions: int) -> Groups:
    if axes is None:
        axes = range(dimensions)
    entries = list(axes) if np.iterable(axes) else [axes]
    groups = tuple(
        tuple(axis_of(axis, dimensions) for axis in (entry if np.iterable(entry) else [entry])) for entry in entries
    )
    named = [axis for group in groups for axis in group]
    if not groups or not all(groups) or len(set(named)) != len(named):
        raise Error(f"axes is {axes!r}, but must name at least one axis, and none twice.")
    return groups


def grid_sizes_of(ranks: int, dimensions: int, first: Shape, grid: Any, slab: Any) -> Shape:
    """By default every axis is divided but the group that is transformed `first`."""
    if slab is not None and slab is not False:
        if grid is not None:
            raise Error("grid and slab are both given. Give only grid.")
        divided = (first[-1] + 1) % dimensions if slab is True else axis_of(slab, dimensions)
        grid = [int(axis != divided) for axis in range(dimensions)]
    if grid is None:
        grid = [int(axis in first) for axis in range(dimensions)]
    if np.ndim(grid) != 1 or len(grid) > dimensions:
        raise Error(f"grid is {grid!r}, but must be a sequence of up to {dimensions} integers.")
    return sizes_of(ranks, [*grid] + [1] * (dimensions - len(grid)))


def collapsed(groups: Groups, sizes: Shape) -> Groups:
    """A group that is whole in physical space joins the one that is transformed before it."""
    joined = [groups[-1]]
    for group in reversed(groups[:-1]):
        if all(sizes[axis] == 1 for axis in group):
            joined[0] = group + joined[0]
        else:
            joined.insert(0, group)
    return tuple(joined)


def check_groups_are_whole(groups: Groups, sizes: Shape) -> None:
    present, aligned = list(sizes), groups[-1][-1]
    for group in reversed(groups):
        present[aligned], present[group[-1]] = present[group[-1]], present[aligned]
        aligned = group[-1]
        if any(present[axis] > 1 for axis in group):
            raise Error(
                f"the process grid {sizes} leaves the axes {group} divided when they are to be transformed. The last"
                " entry of axes is transformed first, and must be whole in physical space. Change grid or axes."
            )


def axes_of(shape: Shape, dtype: DType, groups: Groups, transforms: Any, padding: Any, is_padded: bool) -> list[Axis]:
    """With `is_padded`, the shape is that of physical space."""
    if not isinstance(transforms, Mapping | None):
        raise Error(f"transforms is {transforms!r}, but must map tuples of axes to (forward, backward).")
    names = {key: _transform_of(pair) for key, pair in (transforms or {}).items()}
    factors = _padding_of(padding, len(shape))
    axes = [Axis(n, n) for n in shape]
    is_real = dtype.kind == "f"
    for group in reversed(groups):
        fourier = "rfftn" if is_real else "fftn"
        name = names.get(group, fourier)
        if name in ("fftn", "rfftn") and name != fourier:
            raise Error(f"the axes {group} get {'real' if is_real else 'complex'} data, so use {fourier}, not {name}.")
        for axis in reversed(group):
            length = points = shape[axis]
            if is_padded:
                length = max(round(points / factors[axis]), 1)
            else:
                points = math.floor(length * factors[axis])
            if name != fourier and points != length:
                raise Error(
                    f"the axis {axis} has the transform {name}, but only Fourier axes are padded.", "unsupported"
                )
            axes[axis] = Axis(length, points, "dft" if name == fourier else name, is_real and name == fourier)
            is_real = is_real and name != fourier
    _warn_of_unused(names, groups, axes)
    return axes


def _padding_of(padding: Any, dimensions: int) -> list[float]:
    factors = np.asarray(1 if padding is None or padding is False else padding)
    if factors.dtype.kind not in "iuf" or factors.shape not in ((), (dimensions,)) or not np.all(factors >= 1):
        raise Error(
            f"padding is {padding!r}, but must be a factor of at least 1, or one for each of {dimensions} axes."
        )
    return [float(factor) for factor in np.broadcast_to(factors, dimensions)]


def _name_of(function: Any) -> tuple[str, int]:
    """The name and the `type` of a function of this package's module fftw, or of mpi4py-fft's."""
    keywords: dict[str, Any] = {}
    while isinstance(function, partial):
        function, keywords = function.func, function.keywords | keywords
    is_known = str(getattr(function, "__module__", "")).removeprefix("pydtfft.").startswith("mpi4py_fft.fftw")
    return function.__name__ if is_known else "", keywords.get("type", 2)


def _cosine_or_sine(name: str, number: int) -> tuple[str, int] | None:
    if name.removeprefix("i") not in ("dctn", "dstn") or number not in _INVERSE_TYPES:
        return None
    return name[-4:-1], _INVERSE_TYPES[number] if name.startswith("i") else number


def _transform_of(pair: Any) -> str:
    """Gives "fftn", "rfftn", or a plan's name for a cosine or sine transform."""
    if isinstance(pair, tuple | list) and len(pair) == 2:
        forward, backward = map(_name_of, pair)
        if (forward[0], backward[0]) in _FOURIER:
            return forward[0]
        found = _cosine_or_sine(*forward)
        if found is not None and _cosine_or_sine(*backward) == (found[0], _INVERSE_TYPES[found[1]]):
            return f"{found[0]}{found[1]}"
    raise Error(
        f"the transform {pair!r} is not supported. Give fftn, rfftn, dctn or dstn of pydtfft.mpi4py_fft.fftw with its"
        " inverse, and choose a type from 1 to 4 with functools.partial.",
        "unsupported",
    )


def _warn_of_unused(names: Mapping[Any, str], groups: Groups, axes: list[Axis]) -> None:
    """Programs give keys for all the groups that `collapse` might make, so an unused one is no error."""
    for key, name in names.items():
        if key not in groups and name not in ("fftn", "rfftn"):
            named = [axis for axis in np.atleast_1d(key) if -len(axes) <= axis < len(axes)]
            if any(axes[axis].transform == "dft" for axis in named):
                message = (
                    f"the key {key!r} of transforms is ignored, as in mpi4py-fft: it is none of the groups {groups}."
                )
                warnings.warn(message, stacklevel=4)
