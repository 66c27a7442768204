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


@contextmanager
def refused(*words, code="invalid_argument"):
    with pytest.raises(pydtfft.Error) as caught:
        yield
    assert caught.value.code == code
    for word in words:
        assert str(word) in str(caught.value)
