"""C order, slices of a batch, and plans that refuse to copy."""

import tracemalloc

import numpy as np
import pydtfft
import pytest

from support import LAST, assert_part, comm, is_last, on_host, random, refused

SHAPE = (8, 6, 10)
AXES = (-3, -2, -1)
PENCILS = ("x_pencil", "y_pencil", "z_pencil", "physical_x_pencil", "physical_y_pencil", "physical_z_pencil")
GRIDS = [f"{p}x{comm.size // p}" for p in range(1, comm.size + 1) if comm.size % p == 0]


def is_in_c_order(array):
    return array.is_contiguous() if hasattr(array, "is_contiguous") else array.flags.c_contiguous


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("options", [{}, {"spectrum": "y_pencil"}, {"batch": 2}])
def test_every_space_is_in_c_order(arrays, grid, options):
    with arrays.plan(SHAPE, grid=grid, copy=False, **options) as plan:
        assert plan.option("order") == "C"
        for name in ("physical", "spectral", "multiplier", *PENCILS):
            assert is_in_c_order(getattr(plan, name).empty(arrays.xp)), name
        whole = random(plan.physical.global_shape)
        spectrum = np.fft.rfftn(whole, axes=AXES)
        u, u_hat = (
            arrays.of(np.ascontiguousarray(values[space.slices]))
            for space, values in ((plan.physical, whole), (plan.spectral, spectrum))
        )
        assert_part(plan.forward(u), plan.spectral, spectrum)
        assert_part(plan.backward(u_hat), plan.physical, whole)
        for name in PENCILS:
            source, part, values = ("physical", u, whole) if "physical" in name else ("spectral", u_hat, spectrum)
            assert_part(plan.transpose(source, name, part), getattr(plan, name), values, 0)


def test_the_own_order_is_there_for_those_who_ask():
    whole = random(SHAPE)
    with pydtfft.Plan(comm, SHAPE, order="own", grid="slab") as own, pydtfft.Plan(comm, SHAPE, like=own) as alike:
        assert own.option("order") == "own"
        for space, fastest in ((own.spectral, 0), (own.y_pencil, 1), (own.z_pencil, 0), (alike.spectral, 2)):
            assert space.empty().strides[fastest] == 16
        assert alike.spectral.slices == own.spectral.slices
        assert_part(own.forward(whole[own.physical.slices]), own.spectral, np.fft.rfftn(whole))
    with refused("'F'", "own"):
        pydtfft.Plan(comm, SHAPE, order="F")


@pytest.mark.parametrize("options", [{}, {"ghost": 1}, {"in_place": True}])
@pytest.mark.parametrize("fields", [np.s_[:2], np.s_[1:4], np.s_[3:4], np.s_[::2], 2])
def test_a_slice_of_a_batch_is_not_copied(arrays, options, fields):
    whole = random((5, *SHAPE))
    with arrays.plan(SHAPE, batch=5, copy=False, **options) as plan:
        physical, spectral = plan.physical, plan.spectral
        u, u_hat = arrays.part(physical, whole), spectral.zeros(arrays.xp)
        expected = np.zeros(spectral.global_shape, complex)
        expected[fields] = np.fft.rfftn(whole[fields], axes=AXES)
        plan.forward(u[fields], out=u_hat[fields])
        assert_part(u_hat, spectral, expected)

        twice = plan.multiplier.full(2, arrays.xp)
        for result, space, values in (
            (plan.backward(plan.forward(u[fields])), physical, whole),
            (plan.convolve(twice, u[fields]), physical, 2 * whole),
            (plan.transpose(physical, "physical_z_pencil", u[fields]), plan.physical_z_pencil, whole),
        ):
            found, expected = on_host(result), values[space.slices][fields]
            assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
            np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)


def test_a_slice_is_transformed_in_place_and_has_its_halo_filled(arrays):
    whole = random((3, *SHAPE))
    with arrays.plan(SHAPE, batch=3, in_place=True, ghost=1, copy=False) as plan:
        u = plan.physical.zeros(arrays.xp, ghosts=True)
        u[plan.physical.interior] = arrays.of(whole[plan.physical.slices])
        plan.halo("physical", u[1:])
        padded = np.pad(whole, [(0, 0)] + [(1, 1)] * 3, "wrap")
        padded = padded[(..., *(slice(part.start, part.stop + 2) for part in plan.physical.slices[1:]))]
        np.testing.assert_array_equal(on_host(u[1:]), padded[1:])
        assert not on_host(u[0, 0]).any()

        u_hat = plan.forward(u[:2], out=plan.spectral.view(u)[:2])
        expected = np.fft.rfftn(whole, axes=AXES)[plan.spectral.slices]
        np.testing.assert_allclose(on_host(u_hat), expected[:2], rtol=0, atol=1e-12)
        np.testing.assert_array_equal(on_host(u[2]), padded[2])


def test_ranks_that_own_nothing_take_slices_too(arrays):
    whole = random((4, 1, 1, 8))
    with arrays.plan((1, 1, 8), batch=4, copy=False) as plan:
        u_hat = plan.forward(arrays.part(plan.physical, whole)[::2])
        np.testing.assert_allclose(on_host(u_hat), np.fft.rfft(whole)[plan.spectral.slices][::2], rtol=0, atol=1e-12)


def test_the_number_of_fields_must_fit_and_agree():
    with pydtfft.Plan(comm, SHAPE, batch=3) as plan:
        u = np.zeros((4, *plan.physical.shape[1:]))
        for fields in (0, 4):
            with refused(LAST, f"{fields} fields", "1 to 3"):
                plan.forward(u[: fields if is_last else 3])
        with refused("output", "(1, ", "(2, "):
            plan.forward(u[:2], out=plan.spectral.empty()[:1])
        for others in (1, 3) if comm.size > 1 else ():
            with refused("2 arrays", code="mismatch"):
                plan.forward(u[: 2 if is_last else others])
        assert len(plan.forward(u[:2])) == 2


def test_a_plan_says_why_it_would_copy(arrays):
    with arrays.plan(SHAPE, copy=False) as plan:
        assert plan.option("copy") is False
        u, u_hat = plan.physical.zeros(arrays.xp), plan.spectral.zeros(arrays.xp)
        strided, strided_hat = (
            arrays.of(np.zeros((*space.shape, 2), space.dtype))[..., 0] if is_last else own
            for space, own in ((plan.physical, u), (plan.spectral, u_hat))
        )
        for role, call in (
            ("input", lambda: plan.forward(strided)),
            ("output", lambda: plan.forward(u, out=strided_hat)),
            ("multiplier", lambda: plan.convolve(strided_hat, u)),
            ("input", lambda: plan.transpose("physical", "physical_y_pencil", [strided])),
            ("field", lambda: plan.halo("physical", strided)),
            ("argument", lambda: plan.fuse(lambda field: plan.forward(field * field))(strided)),
        ):
            with refused(LAST, f"the {role}", "would have to be copied", "strides", ", 2)", "copy=False"):
                call()
        assert not on_host(plan.forward(u)).any()


def test_other_reasons_for_a_copy_are_named():
    with pydtfft.Plan(comm, SHAPE, copy=False, preserve_input=False) as plan:
        u = plan.physical.zeros()
        with refused("makes arrays of its own", "copy=False"):
            plan.fuse(lambda field: field * np.ones(field.shape))(u)
        u.flags.writeable = False
        with refused("read-only"):
            plan.forward(u)
        with refused("not aligned"):
            plan.forward(np.zeros(u.nbytes + 1, np.uint8)[1:].view(float).reshape(u.shape))
    with pydtfft.Plan(comm, SHAPE, copy=False, in_place=True) as plan, refused("padding"):
        plan.backward(plan.spectral.zeros(), out=np.zeros((2, *plan.physical.shape[:2], 12))[0, ..., :10])
    with refused("copy is 'no'"):
        pydtfft.Plan(comm, SHAPE, copy="no")


def test_a_gpu_refuses_to_copy_a_field_that_begins_between_two_numbers(arrays):
    if arrays.device == "cpu":
        pytest.skip("A CPU needs no copy")
    with arrays.plan((comm.size, 3, 5), batch=3, grid="slab", copy=False) as plan, refused("aligned to 16 bytes"):
        plan.forward(plan.physical.zeros(arrays.xp)[1:])


@pytest.mark.parametrize("grid", GRIDS)
def test_a_plain_taylor_green_step_makes_no_hidden_copy(grid):
    n, dt, viscosity = 32, 0.01, 1 / 1600
    plan = pydtfft.Plan(comm, (n, n, n), batch=3, grid=grid, modes="2/3", normalize="forward")
    k = plan.spectral.wavenumbers()[::-1]
    k2 = sum(each**2 for each in k)
    excess = []

    def watched(transform, array):
        """Notes what NumPy has allocated during the call, beyond its result."""
        tracemalloc.start()
        result = transform(array)
        excess.append((tracemalloc.get_traced_memory()[1] - result.nbytes) / array.nbytes)
        tracemalloc.stop()
        return result

    def cross(a, b):
        return np.stack([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)])

    def tendency(u_hat):
        u, curl = watched(plan.backward, u_hat), watched(plan.backward, 1j * cross(k, u_hat))
        f_hat = watched(plan.forward, cross(u, curl))
        pressure = sum(k[i] * f_hat[i] for i in range(3)) / np.maximum(k2, 1)
        return f_hat - np.array([k[i] * pressure for i in range(3)]) - viscosity * k2 * u_hat

    z, y, x = (2 * np.pi * index / n for index in plan.physical.indices())
    u = np.zeros(plan.physical.shape)
    u[0], u[1] = np.sin(x) * np.cos(y) * np.cos(z), -np.cos(x) * np.sin(y) * np.cos(z)
    u_hat = plan.forward(u)
    for _ in range(2):
        u_hat = u_hat + dt * tendency(u_hat + dt / 2 * tendency(u_hat))
    assert max(excess) < 0.5
    assert plan.spectral.sum(abs(u_hat) ** 2) / 2 == pytest.approx(np.exp(-6 * viscosity * 2 * dt) / 8, abs=1e-9)
    watched(plan.backward, np.asfortranarray(u_hat))
    assert excess[-1] >= 1


def test_a_plan_keeps_to_its_gpu(arrays):
    if arrays.device == "cpu":
        assert arrays.plan(SHAPE).gpu is None
        return
    cuda, last, whole = arrays.xp.cuda, pydtfft.gpu_count() - 1, random(SHAPE)
    making_current = cuda.device if arrays.is_torch else cuda.Device
    with making_current(last):
        plan = arrays.plan(SHAPE, copy=False)
        on_last = arrays.of([0]).device
    with making_current(0):
        assert plan.gpu == last
        u = plan.physical.scatter(whole, xp=arrays.xp)
        u_hat = plan.forward(u)
        for array in (u, u_hat, plan.physical.zeros(arrays.xp), *plan.spectral.wavenumbers(arrays.xp)):
            assert array.device == on_last
        assert_part(u_hat, plan.spectral, np.fft.rfftn(whole))
        assert plan.physical.sum(u) == pytest.approx(whole.sum())
        if last > 0:
            with refused("cuda:0", f"cuda:{last}"):
                plan.forward(arrays.of(np.zeros(plan.physical.shape)))
