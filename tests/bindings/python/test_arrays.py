"""Which arrays pass without a copy, which are copied, and which are refused."""

import numpy as np
import pydtfft
import pytest

from support import address, assert_part, comm, on_host, random, refused

SHAPE = (8, 6, 10)


@pytest.mark.parametrize("options", [{}, {"ghost": 1}, {"in_place": True}, {"batch": 2, "ghost": 2}])
def test_a_spaces_arrays_are_not_copied(arrays, options, monkeypatch):
    with arrays.plan(SHAPE, **options) as plan:
        u, u_hat = plan.physical.zeros(arrays.xp), plan.spectral.zeros(arrays.xp)
        with_ghosts = plan.physical.zeros(arrays.xp, ghosts=True)
        monkeypatch.delattr(pydtfft._form.Form, "allocate")
        u[...] = 1
        before = address(u)
        plan.backward(plan.forward(u, out=u_hat), out=with_ghosts)
        assert address(u) == before
        np.testing.assert_allclose(on_host(with_ghosts[plan.physical.interior]), 1)


def test_other_strides_are_copied(arrays):
    whole = random(SHAPE)
    with arrays.plan(SHAPE) as plan:
        u = arrays.of(np.repeat(whole[plan.physical.slices], 2, axis=2))[..., ::2]
        both = arrays.of(np.zeros((*plan.spectral.shape, 2), complex))
        plan.forward(u, out=both[..., 1])
        assert_part(both[..., 1], plan.spectral, np.fft.rfftn(whole))
        assert not on_host(both[..., 0]).any()
        assert_part(plan.backward(both[..., 1].conj().conj()), plan.physical, whole)


def test_a_lazy_conjugate_counts(arrays):
    whole = random(SHAPE, complex)
    with arrays.plan(SHAPE, complex) as plan:
        assert_part(plan.forward(arrays.part(plan.physical, whole).conj()), plan.spectral, np.fft.fftn(whole.conj()))


def test_padding_is_never_taken_from_a_neighbouring_array(arrays):
    whole = random(SHAPE)
    with arrays.plan(SHAPE, in_place=True) as plan:
        larger = arrays.of(np.full((*plan.physical.shape[:2], 12), 7.0)[None].repeat(2, axis=0))
        plan.backward(plan.forward(arrays.part(plan.physical, whole)), out=larger[0, ..., :10])
        assert_part(larger[0, ..., :10], plan.physical, whole)
        assert (on_host(larger)[0, ..., 10:] == 7).all() and (on_host(larger)[1] == 7).all()


def test_a_read_only_array_is_never_written():
    whole = random(SHAPE)
    with pydtfft.Plan(comm, SHAPE, preserve_input=False) as plan:
        u_hat = plan.spectral.full(np.fft.rfftn(whole)[plan.spectral.slices])
        u_hat.flags.writeable = False
        u = plan.backward(u_hat)
        assert_part(u, plan.physical, whole)
        assert_part(u_hat, plan.spectral, np.fft.rfftn(whole), 0)
        with refused("read-only"):
            plan.forward(u, out=u_hat)


def test_a_wrong_array_is_an_error_that_gives_both(arrays):
    with arrays.plan(SHAPE) as plan:
        shape = plan.physical.shape
        with refused("input", (3, 3), comm.bcast(shape)):
            plan.forward(arrays.of(np.zeros((3, 3))))
        for dtype in ("float32", "int64", "complex128"):
            with refused(dtype, "float64"):
                plan.forward(arrays.of(np.zeros(shape, dtype)))
        with refused("output", "complex64", "complex128"):
            plan.forward(arrays.of(np.zeros(shape)), out=arrays.of(np.zeros(plan.spectral.shape, "complex64")))
        with refused("multiplier", "float64", "complex128"):
            plan.convolve(arrays.of(np.zeros(plan.spectral.shape)), arrays.of(np.zeros(shape)))
        with refused("float", "NumPy"):
            plan.forward(1.0)
        with refused(*(("cpu", "cuda") if arrays.device == "cuda" else (">f8", "float64"))):
            plan.forward(np.zeros(shape, "f8" if arrays.device == "cuda" else ">f8"))
    if arrays.device == "cuda":
        with pydtfft.Plan(comm, SHAPE) as plan, refused("cpu", "cuda"):
            plan.forward(arrays.of(np.zeros(plan.physical.shape)))


def test_masked_cells_are_an_error_wherever_arrays_come_in():
    whole = random(SHAPE)
    with pydtfft.Plan(comm, SHAPE) as plan:
        physical, spectral = plan.physical, plan.spectral
        u, u_hat = physical.full(whole[physical.slices]), spectral.zeros()
        masked, masked_hat = np.ma.masked_array(u, True), np.ma.masked_array(u_hat, True)
        for call in (
            lambda: plan.forward(masked),
            lambda: plan.forward([masked]),
            lambda: plan.forward(masked[..., ::-1]),
            lambda: plan.forward(u, out=masked_hat),
            lambda: plan.convolve(masked_hat, u),
            lambda: plan.halo(physical, masked),
            lambda: physical.full(masked),
            lambda: physical.full(np.ma.masked),
            lambda: physical.gather(masked),
            lambda: physical.scatter(np.ma.masked_greater(whole, 2)),
        ):
            with refused("masked cells", "filled"):
                call()
        nothing_masked = np.ma.masked_array(u, False)
        assert_part(plan.forward(nothing_masked), spectral, np.fft.rfftn(whole))
        assert_part(physical.full(nothing_masked), physical, whole, 0)


def test_a_broadcast_output_is_an_error(arrays):
    with arrays.plan(SHAPE) as plan:
        u_hat, row = plan.spectral.zeros(arrays.xp), arrays.of(np.zeros(SHAPE[-1]))
        with refused("output is", "read-only" if arrays.xp is np else "broadcast"):
            plan.backward(u_hat, out=arrays.xp.broadcast_to(row, plan.physical.shape))


@pytest.mark.parametrize("plan_has_its_own", [False, True])
def test_gpu_work_is_ordered_on_the_current_stream(arrays, plan_has_its_own):
    if arrays.device == "cpu":
        pytest.skip("There are no streams")
    cuda = arrays.xp.cuda
    side, own = (cuda.Stream() if arrays.is_torch else cuda.Stream(non_blocking=True) for _ in range(2))
    n = 192
    with arrays.plan((n, n, n), "float32", stream=own if plan_has_its_own else None) as plan:
        with cuda.stream(side) if arrays.is_torch else side:
            u, u_hat = plan.physical.zeros(arrays.xp), plan.spectral.zeros(arrays.xp)
            slow = arrays.of(np.zeros(2**26, "float32"))
            sums = []
            for _ in range(4):
                for _ in range(20):
                    slow += 1  # The GPU falls behind the host, so that a plan that did not wait would read too soon.
                u += 1
                sums.append(plan.forward(u, out=u_hat).real.sum())
            found = [comm.allreduce(float(total)) / n**3 for total in sums]
        np.testing.assert_allclose(found, [1, 2, 3, 4], rtol=1e-4)
