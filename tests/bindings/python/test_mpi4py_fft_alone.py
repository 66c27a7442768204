"""What pydtfft.mpi4py_fft promises beyond mpi4py-fft's results: no copies, errors on all ranks, and more problems."""

import tracemalloc
from functools import partial

import numpy as np
import pytest
import scipy.fft
from mpi4py import MPI
from pydtfft.mpi4py_fft import PFFT, DistArray, HDF5File, fftw, newDistArray
from pydtfft.mpi4py_fft.pencil import Pencil, Subcomm

from support import LAST, comm, is_last, random, refused

SHAPE = (6, 7, 8)
COSINES = (fftw.dctn, fftw.idctn)
on_several_ranks = pytest.mark.skipif(comm.size == 1, reason="It needs several ranks")


def filled(array, whole):
    array[...] = whole[array.local_slice()]
    return array


@pytest.mark.parametrize("shape", [(1, 2), (2, 1, 3), (1, 2, 3, 2), (5, 6, 7, 8)])
def test_ranks_may_own_nothing(shape):
    fft, whole = PFFT(comm, shape), random(shape)
    u = filled(newDistArray(fft, False), whole)
    u_hat = fft.forward(u, newDistArray(fft))
    np.testing.assert_allclose(u_hat.v, np.fft.rfftn(whole, norm="forward")[fft.local_slice()], atol=1e-14)
    np.testing.assert_allclose(fft.backward(u_hat), u.v, atol=1e-14)
    moved = u.redistribute(0)
    np.testing.assert_array_equal(moved.v, whole[moved.local_slice()])


def test_padding_by_a_number_with_collapse():
    fft, plain = PFFT(comm, SHAPE, padding=2, collapse=True), PFFT(comm, SHAPE, collapse=True)
    z, y, x = np.ogrid[0:12, 0:14, 0:16]
    wave = np.cos(2 * np.pi * (z / 12 - 2 * y / 14 + 3 * x / 16))
    u_hat = plain.forward(filled(newDistArray(plain, False), wave[::2, ::2, ::2]))
    np.testing.assert_allclose(fft.backward(u_hat), wave[fft.local_slice(False)], atol=1e-14)


def test_cosines_of_complex_data():
    fft, whole = PFFT(comm, SHAPE, dtype=complex, transforms={(1,): COSINES}), random(SHAPE, complex)
    expected = scipy.fft.dct(np.fft.fftn(whole, axes=(0, 2), norm="forward"), axis=1, norm="forward")
    np.testing.assert_allclose(fft.forward(whole[fft.local_slice(False)]), expected[fft.local_slice()], atol=1e-14)


@pytest.mark.parametrize("options", [{}, {"padding": 1.5}, {"axes": (2, 0, 1)}, {"axes": (1, 2, 0)}], ids=str)
def test_no_array_is_copied(options):
    fft = PFFT(comm, (48, 48, 48), **options)
    u, u_hat = newDistArray(fft, False, rank=1), newDistArray(fft, True, rank=1)
    own_arrays = [transform._input._memory for transform in (fft.forward, fft.backward)]
    moved = np.zeros_like(u.redistribute(fft.axes[0][0]))
    u[...] = 1
    tracemalloc.start()
    fft.backward(fft.forward(u[1], u_hat[2]), u[0])
    u.redistribute(out=moved)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < u_hat[0].nbytes / 4
    assert not any(array.any() for array in own_arrays)
    np.testing.assert_allclose(moved.v, 1)


def test_other_arrays_are_copied():
    fft, whole = PFFT(MPI.COMM_SELF, SHAPE, dtype=complex), random(SHAPE, complex)
    expected = np.fft.fftn(whole, norm="forward")
    in_place, interleaved = whole.copy(), np.zeros((*SHAPE, 2), complex)
    np.testing.assert_allclose(fft.forward(in_place, in_place), expected, atol=1e-14)
    np.testing.assert_allclose(fft.forward(np.asfortranarray(whole), interleaved[..., 1]), expected, atol=1e-14)
    np.testing.assert_allclose(fft.forward(fft.forward(whole)), np.fft.fftn(expected, norm="forward"), atol=1e-14)


@pytest.mark.parametrize(
    "index", [np.s_[1, 0, :, -2], np.s_[:, ::-2, 3], np.s_[0, 1, 2, 3], [slice(None)] * 4], ids=str
)
def test_get(index):
    whole = random((2, *SHAPE))
    found = filled(DistArray(whole.shape, rank=1), whole).get(index)
    if comm.rank == 0:
        expected = whole[tuple(index)]
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_array_equal(found, expected)
    else:
        assert found is None


def test_pencils_and_transfers_of_part_of_the_ranks():
    half = comm.Split(comm.rank % 2)
    first = Pencil(Subcomm(half, [0, 1, 0]), SHAPE, axis=1)
    second, whole = first.pencil(0), random(SHAPE, seed=comm.rank % 2)
    memory = np.zeros(first.subshape)
    a = filled(DistArray(SHAPE, first.subcomm, buffer=memory, alignment=1), whole)
    b = DistArray(SHAPE, second.subcomm, alignment=0)
    transfer = first.transfer(second, float)
    half.Free()
    transfer.forward(memory, b)
    np.testing.assert_array_equal(b.v, whole[b.local_slice()])
    transfer.backward(2 * b, memory)
    np.testing.assert_array_equal(a.v, 2 * whole[a.local_slice()])


@pytest.mark.parametrize(
    ("options", "words", "code"),
    [
        ({"shape": (8,)}, "at least two axes", "invalid_argument"),
        ({"shape": (8, 0)}, "positive integers", "invalid_argument"),
        ({"dtype": np.longdouble}, "must be float32", "invalid_argument"),
        ({"axes": (0, 3)}, "from -3 to 2", "invalid_argument"),
        ({"axes": (0, -3)}, "none twice", "invalid_argument"),
        ({"grid": (5, -1)}, "does not fit", "invalid_argument"),
        ({"padding": [1.5, 1.5]}, "each of 3 axes", "invalid_argument"),
        ({"padding": 0.5}, "at least 1", "invalid_argument"),
        ({"darray": np.zeros(SHAPE)}, "must be a DistArray", "invalid_argument"),
        ({"transforms": {(2,): (fftw.fftn, fftw.ifftn)}}, "use rfftn", "invalid_argument"),
        ({"transforms": {(2,): COSINES}, "padding": 1.5}, "only Fourier axes", "unsupported"),
        ({"transforms": {(2,): (fftw.ihfftn, fftw.hfftn)}}, "not supported", "unsupported"),
        ({"transforms": {(2,): (scipy.fft.dctn, scipy.fft.idctn)}}, "not supported", "unsupported"),
        ({"transforms": {(2,): (partial(fftw.dctn, type=3), fftw.idctn)}}, "its inverse", "unsupported"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_problem_that_one_rank_gets_wrong_is_refused_by_all(options, words, code):
    with refused(LAST, words, code=code):
        PFFT(comm, **{"shape": SHAPE} | (options if is_last else {}))


@pytest.mark.parametrize("shape", [SHAPE, (4, *SHAPE)])
def test_a_call_that_one_rank_gets_wrong_is_refused_by_all(shape):
    fft = PFFT(comm, shape)
    u, wrong = newDistArray(fft, False, val=1), np.zeros((3, 3))
    with refused(LAST, "the input has the shape (3, 3)"):
        fft.forward(wrong if is_last else u)
    with refused(LAST, "the output has the shape (3, 3)"):
        fft.backward(None, wrong if is_last else u)
    with refused(LAST, "the axis is 9"):
        u.redistribute(9 if is_last else 0)
    with refused(LAST, "out of bounds"):
        u.get((99 if is_last else 0,))
    with refused(LAST, "does not fit"):
        DistArray(SHAPE, [5 if is_last else 0, 0, 1])
    np.testing.assert_allclose(fft.backward(fft.forward(u)), 1)
    fft.destroy()
    with refused("destroyed", code="invalid_state"):
        fft.forward(u)


@on_several_ranks
def test_ranks_that_disagree_are_refused():
    with refused("All must make one call", code="mismatch"):
        PFFT(comm, SHAPE, axes=(1, 2) if is_last else (0, 2))
    fft = PFFT(comm, SHAPE)
    with refused("forward", "backward", code="mismatch"):
        fft.backward() if is_last else fft.forward()
    with refused("redistribute(0)", "redistribute(2)", code="mismatch"):
        newDistArray(fft, False).redistribute(0 if is_last else 2)


@on_several_ranks
def test_divisions_that_cannot_work_are_refused():
    with refused("leaves the axes (2,) divided"):
        PFFT(comm, SHAPE, grid=(1, 1, -1))
    with refused("leaves the axes (0, 1) divided"):
        PFFT(comm, SHAPE, axes=((0, 1), 2), grid=(-1,))
    with refused("cannot be the aligned one"):
        DistArray(SHAPE, [0, 1, 1], alignment=0)
    with refused("global shapes"):
        DistArray(SHAPE).redistribute(out=DistArray((8, 8, 8)))


def test_what_is_missing_says_so():
    u = DistArray(SHAPE)
    for call in partial(u.write, "u.h5"), partial(u.read, "u.h5"), partial(HDF5File, "u.h5"):
        with refused("pydtfft.hdf5", code="unsupported"):
            call()
    with refused("scipy.fft", code="unsupported"):
        fftw.dctn(u)
    with pytest.warns(match=r"the key \(1, 2\) of transforms is ignored"):
        PFFT(comm, SHAPE, transforms={(1, 2): COSINES})
