"""pydtfft.jax. The references are NumPy's transforms, and JAX's own derivatives of them, on whole arrays."""

import gc
import os
import weakref
from contextlib import contextmanager
from functools import partial

import numpy as np
import pydtfft
import pytest
import scipy.fft

import support
from support import LAST, comm, is_last, random, refused

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # The ranks share a GPU.

import jax
import jax.numpy as jnp
import pydtfft.jax as pj
from jax import lax

jax.config.update("jax_enable_x64", True)

SHAPE = (5, 4, 6)
several_ranks = pytest.mark.skipif(comm.size == 1, reason="It needs several ranks")


@pytest.fixture(scope="module", params=["cpu", "cuda"])
def make_plan(request):
    if request.param == "cuda" and (pydtfft.gpu_count() == 0 or jax.default_backend() != "gpu"):
        pytest.skip("JAX has no GPU")
    with jax.default_device(jax.devices(request.param)[0]):
        yield partial(pydtfft.Plan, comm, device=request.param)


@pytest.fixture(scope="module")
def plan(make_plan):
    return make_plan(SHAPE)


@pytest.fixture(scope="module")
def other_plan(make_plan):
    return make_plan(SHAPE)


def part(space, whole):
    return jax.device_put(whole[(..., *space.slices)])


def field(space, seed=1):
    return part(space, random(space.global_shape, space.dtype, seed))


def assert_part(array, space, whole, tolerance=1e-12):
    expected = np.asarray(whole)[(..., *space.slices)]
    assert array.shape == expected.shape
    np.testing.assert_allclose(array, expected, rtol=0, atol=tolerance * np.abs(whole).max())


def on_host(function, *arguments):
    with jax.default_device(jax.devices("cpu")[0]):
        return jax.device_get(jax.jit(function)(*arguments))


def assert_transposes(function, u):
    """Summed over all ranks, Re(c · f(u)) = Re(fᵀ(c) · u), without a conjugate, which is JAX's convention."""
    result = jax.eval_shape(function, u)
    cotangent = random(result.shape, result.dtype, comm.rank)

    def both(u, cotangent):
        result, pull_back = jax.vjp(function, u)
        return result, pull_back(cotangent)[0]

    result, pulled = jax.device_get(jax.jit(both)(u, cotangent))
    one, other = (comm.allreduce(np.sum(a * b).real) for a, b in ((cotangent, result), (pulled, np.asarray(u))))
    assert one != 0
    assert one == pytest.approx(other, rel=1e-10)
    return result


@contextmanager
def compiled_failure(plan, *words):
    """All ranks get the error, and can go on."""
    with pytest.raises((jax.errors.JaxRuntimeError, pydtfft.Error)) as caught:
        yield
    for word in words:
        assert word in str(caught.value)
    plan.synchronize()
    whole = random(SHAPE)
    assert_part(jax.jit(partial(pj.forward, plan))(part(plan.physical, whole)), plan.spectral, np.fft.rfftn(whole))


@partial(jax.jit, static_argnums=1)
def delayed(u, work=100_000):
    """The same values, after some work that XLA cannot save."""
    return u + 0 * jnp.sort(jnp.cos(u.sum() + jnp.arange(work)))[0]


ALONE_ON_RANK_0 = np.s_[:, :, :] if comm.rank == 0 else None


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("float64", {}),
        ("complex128", {"normalize": "ortho", "preserve_input": False}),
        ("float64", {"batch": 2, "in_place": True, "normalize": "forward"}),
        ("float64", {"ghost": ((1, 2), (0, 1), (1, 1))}),
        ("float64", {"boxes": {"physical": ALONE_ON_RANK_0, "spectral": ALONE_ON_RANK_0}}),
    ],
)
def test_transforms_and_their_transposes(make_plan, dtype, options):
    plan = make_plan(SHAPE, dtype, **options)
    whole = random(plan.physical.global_shape, dtype)
    transform = np.fft.rfftn if dtype == "float64" else np.fft.fftn
    spectrum = transform(whole, axes=(-3, -2, -1), norm=options.get("normalize"))
    u, u_hat = part(plan.physical, whole), part(plan.spectral, spectrum)
    assert_part(assert_transposes(partial(pj.forward, plan), u), plan.spectral, spectrum)
    assert_part(assert_transposes(partial(pj.backward, plan), u_hat), plan.physical, whole)
    assert_part(u, plan.physical, whole, 0)
    assert_part(u_hat, plan.spectral, spectrum, 0)


def test_cosines_sines_and_dropped_modes(make_plan):
    plan = make_plan((5, 6), transforms=("dct1", "dst2"), modes=(4, 3))
    whole = random((5, 6))
    spectrum = scipy.fft.dst(scipy.fft.dct(whole, 1, axis=0), 2, axis=1)[:4, :3]
    assert_part(assert_transposes(partial(pj.forward, plan), part(plan.physical, whole)), plan.spectral, spectrum)
    assert_transposes(partial(pj.backward, plan), field(plan.spectral))
    assert_transposes(partial(pj.convolve, plan, field(plan.multiplier)), field(plan.physical))
    assert_transposes(lambda m: pj.convolve(plan, m, field(plan.physical, 2)), field(plan.multiplier))


@pytest.mark.parametrize(("dtype", "multiplier"), [("float64", "spectral"), ("complex128", "real")])
def test_convolution_of_fewer_fields_than_the_batch(make_plan, dtype, multiplier):
    plan = make_plan(SHAPE, dtype, batch=3, multiplier=multiplier)
    whole, factors = random((2, *SHAPE), dtype), random(plan.multiplier.global_shape, plan.multiplier.dtype, 2)
    forward, backward = (np.fft.rfftn, np.fft.irfftn) if dtype == "float64" else (np.fft.fftn, np.fft.ifftn)
    expected = backward(factors * forward(whole, axes=(1, 2, 3)), SHAPE, axes=(1, 2, 3))
    u, m = part(plan.physical, whole), part(plan.multiplier, factors)
    assert_part(assert_transposes(partial(pj.convolve, plan, m), u), plan.physical, expected)
    assert_transposes(lambda m: pj.convolve(plan, m, u), m)


def test_transpose(plan):
    whole = random(plan.x_pencil.global_shape, "complex128")
    moved = assert_transposes(partial(pj.transpose, plan, plan.x_pencil, "z_pencil"), part(plan.x_pencil, whole))
    assert_part(moved, plan.z_pencil, whole, 0)


def test_halo(make_plan):
    plan = make_plan(SHAPE, ghost=1, periodic=True)
    whole = random(SHAPE)
    u = jnp.pad(part(plan.physical, whole), 1, constant_values=7)
    around = tuple(slice(owned.start, owned.stop + 2) for owned in plan.physical.slices)
    np.testing.assert_array_equal(pj.halo(plan, "physical", u), np.pad(whole, 1, "wrap")[around])
    assert u[0, 0, 0] == 7
    assert_part(pj.forward(plan, u), plan.spectral, np.fft.rfftn(whole))


@pytest.mark.parametrize("mode", ["fill", "add"])
@pytest.mark.parametrize("choice", [{}, {"sides": ("x", "z_low"), "walls": True}])
def test_transposes_of_halos(make_plan, mode, choice):
    plan = make_plan(SHAPE, ghost=1, periodic=(True, False, False))
    u = random(tuple(n + 2 for n in plan.physical.shape), seed=10 + comm.rank)
    assert_transposes(partial(pj.halo, plan, plan.physical, mode=mode, **choice), u)


def steps(forward, backward, convolve, multiplier, u):
    """A loop that is not linear in either argument."""

    @jax.checkpoint
    def step(u, _):
        return jnp.sin(backward(multiplier * forward(u))) + convolve(multiplier, u**2) / 4, None

    return lax.scan(step, u, length=2)[0]


def test_derivatives_of_a_loop(plan):
    def derivatives(transforms, multiplier, u, direction):
        gradient = jax.grad(lambda *both: jnp.sum(steps(*transforms, *both) ** 2), argnums=(0, 1))
        first, forward_over_reverse = jax.jvp(partial(gradient, multiplier), (u,), (direction,))
        reverse_over_reverse = jax.grad(lambda u: jnp.sum(gradient(multiplier, u)[1] * direction))(u)
        return *first, *forward_over_reverse, reverse_over_reverse

    wholes = random(plan.spectral.global_shape, "complex128") / 2, random(SHAPE, seed=2), random(SHAPE, seed=3)
    irfftn = partial(jnp.fft.irfftn, s=SHAPE)
    of_jax = jnp.fft.rfftn, irfftn, lambda m, u: irfftn(m * jnp.fft.rfftn(u))
    expected = on_host(partial(derivatives, of_jax), *wholes)

    ours = [partial(function, plan) for function in (pj.forward, pj.backward, pj.convolve)]
    spectral, physical = plan.spectral, plan.physical
    found = jax.jit(partial(derivatives, ours))(*map(part, (spectral, physical, physical), wholes))
    for triple in zip(found, (spectral, physical, spectral, physical, physical), expected, strict=True):
        assert_part(*triple, 1e-11)


def test_gradient_without_jit(plan):
    whole = random(SHAPE)
    expected = on_host(jax.grad(lambda u: jnp.sum(jnp.fft.rfftn(u).imag ** 2)), whole)
    gradient = jax.grad(lambda u: jnp.sum(pj.forward(plan, u).imag ** 2))(part(plan.physical, whole))
    assert_part(gradient, plan.physical, expected)


def test_vmap(plan):
    wholes, factors = random((3, *SHAPE)), random((2, *plan.spectral.global_shape), "complex128")
    u, m = part(plan.physical, wholes), part(plan.multiplier, factors)
    spectra = np.fft.rfftn(wholes, axes=(1, 2, 3))
    along_last = jax.vmap(partial(pj.forward, plan), in_axes=-1)
    assert_part(assert_transposes(along_last, np.moveaxis(u, 0, -1)), plan.spectral, spectra)

    expected = np.fft.irfftn(factors[:, None] * spectra, SHAPE, axes=(2, 3, 4))
    convolve = partial(pj.convolve, plan)
    inputs_inside = jax.vmap(jax.vmap(convolve, (None, 0)), (0, None))
    inputs_outside = jax.vmap(jax.vmap(convolve, (0, None)), (None, 0), 1)
    assert_part(assert_transposes(lambda m: inputs_inside(m, u), m), plan.physical, expected)
    assert_part(assert_transposes(lambda u: inputs_outside(m, u), u), plan.physical, expected)
    assert_part(assert_transposes(lambda m: jax.vmap(convolve, (None, 0))(m, u), m[0]), plan.physical, expected[0])


def test_checkpoint_keeps_no_spectrum(plan):
    u = field(plan.physical)
    pull_back = jax.eval_shape(lambda u: jax.vjp(jax.checkpoint(lambda u: pj.forward(plan, u) ** 2), u)[1], u)
    assert [kept.dtype for kept in jax.tree.leaves(pull_back)] == [u.dtype]


def test_xla_copies_nothing(plan):
    for function, space in ((pj.forward, plan.physical), (pj.backward, plan.spectral)):
        compiled = jax.jit(partial(function, plan)).lower(field(space)).compile()
        assert "custom-call" in compiled.as_text()
        assert not any(f" {name}(" in compiled.as_text() for name in ("copy", "fusion", "transpose", "pad"))


@several_ranks
def test_order_does_not_depend_on_local_work(plan, other_plan):
    """On each rank, another call's input is ready first, and another result is wanted first."""
    direction = -1 if is_last else 1
    wholes = random((4, *SHAPE))

    @jax.jit
    def transform(*fields):
        fields = [delayed(u, 10 ** (2 + (index + comm.rank) % 4)) for index, u in enumerate(fields)]
        spectra = [pj.forward(*pair) for pair in zip((plan, plan, other_plan, plan), fields, strict=True)]
        return spectra[::direction]

    spectra = transform(*(part(plan.physical, whole) for whole in wholes))[::direction]
    assert_part(np.stack(spectra), plan.spectral, np.fft.rfftn(wholes, axes=(1, 2, 3)))


@several_ranks
def test_order_of_programs_and_plain_calls(plan):
    """The first program is still waiting on one rank when the second, and then a plain call, are made."""
    wholes = random((2, *SHAPE))
    forward = jax.jit(partial(pj.forward, plan))
    first, second = (part(plan.physical, whole) for whole in wholes)
    forward(delayed(first)).block_until_ready()
    spectra = forward(delayed(first) if is_last else first), forward(second)
    assert plan.physical.max(plan.physical.full(comm.rank)) == comm.size - 1
    for spectrum, whole in zip(spectra, wholes, strict=True):
        assert_part(spectrum, plan.spectral, np.fft.rfftn(whole))


@pytest.mark.parametrize("options", [{}, {"workspace": "shared"}])
def test_plain_and_compiled_calls_take_turns_at_the_workspace(make_plan, options):
    plan = make_plan((64, 64, 64), **options)
    xp = pytest.importorskip("cupy") if plan.device == "cuda" else np
    wholes = random((2, *plan.shape))
    plain, given = (np.fft.rfftn(whole)[plan.spectral.slices] for whole in wholes)
    plain, given = plan.spectral.full(xp.asarray(plain)), jax.device_put(given)
    zeros = jnp.zeros(plan.physical.shape)
    backward = jax.jit(lambda u_hat: lax.fori_loop(0, 8, lambda _, u: u + pj.backward(plan, u_hat) / 8, zeros))
    results = [([plan.backward(plain) for _ in range(8)][-1], backward(given)) for _ in range(2)]
    for of_plain, of_compiled in results:
        assert_part(support.on_host(of_plain), plan.physical, wholes[0])
        assert_part(of_compiled, plan.physical, wholes[1])


@several_ranks
def test_calls_are_not_merged(plan):
    wholes = random((2, *SHAPE))
    wholes[(1, *comm.bcast(plan.physical.slices))] = wholes[(0, *comm.bcast(plan.physical.slices))]
    transform = jax.jit(lambda u, v: jnp.stack([pj.forward(plan, u), pj.forward(plan, u if comm.rank == 0 else v)]))
    spectra = transform(*(part(plan.physical, whole) for whole in wholes))
    assert_part(spectra, plan.spectral, np.fft.rfftn(wholes, axes=(1, 2, 3)))


def in_loop(term):
    return lambda u: lax.map(term, jnp.stack([u, 2 * u])).sum()


def in_branch(term):
    return lambda u: lax.cond(jnp.isfinite(u).all(), term, lambda _: jnp.zeros(()), u)


@several_ranks
@pytest.mark.parametrize(
    "wrappers",
    [[], [jax.jit], [jax.checkpoint], [in_branch], [in_branch, in_loop], [jax.checkpoint, in_loop, jax.checkpoint]],
)
def test_one_rank_ignores_a_result(plan, wrappers):
    def power(transform, counts, u):
        def term(u):
            u_hat = transform(u**2)
            return jnp.zeros(()) if counts is None else jnp.sum(counts * u_hat.real**2)

        for wrap in wrappers:
            term = wrap(term)
        return term(u) + jnp.sum(transform(u).imag ** 2)

    whole, counts = random(SHAPE), np.ones(plan.spectral.global_shape)
    counts[comm.bcast(plan.spectral.slices)] = 0
    expected = on_host(jax.grad(partial(power, jnp.fft.rfftn, counts)), whole)
    loss = partial(power, partial(pj.forward, plan), None if comm.rank == 0 else 1)
    assert_part(jax.jit(jax.grad(loss))(part(plan.physical, whole)), plan.physical, expected)


@several_ranks
def test_a_stencil_on_empty_ranks(make_plan):
    plan = make_plan(SHAPE, ghost=1, periodic=True, boxes={"physical": ALONE_ON_RANK_0})

    def twice(u):
        for _ in range(2):
            with_ghosts = pj.halo(plan, "physical", jnp.pad(u, 1 if u.size else 0))
            u = with_ghosts[2:, 1:-1, 1:-1] - with_ghosts[:-2, 1:-1, 1:-1] if u.size else with_ghosts
        return pj.backward(plan, pj.forward(plan, u))

    whole = random(SHAPE)
    expected = np.roll(whole, -2, 0) - 2 * whole + np.roll(whole, 2, 0)
    assert_part(assert_transposes(twice, part(plan.physical, whole)), plan.physical, expected)


@several_ranks
def test_ranks_that_transform_a_call_differently(plan):
    u = field(plan.physical)
    with compiled_failure(plan, "differentiated for its input"):
        loss = jax.grad(lambda p: jnp.sum(pj.forward(plan, p * u if is_last else u).real) * p)
        jax.jit(loss)(1.0).block_until_ready()

    def in_loop(p):
        def step(total, time):
            source = pj.forward(plan, time * u if is_last else u)
            return total + jnp.sum(source * pj.forward(plan, p * u)).real, None

        return lax.scan(step, 0.0, jnp.arange(2.0))[0]

    with compiled_failure(plan, "differentiated for its input"):
        jax.jit(jax.grad(in_loop))(1.0).block_until_ready()
    with refused("mapped over 2", "mapped over 3", code="mismatch"):
        jax.vmap(partial(pj.forward, plan))(np.stack([u] * (3 if is_last else 2)))


def test_mistakes_of_one_rank(plan):
    u = field(plan.physical)
    for wrong, words in (
        (u.astype("float32"), "has the type float32"),
        (u[..., 1:], "has the shape"),
        ([u], "is a list"),
    ):
        with refused(LAST, words):
            pj.forward(plan, wrong if is_last else u)
    with refused(LAST, "multiplier is a NoneType"):
        pj.convolve(plan, None if is_last else field(plan.multiplier), u)
    with refused(LAST, "'pencil' is not a space"):
        pj.transpose(plan, "physical", "pencil" if is_last else "physical_z_pencil", u)
    with refused(LAST, "missing 1 required"):
        pj.forward(plan, *([] if is_last else [u]))
    with refused("Use pydtfft.jax"):
        plan.forward(u)
    with refused("must be a pydtfft.Plan"):
        pj.forward(u, plan)
    assert_part(pj.forward(plan, u), plan.spectral, np.fft.rfftn(random(SHAPE)))


def test_a_mistake_after_a_call_of_another_plan(plan, other_plan):
    def loss(u):
        u = pj.backward(other_plan, pj.forward(other_plan, u))
        return jnp.sum(pj.forward(plan, u[..., 1:] if is_last else u).real)

    with compiled_failure(plan, LAST, "the input has the shape"):
        jax.jit(jax.grad(loss))(field(plan.physical)).block_until_ready()


def test_without_double_precision(make_plan, plan):
    whole = random(SHAPE, "float32")
    with jax.enable_x64(False):
        single = make_plan(SHAPE, "float32")
        gradient = jax.jit(jax.grad(lambda u: jnp.sum(pj.backward(single, pj.forward(single, u)) ** 2)))
        assert_part(gradient(part(single.physical, whole)), single.physical, 2 * whole, 1e-5)
        with refused("jax_enable_x64"):
            pj.forward(plan, field(plan.physical))


def test_a_plan_on_another_device(plan):
    if plan.device == "cpu":
        pytest.skip("It needs a GPU")
    on_cpu = pydtfft.Plan(comm, SHAPE)  # Its grid may differ from the GPU plan's.
    with refused("JAX runs this call on cuda, but the plan's device is cpu"):
        pj.forward(on_cpu, field(on_cpu.physical))


def test_closing_waits_for_calls_and_refuses_later_ones(make_plan):
    whole = random(SHAPE)
    with make_plan(SHAPE) as plan:
        forward = jax.jit(partial(pj.forward, plan))
        u = part(plan.physical, whole)
        forward(delayed(u)).block_until_ready()
        spectrum = forward(delayed(u))
    assert_part(spectrum, plan.spectral, np.fft.rfftn(whole))
    with pytest.raises(jax.errors.JaxRuntimeError, match="the plan is closed"):
        forward(u).block_until_ready()
    with refused("the plan is closed", code="invalid_state"):
        pj.forward(plan, u)


def test_a_plan_lives_as_long_as_the_functions_that_call_it(make_plan):
    plan = make_plan(SHAPE)
    physical, spectral, alive = plan.physical, plan.spectral, weakref.ref(plan)
    whole = random(SHAPE)
    u = part(physical, whole)
    compiled = jax.jit(partial(pj.forward, plan)).lower(u).compile()
    linear = jax.linearize(partial(pj.forward, plan), u)[1]
    del plan
    gc.collect()
    assert_part(linear(u), spectral, np.fft.rfftn(whole))
    del linear
    gc.collect()
    assert_part(compiled(u), spectral, np.fft.rfftn(whole))
    del compiled
    gc.collect()
    assert alive() is None
