import numpy as np
import pydtfft
import pytest

from support import assert_part, comm, on_host, random, refused


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_wavenumbers_are_numpys(arrays, dtype):
    shape, lengths = (6, 5, 8), (1.0, 2.0, 3.0)
    with arrays.plan(shape, dtype) as plan:
        for space in (plan.spectral, plan.y_pencil):
            for axis, k in enumerate(space.wavenumbers(arrays.xp, lengths=lengths)):
                frequencies = np.fft.rfftfreq if axis == 2 and plan.kind == "r2c" else np.fft.fftfreq
                expected = 2 * np.pi * frequencies(shape[axis], lengths[axis] / shape[axis])[space.slices[axis]]
                assert on_host(k).dtype == np.finfo(dtype).dtype
                assert k.shape[axis] == space.shape[axis] and k.ndim == 3
                np.testing.assert_allclose(on_host(k).ravel(), expected, rtol=1e-6)
        with refused("no wavenumbers"):
            plan.physical.wavenumbers()


@pytest.mark.parametrize(
    ("transform", "wave", "k", "first", "intervals"),
    [
        ("dct1", np.cos, 2, 0, 11),
        ("dct2", np.cos, 2, 0.5, 12),
        ("dct3", np.cos, 2.5, 0, 12),
        ("dct4", np.cos, 2.5, 0.5, 12),
        ("dst1", np.sin, 2, 1, 13),
        ("dst2", np.sin, 2, 0.5, 12),
        ("dst3", np.sin, 2.5, 1, 12),
        ("dst4", np.sin, 2.5, 0.5, 12),
        ("r2hc", np.sin, 2, 0, 6),
    ],
)
def test_wavenumbers_differentiate_every_kind(transform, wave, k, first, intervals):
    with pydtfft.Plan(comm, (12, 5), transforms=(transform, "none"), modes=(9, 5)) as plan:
        whole = wave(k * np.pi * (np.arange(12) + first) / intervals)[:, None].repeat(5, axis=1)
        ky, kx = plan.spectral.wavenumbers()
        result = plan.convolve(plan.multiplier.full(ky**2 + kx**2), whole[plan.physical.slices])
        assert_part(result, plan.physical, k**2 * whole)


@pytest.mark.parametrize(
    "transforms", ["dft", ("dct1", "dst2", "dft"), ("dct2", "dct3", "r2hc"), ("dst3", "dst1", "dct4")]
)
@pytest.mark.parametrize("shape", [(6, 5, 8), (5, 6, 7)])
def test_weights_keep_the_sum_of_squares(transforms, shape):
    with pydtfft.Plan(comm, shape, transforms=transforms, normalize="ortho") as plan:
        u = random(shape)[plan.physical.slices]
        physical = comm.allreduce((plan.physical.weights() * u**2).sum())
        spectral = comm.allreduce((plan.spectral.weights() * abs(plan.forward(u)) ** 2).sum())
        assert spectral == pytest.approx(physical, rel=1e-12)


def test_full_takes_numbers_and_arrays_of_any_library(arrays):
    with arrays.plan((6, 5, 8), "float32") as plan:
        for values in (1.5, np.arange(8)):
            u = plan.physical.full(values, arrays.xp)
            assert type(u) is type(arrays.of([0]))
            assert_part(u, plan.physical, np.broadcast_to(values, (6, 5, 8)), 0)
        with refused("complex128", "float32"):
            plan.physical.full(1j, arrays.xp)


@pytest.mark.parametrize("shape", [(6, 5, 8), (1, 1, 4)])
def test_scatter_and_gather(arrays, shape):
    whole, root = random((2, *shape)), comm.size - 1
    with arrays.plan(shape, batch=2, ghost=1) as plan:
        given = arrays.of(whole)
        u = plan.physical.scatter(given if comm.rank == root else None, root)
        assert type(u) is type(given)
        assert_part(u, plan.physical, whole, 0)
        assert type(plan.physical.scatter(whole, xp=arrays.xp)) is type(given)

        spectrum = plan.spectral.gather(plan.forward(u), root)
        if comm.rank == root:
            assert type(spectrum) is type(given)
            np.testing.assert_allclose(on_host(spectrum), np.fft.rfftn(whole, axes=(1, 2, 3)), atol=1e-12)
        else:
            assert spectrum is None


def test_a_mistake_in_scatter_or_gather_is_an_error_on_all_ranks():
    with pydtfft.Plan(comm, (6, 5, 8)) as plan:
        u = plan.physical.zeros()
        with refused((5, 6, 8), (6, 5, 8)):
            plan.physical.scatter(np.zeros((5, 6, 8)) if comm.rank == 0 else None)
        with refused("float32"):
            plan.physical.gather(u.astype("float32") if comm.rank == 0 else u)
        with refused("root"):
            plan.physical.gather(u, comm.size)
