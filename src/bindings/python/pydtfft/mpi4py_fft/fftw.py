"""The names for `transforms` of a PFFT, as in `{(2,): (partial(dctn, type=3), partial(idctn, type=3))}`."""

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from .._errors import Error
from .._libraries import Array

_CACHE_LINE = 64


def _transform(name: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: Any, **keywords: Any) -> NoReturn:
        raise Error(
            f"{name} only names a transform for PFFT, and makes no serial plan. Use scipy.fft, or a PFFT on"
            " MPI.COMM_SELF.",
            "unsupported",
        )

    refuse.__name__ = refuse.__qualname__ = name
    return refuse


fftn, ifftn = _transform("fftn"), _transform("ifftn")
rfftn, irfftn = _transform("rfftn"), _transform("irfftn")
hfftn, ihfftn = _transform("hfftn"), _transform("ihfftn")
dctn, idctn = _transform("dctn"), _transform("idctn")
dstn, idstn = _transform("dstn"), _transform("idstn")


def aligned(shape: Any, n: int = _CACHE_LINE, dtype: Any = float, fill: complex | None = None) -> Array:
    """A new array whose address is a multiple of `n` bytes. It holds `fill`, or zeros."""
    shape = np.atleast_1d(shape).tolist()
    memory = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + n, np.uint8)
    array: Array = np.ndarray(shape, dtype, memory, -memory.ctypes.data % n)
    if fill is not None:
        array.fill(fill)
    return array


def aligned_like(z: Array, fill: complex | None = None) -> Array:
    """As `aligned`, with the shape and the type of `z`."""
    return aligned(z.shape, dtype=z.dtype, fill=fill)
