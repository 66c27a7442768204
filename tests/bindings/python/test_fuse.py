"""A fused function gives what the same function gives without `fuse`."""

import functools
import gc
import math
import re
import sys
import threading
import types
import weakref
from collections import namedtuple
from dataclasses import dataclass

import numpy as np
import pydtfft
import pytest

from support import assert_alike, comm, copies_of, field, is_last, on_host, random, refused

SHAPE = (4, 5, 6)

scale = 1.0
table = None


@pytest.fixture(scope="module")
def plan():
    with pydtfft.Plan(comm, SHAPE) as made:
        yield made


def check(plan, function, *arguments, fused=None, tolerance=1e-12):
    """Compares the results, and what becomes of the arguments."""
    fused = fused or plan.fuse(function)
    own, others = copies_of(arguments), copies_of(arguments)
    assert_alike(fused(*own), function(*others), tolerance)
    assert_alike(own, others, tolerance)
    return fused


def is_traced_once(fused):
    return "traces the function again" not in fused.describe()


def test_forces_and_a_power_spectrum(arrays):
    xp = arrays.xp
    with arrays.plan((6, 5, 8)) as plan:
        kz, ky, kx = plan.spectral.wavenumbers(xp, lengths=(3, 4, 5))
        traces = []

        def forces(density, g):
            traces.append(1)
            k2 = kx**2 + ky**2 + kz**2
            modes = plan.forward(density)
            potential = -g / xp.where(k2 > 0, k2, math.inf) * modes  # CuPy's complex quotient would be a NaN.
            power = plan.spectral.bins(xp.sqrt(k2) + 0.5, abs(modes) ** 2, 7)
            return [plan.backward(-1j * k * potential) for k in (kz, ky, kx)], power

        fused = plan.fuse(forces)
        for seed, g in enumerate((2.5, -1.0, 0.0)):
            check(plan, forces, field(plan.physical, seed, arrays), g, fused=fused)
        assert len(traces) == 3 + 1
        assert len(re.findall(r"real closed_over_\d+\[local [xyz]\]", fused.text)) == 3
        assert fused.text.count("real closed_over") == 3


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_each_library_s_spellings(arrays, dtype):
    xp = arrays.xp
    sqrt = xp.sqrt
    with arrays.plan(SHAPE, dtype, batch=2) as plan:
        kz, ky, kx = plan.spectral.wavenumbers(xp)
        z, _, _ = plan.physical.indices(xp)
        mask = abs(kx) + abs(ky) < 3

        def function(u, v, dt):
            a, b = u.real[0], xp.abs(u[1])
            c = xp.where((a > 0) & ~(b > 1) | (z == 1), xp.sin(a), xp.cos(b)) + sqrt(b) * xp.tanh(a) - xp.log(1 + b)
            c = xp.maximum(c, xp.floor(a)) + xp.minimum(a, b) + xp.square(a).clip(max=1) + (u.real * u.real).sum(0)
            w = plan.forward(xp.stack([c * u[0], xp.zeros_like(u[1]) + 2**a]))
            v += dt * mask * xp.exp(1j * kz) * xp.conj(w)
            v[1] = v[0].conj() + xp.real(w[1]) - 1j * xp.imag(w[0])
            return a > b, plan.backward(v * mask), plan.physical.max(c), plan.spectral.sum(w.imag**2)

        u, v = field(plan.physical, 1, arrays), field(plan.spectral, 2, arrays)
        assert is_traced_once(check(plan, function, u, v, 0.25, tolerance=1e-5 if dtype == "float32" else 1e-12))


def test_arrays_of_the_function_s_own_and_out(arrays):
    xp = arrays.xp
    with arrays.plan(SHAPE) as plan:
        _, ky, kx = plan.spectral.wavenumbers(xp)

        def function(u):
            window = xp.sinc(kx / 7) + ky
            first = window * plan.forward(u)
            window *= 2
            return plan.backward(first - window * window * first), plan.physical.bins(u + 2, 1, 3)

        u = field(plan.physical, 1, arrays)
        fused = check(plan, function, u)
        kx += 1
        expected = function(u)
        assert "sinc" in fused.describe()
        assert fused(u, out=(u, None))[0] is u
        assert_alike(u, expected[0])


def test_a_tensor_that_needs_a_gradient_is_refused():
    torch = pytest.importorskip("torch")
    with pydtfft.Plan(comm, SHAPE) as plan:
        u, weight = plan.physical.zeros(torch), plan.physical.zeros(torch)
        fused = plan.fuse(lambda u: weight * u)
        fused(u)
        with refused("requires a gradient"):
            fused(u.clone().requires_grad_(is_last))
        weight.requires_grad_(is_last)
        with refused("requires a gradient"):
            fused(u)
        with torch.no_grad():
            assert not fused(u).any()


def filtered(u_hat):
    return scale * table * u_hat


def test_globals_are_read_at_each_call(plan, monkeypatch):
    this = sys.modules[__name__]
    monkeypatch.setattr(this, "table", plan.spectral.wavenumbers()[0])

    def function(u):
        return plan.backward(filtered(plan.forward(u)) * (table + 1) ** 2)

    u = field(plan.physical)
    fused = check(plan, function, u)
    table[...] *= 3
    check(plan, function, u, fused=fused)
    texts = set()
    for value in (2.0, 3.0, comm.rank + 0.5, math.nan if is_last else 1.0):
        monkeypatch.setattr(this, "scale", value)
        monkeypatch.setattr(this, "table", table + 1)
        check(plan, function, u, fused=fused)
        texts.add(fused.text)
    assert len(texts) == 1 and type(table) is np.ndarray and is_traced_once(fused)


def test_a_number_that_changes_on_one_rank(plan):
    amplitude = 0.0

    def function(u):
        return plan.forward(u + amplitude)

    fused = check(plan, function, field(plan.physical))
    amplitude = 2.0 if is_last else amplitude
    check(plan, function, field(plan.physical), fused=fused)


def test_all_that_a_function_can_reach(plan):
    kz, ky, kx = plan.spectral.wavenumbers()
    settings = types.ModuleType("settings")
    settings.nu, settings.profile = 0.5, kz + 0.0

    @dataclass(frozen=True, slots=True)
    class Slots:
        k: np.ndarray

    class Base:
        shared = ky + 1

        def damping(self):
            return self.shared * settings.nu * settings.profile

    class Solver(Base):
        def __init__(self):
            self.rng = np.random.default_rng(1)
            self.k = namedtuple("K", "x y")(kx + 2, ky + 2)
            self.lists = {"k": [kz + 3, (kx + 4,)]}
            self.slots = Slots(kx + 5)
            self.line = np.arange(float(plan.spectral.shape[0]))
            self.weights = np.array([0.25, 0.75])
            self.curl = functools.partial(lambda k, u, *, by: k * u * by, kx + 6, by=ky + 7)
            self.calls = 0

        @property
        def k2(self):
            return self.k.x**2 + self.k[1] ** 2

        def damping(self, extra=kz + 8):
            return super().damping() + extra

        def rate(self, u):
            self.calls += 1
            tables = self.lists["k"][0] * self.lists["k"][1][0] + self.slots.k + self.line[:, None, None]
            return (self.k2 + self.damping() + tables) * self.curl(u) * self.weights[1]

    solver, u = Solver(), field(plan.spectral)
    fused = check(plan, solver.rate, u)
    arrays = [settings.profile, Base.shared, *solver.k, solver.lists["k"][0], solver.lists["k"][1][0], solver.slots.k]
    arrays += [solver.line, solver.weights, *solver.curl.args, solver.curl.keywords["by"], *Solver.damping.__defaults__]
    for array in arrays:
        assert type(array) is np.ndarray
        array *= 1.5
        check(plan, solver.rate, u, fused=fused)
    assert solver.calls == len(arrays) + 2 and is_traced_once(fused)
    for change in (
        lambda: setattr(settings, "nu", 0.1),
        lambda: setattr(solver, "shared", 3.0),
        lambda: solver.lists["k"].__setitem__(0, kz - 1),
        lambda: setattr(Solver, "k2", 4.0),
    ):
        change()
        check(plan, solver.rate, u, fused=fused)


def test_state_that_the_function_changes_itself(plan):
    kx = plan.spectral.wavenumbers()[2]

    class Driven:
        def __init__(self):
            self.rng, self.time, self.steps = np.random.default_rng(1), 0.0, 0
            self.u, self.work = field(plan.spectral), plan.physical.zeros()

        @functools.cached_property
        def k2(self):
            return kx**2

        def noisy(self):
            return self.u * self.rng.random()

        def advance(self):
            self.time += 0.1
            self.steps += 1
            return self.u * math.sin(self.time) * self.steps

        def cached(self):
            return self.u * self.k2

        def in_place(self):
            plan.backward(self.u, out=self.work)
            self.u += kx * plan.forward(self.work**2)

    for name in ("noisy", "advance", "cached", "in_place"):
        one, other = Driven(), Driven()
        fused = plan.fuse(getattr(one, name))
        for _ in range(3):
            assert_alike(
                [fused(), one.u, one.work, one.time], [getattr(other, name)(), other.u, other.work, other.time]
            )
        assert type(one.k2) is np.ndarray


def test_a_decorated_method_and_a_fused_function_within_another(plan):
    class Solver:
        def __init__(self, factor):
            self.factor = factor

        @plan.fuse
        def rate(self, u):
            return self.factor * plan.forward(u)

    u, solvers = field(plan.physical), [Solver(2.0), Solver(plan.spectral.wavenumbers()[1])]
    for solver in solvers:
        assert_alike(solver.rate(u), solver.factor * plan.forward(u))
    assert is_traced_once(check(plan, lambda u: plan.backward(solvers[0].rate(u) + solvers[1].rate(u)), u))


def test_the_origin_set_by_the_rank_that_has_it(plan):
    kz, ky, kx = plan.spectral.wavenumbers()
    has_origin = all(part.start == 0 < part.stop for part in plan.spectral.slices)

    def by_index(u):
        k2 = kx**2 + ky**2 + kz**2
        if has_origin:
            k2[0, 0, 0] = 1
        return u / k2

    def by_mask(u):
        k2 = sum(k**2 for k in plan.spectral.wavenumbers())
        k2[k2 == 0] = 1
        return u / k2 + np.divide(1, kx + ky * kz, out=np.zeros_like(k2), where=kx + ky * kz > 0)

    check(plan, by_index, field(plan.spectral), fused=check(plan, by_index, field(plan.spectral, 2)))
    assert is_traced_once(check(plan, by_mask, field(plan.spectral)))


def test_another_thread_never_meets_a_symbol(plan):
    k = plan.spectral.wavenumbers()[0]
    seen, may_look = [], threading.Event()
    thread = threading.Thread(target=lambda: may_look.wait() and seen.append(type(k)))
    thread.start()

    def function(u):
        let_it_look()
        return k * u

    def let_it_look():
        may_look.set()
        thread.join()

    check(plan, function, field(plan.spectral))
    assert seen == [np.ndarray]


def test_changes_in_place_and_results_that_are_arguments(plan):
    def function(u, fields, dt):
        dt *= 2
        first, real = u[0], fields[1].real
        u += dt * u[::-1]
        u[[0, 2]] *= 3
        fields[0][...], fields[1][:] = fields[1] * 1, fields[0] * 1j
        fields[0].imag = 0
        real *= 2
        twice = first * real
        return u, {"twice": (twice, twice), "copy": first.copy(), "none": None}, dt, u[:, None] * u[None, 1:]

    u = np.stack([field(plan.spectral, seed) for seed in range(3)])
    fields = [field(plan.spectral, 3), np.asfortranarray(field(plan.spectral, 4))]
    result = check(plan, function, u, fields, 0.5)(u, fields, 1)
    assert result[0] is u and result[1]["twice"][0] is result[1]["twice"][1]
    assert plan.fuse(lambda u: u)(u) is u


def test_one_array_as_two_arguments(plan):
    def function(a, b):
        a += 1
        return a * b

    fused = plan.fuse(function)
    u, v = field(plan.physical), field(plan.physical)
    assert_alike([fused(u, u), u], [function(v, v), v])
    check(plan, function, u, v, fused=fused)


def test_out(plan):
    def function(u, v):
        return [v, u + v], np.stack([u * v, u - v]), plan.physical.sum(u), plan.physical.bins(abs(u), v, 3)

    fused, u, v = plan.fuse(function), field(plan.physical), field(plan.physical, 2)
    expected = copies_of(function(u, v))
    stacked, other_order, bins = np.empty((2, *u.shape)), np.empty(u.shape, order="F"), np.empty(3)
    result = fused(u, v, out=(stacked, [other_order, None], None, bins))
    assert result[0] is stacked and result[1][0] is other_order and result[3] is bins
    assert_alike([list(stacked), np.stack(result[1]), *result[2:]], list(expected))
    fused(u, v, out=([u, v[...]], None, None, None))
    assert_alike([u, v], expected[0])

    def with_own_out(u, out):
        out[...] = 2 * u

    plan.fuse(with_own_out)(u, out=v)
    assert_alike(v, 2 * u)


def test_results_that_are_used_after_a_reduction(plan):
    kz, ky, kx = plan.spectral.wavenumbers()
    shells = np.arange(1.0, 5)

    def function(u):
        u = u - plan.physical.sum(u) / plan.physical.sum(1)
        modes = plan.forward(u / plan.physical.max([abs(u), -2 * u]))
        index = np.sqrt(kx**2 + ky**2 + kz**2).astype(int)
        power = plan.spectral.bins(index, abs(np.stack([modes, modes * kx])) ** 2, 4)
        power[1:] /= np.maximum(plan.spectral.bins(index, 1, 4), 1)[1:]
        least = plan.physical.min(u)
        return modes * least, shells * power / least, power.sum(), least > 0, 1j * least, np.stack([least, least**2])

    assert is_traced_once(check(plan, function, field(plan.physical)))


def test_types_follow_numpy():
    with pydtfft.Plan(comm, SHAPE, "float32") as plan:
        z, y, x = plan.physical.indices()
        wide, phase = np.linspace(0, 1, SHAPE[2])[plan.physical.slices[2]], np.exp(1j * y).astype("complex64")

        def function(u, a, mask):
            counts = (u > 0) * 1 + (x + y + z)
            masks = (u > 0) + (u < 1), (u > 0) ^ mask, np.logical_or(u, 0), mask * u
            return u * wide, u * a, u * np.sqrt(a), counts, counts / 2, masks, (u * phase).imag, (3 * u).astype(int)

        u = field(plan.physical)
        check(plan, function, u, 2.0, u > 0.5, tolerance=1e-6)


@pytest.mark.parametrize(
    ("shape", "dtype", "options"),
    [
        ((comm.size + 1, comm.size + 1, 4), "complex128", {}),
        ((1, 2, 2), "float64", {}),
        ((6, 4), "complex128", {"normalize": "ortho", "check": False}),
        ((6, 8, 6), "float64", {"modes": (4, 6, 4), "ghost": 1}),
        ((6, 7, 9), "float64", {"modes": "2/3", "in_place": True, "batch": 2}),
        ((4, 5, 6), "float64", {"transforms": ("dct2", "dst1", "dct1"), "multiplier": "real"}),
        (SHAPE, "float64", {"boxes": {"physical": np.s_[:, :, :] if is_last else None}}),
    ],
)
def test_tables_of_any_form_on_any_plan(shape, dtype, options):
    with pydtfft.Plan(comm, shape, dtype, **options) as plan:
        k, indices = plan.spectral.wavenumbers(), plan.physical.indices()
        plane, own = indices[0] + 2.0 * indices[1], np.full([1] * len(shape), comm.rank + 1.0)
        in_c_order = np.ascontiguousarray(sum(each**2 for each in k))
        grid = np.stack(np.broadcast_arrays(*k))
        repeated = np.broadcast_to(k[0], in_c_order.shape)
        multiplier = plan.multiplier.full(1 / (1 + in_c_order))

        def function(u, v, k_last):
            modes = plan.forward(u * plane * own) * (in_c_order + repeated + grid[-1] + k[0] * k_last)
            power = plan.spectral.sum(plan.spectral.weights() * abs(modes) ** 2)
            return modes, v * k[0], plan.convolve(multiplier, u), power, plan.physical.bins(indices[0], u.real, 3)

        fused = check(plan, function, field(plan.physical), field(plan.spectral), k[-1])
        assert is_traced_once(fused)


def test_two_thirds_of_the_modes():
    with pydtfft.Plan(comm, (6, 7, 12), modes="2/3") as plan:
        assert plan.option("modes") == (3, 5, 7) and plan.spectral.global_shape == (3, 5, 4)


def test_closed_over_arrays_are_not_copied(plan, monkeypatch):
    kz, ky, kx = plan.spectral.wavenumbers()
    arrays = [kx + ky + kz, np.asfortranarray(kx * ky * kz), field(plan.spectral), kx + kz]
    fused, u = plan.fuse(lambda u: sum(array * u for array in arrays) * kx), field(plan.spectral)
    monkeypatch.delattr(pydtfft._formula.FormulaCall, "stand_in")
    assert_alike(fused(u), sum(array * u for array in arrays) * kx)


def test_other_forms_of_the_arguments(plan):
    def function(u, factor, negates=False):
        return -u * factor if negates else u * factor

    fused = plan.fuse(function)
    for _ in range(2):
        for u in (field(plan.physical), field(plan.spectral), np.stack([field(plan.physical)] * 2)):
            for factor in (2, np.float32(0.5), np.array(3.0), u):
                check(plan, function, u, factor, fused=fused)
    check(plan, function, field(plan.spectral), 1 + 2j, True, fused=fused)


def test_start_profile_and_reports(plan):
    def function(u):
        return plan.forward(u * u), plan.physical.sum(u)

    fused, u = plan.fuse(function), field(plan.physical)
    expected = function(u)
    with refused("prepare", code="invalid_state"):
        fused.describe()
    fused.start(u)
    assert_alike(plan.wait(), expected)
    fused.prepare(u, out=[expected[0].copy(), None])
    fused.start(u, out=[plan.spectral.zeros(), None])
    while not plan.test():
        pass
    assert_alike(plan.wait(), expected)
    assert {step.name for step in fused.report().steps} <= {step.name for step in fused.profile(u)}
    assert fused.report().steps[0].name in fused.describe()
    assert fused.__name__ == "function"


def test_nothing_is_held_after_a_call():
    gc.disable()
    try:
        plan = pydtfft.Plan(comm, SHAPE)
        fused, u = plan.fuse(lambda u: 2 * u), field(plan.physical)
        references = [weakref.ref(each) for each in (u, fused(u), plan._handle)]
        del u
        assert references[0]() is None and references[1]() is None
        del plan, fused
        assert references[2]() is None
    finally:
        gc.enable()


def random_function(plan, seed):
    """Its operations are continuous, or choose by the arguments, so that round-off stays small."""
    k, indices = plan.spectral.wavenumbers(), plan.physical.indices()
    choices = np.random.default_rng(seed).integers(1000, size=(25, 4)).tolist()

    def function(u, v, number):
        values = [[u, u * np.cos(indices[0] * 1.0)], [v, v * k[-1]]]
        masks = [(u.real > 0) | (indices[-1] == 1), (v.imag < 0) & (k[0] >= 0)]
        for operation, side, one, other in choices:
            side %= 2
            space, known = (plan.physical, plan.spectral)[side], values[side]
            a, b = known[-1 - one % 2], known[other % len(known)]
            if operation % 13 >= 10:
                result = (plan.forward, plan.backward)[side](a + 0 * known[0])
                values[1 - side].append(result / (1 + abs(result)))
                continue
            operations = (
                lambda a, b, mask, space: a + b,
                lambda a, b, mask, space: number * a - b.conj(),
                lambda a, b, mask, space: a * b / (1 + abs(b) ** 2),
                lambda a, b, mask, space: np.where(mask, a, -b),
                lambda a, b, mask, space: np.maximum(a.real, b.imag) + np.sin(b.real),
                lambda a, b, mask, space: np.exp(a / (1 + abs(a))) * ~mask,
                lambda a, b, mask, space: np.sqrt(1 + abs(a)) ** number - np.tanh(b.real),
                lambda a, b, mask, space: a / (1 + space.max(abs(b))),
                lambda a, b, mask, space: a - space.sum(b.real) / 100,
                lambda a, b, mask, space: np.log(2 + np.cos(a.real)) * b,
            )
            known.append(operations[operation % 13](a, b, masks[side], space))
        u *= np.cos(values[0][-1].real)
        return values[0][-2:], values[1][-1], plan.spectral.bins(abs(k[0]) + 0.25, abs(values[1][-1]), 3)

    return function


@pytest.mark.parametrize("seed", range(12))
def test_random_functions(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 8, size=rng.integers(2, 4)).tolist()
    options = {"modes": ["all", "2/3"][rng.integers(2)], "batch": int(rng.integers(1, 3)), "normalize": "ortho"}
    with pydtfft.Plan(comm, shape, ["float64", "complex128"][rng.integers(2)], **options) as plan:
        function = random_function(plan, seed)
        assert is_traced_once(
            check(plan, function, field(plan.physical, seed), field(plan.spectral, seed + 1), 0.75, tolerance=1e-10)
        )


def test_plain_reductions(arrays):
    whole = random((2, 3, 5, 6))
    with arrays.plan(whole.shape[1:], batch=2, normalize="ortho") as plan:
        u = arrays.part(plan.physical, whole)
        assert plan.physical.sum(u) == pytest.approx(whole.sum(), abs=1e-12)
        assert (plan.physical.max(u), plan.physical.min([u[0], u[1]])) == (whole.max(), whole.min())
        assert plan.physical.sum(1) == whole[0].size

        power = abs(plan.forward(u)) ** 2
        assert plan.spectral.sum(power) == pytest.approx((whole**2).sum(), rel=1e-13)
        kx = abs(np.fft.fftfreq(6, 1 / 6))
        full = (abs(np.fft.fftn(whole, axes=(1, 2, 3), norm="ortho")) ** 2).sum((0, 1, 2))
        bins = plan.spectral.bins(plan.spectral.wavenumbers(arrays.xp)[2] - 0.5, power, 2)
        np.testing.assert_allclose(bins, [full[kx == 1].sum(), full[kx == 2].sum()], rtol=1e-13)

        whole[1, -1, -1, -1] = np.nan
        u = arrays.part(plan.physical, whole)
        assert all(math.isnan(reduce(u)) for reduce in (plan.physical.sum, plan.physical.max, plan.physical.min))
        assert plan.physical.bins(u, 1, 1) == [((whole >= 0) & (whole < 1)).sum()]


def test_a_formula_as_text(arrays):
    text = """
        physical u; spectral v; physical real profile[z]; number a, total, counts[2]; physical unused
        v = forward(a * profile * u);  u = u + 1;  total = sum(u);  counts = bins(x, 1)
    """
    whole, profile = random(SHAPE), np.arange(4.0)
    with arrays.plan(SHAPE) as plan:
        formula, u = plan.formula(text), arrays.part(plan.physical, whole)
        result = formula(u, None, arrays.of(profile), a=2)
        assert list(result) == ["u", "v", "total", "counts"] and result["u"] is u
        expected = np.fft.rfftn(2 * profile[:, None, None] * whole)[plan.spectral.slices]
        assert_alike([on_host(u), on_host(result["v"])], [whole[plan.physical.slices] + 1, expected])
        assert_alike([result["total"], result["counts"]], [float((whole + 1).sum()), np.array([20.0, 20.0])])

        in_c_order, counts = arrays.of(np.zeros_like(expected, order="C")), np.zeros(2)
        formula.start(arrays.part(plan.physical, whole), in_c_order, arrays.of(profile), 2.0, counts=counts)
        assert plan.wait()["counts"] is counts and counts[0] == 20
        assert_alike(on_host(in_c_order), expected)
        assert formula.profile(u, profile=arrays.of(profile), a=1)
        assert formula.report().steps[0].name in formula.describe()
