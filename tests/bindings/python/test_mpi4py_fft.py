"""pydtfft.mpi4py_fft beside mpi4py-fft itself: each rank gets the same parts and the same values from both."""

import warnings
from functools import partial

import numpy as np
import pydtfft.mpi4py_fft as ours
import pytest

from support import comm, random

theirs = pytest.importorskip("mpi4py_fft")


class Groups(list):
    """mpi4py-fft 2.0.4 asks NumPy for the dimensions of `axes`, which fails if the groups differ in length."""

    def __array__(self, *arguments, **keywords):
        return np.zeros(len(self))


def random_problem(seed):
    """The arguments of a PFFT that mpi4py-fft computes correctly on up to four ranks."""
    rng = np.random.default_rng(seed)
    dimensions = int(rng.choice([2, 3, 3, 3, 4]))
    axes = rng.permutation(dimensions).tolist() if rng.random() < 0.7 else list(range(dimensions))
    axes = axes[rng.choice([0, 0, 0, rng.integers(dimensions)]) :]
    problem = {
        "shape": rng.integers(7, 15 if dimensions < 4 else 10, dimensions).tolist(),
        "dtype": str(rng.choice(["float64", "float64", "complex128", "float32", "complex64"])),
        "axes": [axis - dimensions * int(rng.integers(2)) for axis in axes],
    }
    if rng.random() < 0.5:
        divided = rng.choice([axis for axis in range(dimensions) if axis != axes[-1]])
        problem["grid"] = [1] * divided + [-1]
    if rng.random() < 0.5:
        problem["padding"] = rng.choice([1, 1.05, 1.3, 1.5, 1.5, 2], dimensions).tolist()
    cosines = {}
    if problem["dtype"].startswith("float") and rng.random() < 0.5:
        for axis in axes[rng.integers(len(axes)) :]:
            cosines[axis,] = str(rng.choice(["dctn", "dstn"])), int(rng.integers(1, 5))
            problem.get("padding", {})[axis] = 1
    return problem, cosines


def transforms_of(package, cosines):
    return {
        axes: tuple(partial(getattr(package.fftw, prefix + name), type=number) for prefix in ("", "i"))
        for axes, (name, number) in cosines.items()
    }


def assert_close(one, other):
    assert (one.shape, one.dtype) == (other.shape, other.dtype)
    tolerance = 100 * np.finfo(other.dtype).eps * comm.allreduce(float(np.abs(other).max()), max)
    np.testing.assert_allclose(np.asarray(one), np.asarray(other), rtol=0, atol=tolerance)


def assert_same_division(one, other):
    for name in "shape dtype global_shape substart commsizes alignment rank dimensions".split():  # noqa: SIM905
        assert getattr(one, name) == getattr(other, name), name
    assert one.local_slice() == other.local_slice()
    assert [line.rank for line in one.subcomm] == [line.rank for line in other.subcomm]
    for name in ("shape", "subshape", "substart", "axis"):
        assert getattr(one.pencil, name) == getattr(other.pencil, name), name


def assert_same_transform(fft, other):
    assert (fft.dimensions, fft.axes) == (other.dimensions, other.axes)
    for name in ("shape", "global_shape", "local_slice", "dtype"):
        for arguments in (), (False,), (True,):
            assert getattr(fft, name)(*arguments) == getattr(other, name)(*arguments), name
    for name, is_spectral in ("forward", False), ("backward", True):
        array, out = (ours.newDistArray(fft, side) for side in (is_spectral, not is_spectral))
        assert_same_division(array, theirs.newDistArray(other, is_spectral))
        values = random(array.global_shape, array.dtype)[array.local_slice()]
        array[...] = values
        for keywords in {}, {"normalize": True}, {"normalize": False}:
            expected = getattr(other, name)(values, **keywords)
            assert getattr(fft, name)(array, out, **keywords) is out
            assert_close(out, expected)
            assert_close(getattr(fft, name)(values, **keywords), expected)
        np.testing.assert_array_equal(array.v, values)
    fft.destroy()
    other.destroy()


def both(cosines=None, **problem):
    return (
        package.PFFT(comm, **problem, transforms=transforms_of(package, cosines or {}), planner_effort="FFTW_ESTIMATE")
        for package in (ours, theirs)
    )


@pytest.mark.parametrize("seed", range(60))
def test_random_problems(seed):
    problem, cosines = random_problem(seed)
    assert_same_transform(*both(cosines, **problem))


@pytest.mark.parametrize("length", [8, 9, 10, 11])
def test_the_last_slot_of_a_padded_half_spectrum(length):
    assert_same_transform(*both(shape=(8, 6, length), padding=[1.5, 1.5, 1.5]))


@pytest.mark.parametrize(
    "problem",
    [
        {"collapse": True},
        {"collapse": True, "grid": (-1,), "dtype": complex},
        {"collapse": True, "grid": (-1,), "axes": (1, 2)},
        {"collapse": True, "grid": (-1,), "cosines": {(1, 2): ("dctn", 3), (0, 1, 2): ("dstn", 2)}},
        {"axes": Groups([(0,), (1, 2)]), "cosines": {(1, 2): ("dctn", 3)}},
        {"axes": Groups([(2,), (1, 0)]), "padding": [1, 1, 1.5]},
        {"axes": Groups([(1, 0), (2,)]), "grid": (-1,)},
        {"axes": 1},
        {"slab": True},
        {"slab": 1},
        {"grid": (2 - comm.size % 2, 0)},
        {"cosines": {(1, 2): ("dctn", 2)}},
        {"shape": (7, 4, 5, 6, 7), "axes": Groups([(0,), (1, 2), (3, 4)]), "grid": (-1,)}
        | {"cosines": {(1, 2): ("dctn", 3), (3, 4): ("dstn", 3)}},
    ],
    ids=str,
)
def test_groups_and_grids(problem):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the key .* of transforms is ignored")
        assert_same_transform(*both(**{"shape": (9, 10, 11)} | problem))


def test_the_transforms_of_mpi4py_fft_are_understood():
    transforms = transforms_of(theirs, {(2,): ("dstn", 1)}) | {(1,): (theirs.fftw.rfftn, theirs.fftw.irfftn)}
    assert_same_transform(*(package.PFFT(comm, (7, 8, 9), transforms=transforms) for package in (ours, theirs)))


@pytest.mark.parametrize("dims", [[1, 0, 1], [0, 0, 1]])
def test_a_subcomm_gives_the_grid(dims):
    assert_same_transform(*(package.PFFT(package.pencil.Subcomm(comm, dims), (7, 8, 9)) for package in (ours, theirs)))


@pytest.mark.parametrize("padding", [False, [1.5, 1.5, 1.5]])
@pytest.mark.parametrize("alignment", [0, 1, 2])
def test_an_array_gives_the_problem(alignment, padding):
    arrays = (package.DistArray((12, 13, 14), dtype="float32", alignment=alignment) for package in (ours, theirs))
    assert_same_transform(
        *(package.PFFT(comm, darray=a, padding=padding) for package, a in zip((ours, theirs), arrays, strict=True))
    )


def test_calls_without_arrays_go_on_from_the_last_call():
    results = []
    for fft in both(shape=(7, 8, 9)):
        u, u_hat = random(fft.shape(False), seed=comm.rank), np.empty(fft.shape(True), complex)
        fft.forward(u, u_hat)
        steps = [fft.backward().copy()]
        own = fft.forward.input_array
        assert own is fft.backward.output_array
        fft.backward(2 * u_hat, np.empty_like(u))
        steps.append(own.copy())
        own[...] = u**2
        assert fft.forward() is fft.backward.input_array
        steps += [fft.forward.output_array.copy(), fft.forward(1.5).copy(), fft.forward(u.astype("float32")).copy()]
        results.append(steps)
    for pair in zip(*results, strict=True):
        assert_close(*pair)


@pytest.mark.parametrize("seed", range(30))
def test_random_redistributions(seed):
    rng = np.random.default_rng(seed)
    dimensions, rank = int(rng.integers(2, 5)), int(rng.integers(3))
    shape = (*rng.integers(1, 4, rank).tolist(), *rng.integers(4, 9, dimensions).tolist())
    dims = rng.permutation([0, 1, *rng.integers(2, size=dimensions - 2)]).tolist()
    arguments = {"subcomm": dims} if rng.random() < 0.6 else {"alignment": int(rng.integers(dimensions))}
    dtype = np.dtype(rng.choice(["float64", "float32", "complex64", "complex128", "int64", "int32", "int16", "uint8"]))
    whole = np.frombuffer(rng.bytes(np.prod(shape) * dtype.itemsize), dtype).reshape(shape)  # With NaNs of any bits.

    a, b = (package.DistArray(shape, dtype=dtype, rank=rank, **arguments) for package in (ours, theirs))
    assert_same_division(a, b)
    a[...] = whole[a.local_slice()]
    for axis in rng.integers(dimensions, size=4).tolist():
        moved, b = a.redistribute(axis), b.redistribute(axis)
        assert_same_division(moved, b)
        assert moved.tobytes() == whole[b.local_slice()].tobytes()
        assert moved.redistribute(out=np.zeros_like(a)).tobytes() == a.tobytes()
        a = moved


@pytest.mark.parametrize("index", [0, (1, 2), np.s_[:2], np.s_[:, 1], np.s_[2, 1, 0], np.s_[:, :, 1:]], ids=str)
def test_components_of_a_tensor_are_distributed_arrays(index):
    tensors = (
        package.newDistArray(fft, False, val=3, rank=2)
        for package, fft in zip((ours, theirs), both(shape=(7, 8, 9)), strict=True)
    )
    one, other = (tensor[index] for tensor in tensors)
    np.testing.assert_array_equal(np.asarray(one), np.asarray(other))
    assert type(one).__name__ == type(other).__name__
    if isinstance(other, theirs.DistArray):
        assert_same_division(one, other)
        assert_same_division(2 * one.copy(), 2 * other.copy())
