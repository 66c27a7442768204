"""The scale of one axis, and the wavenumbers and the weights of its points, for each kind of transform."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]

# The wavenumber of the first mode of a cosine or sine transform.
_FIRST_MODE = {"dct1": 0, "dct2": 0, "dct3": 0.5, "dct4": 0.5, "dst1": 1, "dst2": 1, "dst3": 0.5, "dst4": 0.5}

# The ends of an axis that count half in the sum that a transform keeps.
_SPECTRAL_HALVES = {"dct1": (0, -1), "dct2": (0,), "dst2": (-1,)}
_PHYSICAL_HALVES = {"dct1": (0, -1), "dct3": (0,), "dst3": (-1,)}


def share_of_scale(transform: str, n: int) -> int:
    """The factor by which an axis of `n` points multiplies a round trip that is not normalized."""
    return {"none": 1, "dft": n, "r2hc": n, "dct1": 2 * (n - 1), "dst1": 2 * (n + 1)}.get(transform, 2 * n)


def wavenumbers(transform: str, indices: Indices, slots: int, is_halved: bool, length: float | None) -> NDArray[Any]:
    """`slots` is the length of the axis or its number of modes, before it is halved."""
    if transform == "none":
        return np.zeros(len(indices))
    if transform in _FIRST_MODE:
        return (indices + _FIRST_MODE[transform]) * (1 if length is None else np.pi / length)
    signed = indices if is_halved else np.where(2 * indices < slots, indices, indices - slots)
    return (abs(signed) if transform == "r2hc" else signed) * (1 if length is None else 2 * np.pi / length)


def spectral_weights(transform: str, indices: Indices, slots: int, is_halved: bool, points: int) -> NDArray[Any] | None:
    """None if all are 1."""
    if is_halved or transform == "r2hc":
        return np.where((indices == 0) | (2 * indices == slots), 1, 2)
    return _halving(_SPECTRAL_HALVES.get(transform), indices, points)


def physical_weights(transform: str, indices: Indices, points: int) -> NDArray[Any] | None:
    return _halving(_PHYSICAL_HALVES.get(transform), indices, points)


def _halving(ends: tuple[int, ...] | None, indices: Indices, points: int) -> NDArray[Any] | None:
    return None if ends is None else np.where(np.isin(indices, np.mod(ends, points)), 0.5, 1)
