"""What the tests share: seeded fields, and transforms of whole arrays by NumPy and SciPy."""

from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType

import numpy as np
import pydtfft
import pytest
from mpi4py import MPI

comm = MPI.COMM_WORLD
is_last = comm.rank == comm.size - 1
LAST = f"rank {comm.size - 1}:" if comm.size > 1 else ""  # How an error names that rank.


@dataclass
class Arrays:
    """An array library on a device."""

    xp: ModuleType
    device: str

    def plan(self, *arguments, **options):
        return pydtfft.Plan(comm, *arguments, device=self.device, **options)

    def of(self, values):
        values = np.array(values)
        return self.xp.asarray(values, device=self.device) if self.is_torch else self.xp.asarray(values)

    def part(self, space, whole):
        return space.full(self.of(whole[space.slices]))

    @property
    def is_torch(self):
        return self.xp.__name__ == "torch"


def on_host(array):
    return array.get() if hasattr(array, "get") else array.numpy(force=True) if hasattr(array, "numpy") else array


def address(array):
    return array.data_ptr() if hasattr(array, "data_ptr") else getattr(array.data, "ptr", None) or array.ctypes.data


def random(shape, dtype="float64", seed=1):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def assert_part(array, space, whole, tolerance=1e-12):
    assert tuple(array.shape) == space.shape
    np.testing.assert_allclose(on_host(array), whole[space.slices], rtol=0, atol=tolerance * np.abs(whole).max())


def field(space, seed=1, arrays=None):
    """This rank's part of a random array."""
    return (arrays or Arrays(np, "cpu")).part(space, random(space.global_shape, space.dtype, seed))


def copies_of(nest):
    if isinstance(nest, list | tuple):
        return type(nest)(map(copies_of, nest))
    return nest.clone() if hasattr(nest, "clone") else nest.copy(order="K") if hasattr(nest, "flags") else nest


def assert_alike(one, other, tolerance=1e-12):
    """Arrays and numbers, in tuples, lists and dictionaries, have the same types, shapes and values."""
    assert type(one) is type(other)
    if isinstance(one, dict):
        assert_alike(list(one.items()), list(other.items()), tolerance)
    elif isinstance(one, list | tuple):
        for pair in zip(one, other, strict=True):
            assert_alike(*pair, tolerance)
    elif one is None or isinstance(one, str):
        assert one == other
    else:
        one, other = np.asarray(on_host(one)), np.asarray(on_host(other))
        assert (one.shape, one.dtype) == (other.shape, other.dtype)
        largest = np.abs(np.nan_to_num(other * 1.0)).max(initial=1)
        np.testing.assert_allclose(one * 1.0, other * 1.0, rtol=0, atol=tolerance * largest)


@contextmanager
def refused(*words, code="invalid_argument"):
    with pytest.raises(pydtfft.Error) as caught:
        yield
    assert caught.value.code == code
    for word in words:
        assert str(word) in str(caught.value)
