import numpy as np
import pytest
import scipy.fft
import scipy.signal

from support import assert_part, comm, on_host, random, refused


@pytest.mark.parametrize("shape", [(10, 9, 12), (2, 1, 7), (9, 14)])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_transforms_equal_numpys(arrays, shape, dtype):
    whole = random(shape, dtype)
    spectrum = np.fft.fftn(whole) if "complex" in dtype else np.fft.rfftn(whole)
    tolerance = 100 * np.finfo(dtype).eps
    with arrays.plan(shape, dtype) as plan:
        u = plan.physical.empty(arrays.xp)
        u[...] = arrays.of(whole[plan.physical.slices])
        u_hat = plan.forward(u)
        assert type(u_hat) is type(u)
        assert plan.spectral.global_shape == spectrum.shape
        assert_part(u_hat, plan.spectral, spectrum, tolerance)
        u[...] = 0
        assert plan.backward(u_hat, out=u) is u
        assert_part(u, plan.physical, whole, tolerance)


@pytest.mark.parametrize("transforms", [("dct2", "dst1", "dct4"), "DCT2, dst1,dct4"])
def test_transforms_are_in_numpys_order(arrays, transforms):
    whole = random((6, 7, 8))
    with arrays.plan(whole.shape, transforms=transforms) as plan:
        assert (plan.kind, plan.option("transforms")) == ("r2r", ("dct2", "dst1", "dct4"))
        spectrum = scipy.fft.dct(scipy.fft.dst(scipy.fft.dct(whole, 2, axis=0), 1, axis=1), 4, axis=2)
        assert_part(plan.forward(arrays.part(plan.physical, whole)), plan.spectral, spectrum)


def test_support_and_modes_are_in_numpys_order(arrays):
    whole = random((3, 5, 4))
    with arrays.plan((8, 10, 12), support=(3, 5, 4), modes="5x7x9", normalize="ortho") as plan:
        spectrum = np.fft.rfftn(whole, (8, 10, 12), (0, 1, 2), norm="ortho")
        kept = spectrum[np.ix_([0, 1, 2, -2, -1], [0, 1, 2, 3, -3, -2, -1], range(5))]
        assert_part(plan.forward(arrays.part(plan.physical, whole)), plan.spectral, kept)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("coarse_shape", [(6, 4, 8), (9, 10, 10), (5, 6, 2)])
def test_a_split_nyquist_slot_resamples_as_scipy_does(arrays, coarse_shape, dtype):
    def resampled(field, shape):
        if np.iscomplexobj(field):  # SciPy 1.10 loses a wavenumber of complex data that it takes down to 2 points.
            return resampled(field.real, shape) + 1j * resampled(field.imag, shape)
        for axis, points in enumerate(shape):
            field = scipy.signal.resample(field, points, axis=axis)
        return field

    transform = np.fft.rfftn if dtype == "float64" else np.fft.fftn
    coarse, fine = random(coarse_shape, dtype), random((9, 10, 11), dtype, seed=2)
    with arrays.plan(fine.shape, dtype, modes=coarse_shape, nyquist="split", normalize="forward") as plan:
        refined = plan.backward(arrays.part(plan.spectral, transform(coarse, norm="forward")))
        assert_part(refined, plan.physical, resampled(coarse, fine.shape))
        spectrum = plan.forward(arrays.part(plan.physical, fine))
        assert_part(spectrum, plan.spectral, transform(resampled(fine, coarse_shape), norm="forward"))


def test_a_batch_is_a_leading_axis_or_a_list(arrays):
    whole = random((3, 6, 5, 8))
    spectrum = np.fft.rfftn(whole, axes=(1, 2, 3))
    with arrays.plan(whole.shape[1:], batch=3) as plan:
        u = arrays.part(plan.physical, whole)
        assert_part(plan.forward(u), plan.spectral, spectrum)
        plan.prepare("forward", fields=2)
        last, first = plan.forward([u[2], u[0]])
        assert_part(arrays.xp.stack([first, plan.forward((u[1],))[0], last]), plan.spectral, spectrum)
        with refused("4 fields", "batch=3"):
            plan.forward([u[0]] * 4)
        with refused("list of 2"):
            plan.forward([u[0], u[1]], out=[first])


@pytest.mark.parametrize("multiplier", ["real", "spectral"])
def test_convolution(arrays, multiplier):
    whole = random((2, 6, 5, 8))
    factors = random((6, 5, 5), "float64" if multiplier == "real" else "complex128", seed=2)
    with arrays.plan(whole.shape[1:], batch=2, multiplier=multiplier) as plan:
        result = plan.convolve(arrays.part(plan.multiplier, factors), arrays.part(plan.physical, whole))
        expected = np.fft.irfftn(factors * np.fft.rfftn(whole, axes=(1, 2, 3)), axes=(1, 2, 3))
        assert_part(result, plan.physical, expected)


def test_transposes(arrays):
    whole = random((6, 5, 8))
    with arrays.plan(whole.shape) as plan:
        along_z = plan.transpose(plan.physical, "physical_z_pencil", arrays.part(plan.physical, whole))
        assert along_z.shape[0] == 6
        assert_part(along_z, plan.physical_z_pencil, whole, 0)
        spectrum = random((6, 5, 5), "complex128")
        along_y = plan.transpose("z_pencil", "y_pencil", arrays.part(plan.z_pencil, spectrum))
        assert_part(along_y, plan.y_pencil, spectrum, 0)


def test_halos(arrays):
    whole = random((8, 6, 5))
    widths = ((1, 1), (0, 2), (3, 0))
    with arrays.plan(whole.shape, ghost=(1, (0, 2), (3, 0))) as plan:
        space = plan.physical
        assert plan.option("ghost") == widths
        grown = tuple(slice(s.start, s.stop + sum(width)) for s, width in zip(space.slices, widths, strict=True))
        expected = np.pad(whole, widths, "wrap")[grown]
        u = space.zeros(arrays.xp, ghosts=True)
        u[space.interior] = arrays.of(whole[space.slices])
        plan.halo(space, u, sides="x")
        np.testing.assert_array_equal(on_host(u)[1:-1, :-2], expected[1:-1, :-2])
        assert not on_host(u)[0].any()
        plan.halo("physical", u)
        np.testing.assert_array_equal(on_host(u), expected)
        for given in (u, u[space.interior]):
            assert_part(plan.forward(given), plan.spectral, np.fft.rfftn(whole))

        ones = arrays.of(np.ones(expected.shape[::-1]).T)
        plan.halo(space, ones, "add")
        assert comm.allreduce(on_host(ones)[space.interior].sum()) == comm.allreduce(expected.size)
        with refused("ghost cells", *comm.bcast((space.shape, expected.shape))):  # All get the error of rank 0.
            plan.halo(space, u[space.interior])


@pytest.mark.parametrize("options", [{}, {"in_place": True, "ghost": (0, 1, 0)}])
def test_the_callers_own_boxes(arrays, options):
    whole = random((6, 5, 8))
    owners = max(comm.size - 1, 1)
    rows = slice(5 * comm.rank // owners, 5 * (comm.rank + 1) // owners)
    box = np.s_[:, rows, :] if comm.rank < owners else None
    with arrays.plan(whole.shape, boxes={"physical": box, "spectral": box}, **options) as plan:
        assert plan.physical.slices == (slice(0, 6), rows, slice(0, 8)) if box else 0 in plan.physical.shape
        u_hat = plan.forward(arrays.part(plan.physical, whole))
        assert on_host(u_hat).flags.c_contiguous
        assert_part(u_hat, plan.spectral, np.fft.rfftn(whole))
        with arrays.plan(whole.shape, "complex64", like=plan) as other:
            assert other.physical.shape == plan.physical.shape or not box


@pytest.mark.parametrize("shape", [(6, 5, 8), (1, 6, 7)])
def test_in_place(arrays, shape):
    whole = random((2, *shape))
    with arrays.plan(shape, in_place=True, batch=2) as plan:
        u = arrays.part(plan.physical, whole)
        u_hat = plan.spectral.view(u)
        plan.forward(u, out=u_hat)
        assert_part(plan.spectral.view(u), plan.spectral, np.fft.rfftn(whole, axes=(1, 2, 3)))
        plan.backward(u_hat, out=u)
        assert_part(u, plan.physical, whole)
        with refused("empty()"):
            plan.spectral.view(arrays.of(np.ones(10000)))


def test_start_test_and_wait(arrays):
    whole = random((6, 5, 8))
    with arrays.plan(whole.shape) as plan:
        plan.start("forward", arrays.of(whole[plan.physical.slices]))
        u_hat = plan.wait()
        assert_part(u_hat, plan.spectral, np.fft.rfftn(whole))

        out = arrays.of(np.zeros(plan.physical.shape[::-1]).T)
        plan.start("backward", u_hat, out=out)
        while not plan.test():
            pass
        assert_part(out, plan.physical, whole)
        assert plan.wait() is out


def test_a_lent_workspace(arrays):
    whole = random((6, 5, 8))
    with arrays.plan(whole.shape, workspace="caller") as plan:
        plan.set_workspace(arrays.of(np.zeros(plan.workspace_bytes, np.uint8)))
        assert_part(plan.forward(arrays.part(plan.physical, whole)), plan.spectral, np.fft.rfftn(whole))
