"""The classes that fluidfft loads, against NumPy. They need no fluidfft; fluidsim_runs.py tests them within it."""

from types import SimpleNamespace

import numpy as np
import pytest
from pydtfft.fluidfft import fft2d, fft3d

from support import LAST, comm, is_last, random, refused


def part(first, shape):
    return tuple(slice(start, start + n) for start, n in zip(first, shape, strict=True))


@pytest.mark.parametrize("shape", [(2, 2), (9, 12), (10, 7), (7, 6, 9), (3, 8, 10)])
def test_transforms_and_sums(shape):
    fft = (fft2d if len(shape) == 2 else fft3d).FFTclass(*shape)
    whole = random(shape)
    spectrum = np.fft.rfftn(whole, norm="forward").swapaxes(0, 1)
    in_x, in_k = (
        part(fft.get_seq_indices_first_X(), fft.get_shapeX_loc()),
        part(fft.get_seq_indices_first_K(), fft.get_shapeK_loc()),
    )
    assert (fft.get_shapeX_seq(), fft.get_shapeK_seq()) == (shape, spectrum.shape)

    u, u_hat = fft.scatter_Xspace(whole if comm.rank == 0 else None), fft.create_arrayK()
    fft.fft_as_arg(u, u_hat)
    assert u_hat.flags.c_contiguous and fft.plan.spectral.empty().swapaxes(0, 1).flags.c_contiguous
    np.testing.assert_allclose(u_hat, spectrum[in_k], atol=1e-14)
    np.testing.assert_allclose(fft.ifft(fft.fft(u)), whole[in_x], atol=1e-14)
    np.testing.assert_array_equal(fft.gather_Xspace(u, root=None), whole)

    energy = np.mean(whole**2) / 2
    assert fft.compute_energy_from_X(u) == pytest.approx(energy, rel=1e-13)
    assert fft.sum_wavenumbers((1 + 2j) * abs(u_hat) ** 2) == pytest.approx((2 + 4j) * energy, rel=1e-13)
    lengths = (shape[1], shape[0], *shape[2:])
    for k, n, own in zip(fft.get_k_adim_loc(), lengths, in_k, strict=True):
        assert k.tolist() == [*range(n // 2 + 1), *range(-((n - 1) // 2), 0)][own]
    assert fft.run_tests() == 1 and len(fft.run_benchs(1)) == 2


@pytest.mark.parametrize("is_sequential", [False, True])
def test_fields_that_do_not_vary_with_z(is_sequential):
    fft, flat, plane = fft3d.FFTclass(5, 6, 8), fft2d.FFTclass(6, 8), random((6, 8))
    operator = SimpleNamespace(
        is_sequential=is_sequential, opfft=flat, ifft=np.fft.irfft2 if is_sequential else flat.ifft
    )
    given = np.fft.rfft2(plane) if is_sequential else flat.fft(flat.scatter_Xspace(plane))
    found = fft.ifft(fft.build_invariant_arrayK_from_2d_indices12X(operator, given))
    np.testing.assert_allclose(fft.gather_Xspace(found, root=None), np.broadcast_to(plane, (5, 6, 8)), atol=1e-14)


def test_a_wrong_array_on_one_rank_is_refused_by_all():
    fft = fft3d.FFTclass(4, 6, 8)
    with refused(LAST, "shape"):
        fft.ifft(np.zeros(3, complex) if is_last else fft.create_arrayK(0))
