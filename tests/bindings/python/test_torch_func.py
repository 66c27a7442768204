"""Gradients of transposes and halos, the transforms of torch.func, and L-BFGS."""

import re
import textwrap
from functools import partial
from pathlib import Path

import numpy as np
import pydtfft
import pytest
from mpi4py import MPI

from support import LAST, assert_alike, assert_part, comm, is_last, on_host, random, refused

torch = pytest.importorskip("torch")
transforms = pytest.importorskip("pydtfft.torch")

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

SHAPE = (6, 5, 8)
GRIDS = [f"{p}x{comm.size // p}" for p in range(1, comm.size + 1) if comm.size % p == 0]
OPERATIONS = ("forward", "backward", "convolve", "transpose", "halo")


def own_random(tensors, shape, dtype, seed):
    """Other values on each rank, also in its ghost cells."""
    return tensors.of(random(shape, dtype, (seed, comm.rank)))


def inner(one, other):
    return comm.allreduce(float((one.conj() * other).real.sum().detach()))


def assert_is_adjoint(tensors, function, shape, dtype):
    """The gradient satisfies <L u, g> = <u, L* g> over all ranks, and its own gradient is L again."""
    u = own_random(tensors, shape, dtype, 1).requires_grad_()
    result = function(u)
    g = own_random(tensors, result.shape, on_host(result).dtype, 2).requires_grad_()
    (gradient,) = torch.autograd.grad(result, u, g, create_graph=True)
    assert inner(u, gradient) == pytest.approx(inner(result, g), rel=1e-11)
    assert_alike(torch.autograd.grad(gradient, g, u)[0], result.detach())


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("periodic", [True, False, (False, True, False)])
@pytest.mark.parametrize("space", ["physical", "y_pencil"])
def test_a_halo_has_its_adjoint(tensors, grid, periodic, space):
    ghosts = ((3, 2), (1, 2), (1, 0))  # Some reach beyond the neighbour.
    with tensors.plan(SHAPE, grid=grid, periodic=periodic, ghost=ghosts, pencil_ghost=ghosts, batch=2) as plan:
        like = getattr(plan, space).empty(torch, ghosts=True)
        for mode in ("fill", "add"):
            for sides, walls in ((None, False), (None, True), (("y", "z_low"), False), (("x", "z_high"), True)):
                halo = partial(transforms.halo, plan, space, mode=mode, sides=sides, walls=walls)
                assert_is_adjoint(tensors, halo, like.shape, on_host(like).dtype)

                u = own_random(tensors, like.shape, on_host(like).dtype, 3)
                before, result = u.clone(), halo(u)
                assert torch.equal(u, before)
                plan.halo(space, u, mode, sides, walls)
                assert torch.equal(result, u)


@pytest.mark.parametrize("shape", [SHAPE, (2, 1, 7), (5, 6)])
def test_a_transpose_has_its_adjoint(tensors, shape):
    with tensors.plan(shape, ghost=1) as plan:
        for source, target in ((plan.physical, plan.physical_y_pencil), (plan.spectral, plan.x_pencil)):
            whole = random(source.global_shape, source.dtype)
            assert_part(transforms.transpose(plan, source, target, tensors.part(source, whole)), target, whole, 0)
            with_ghosts = source.empty(torch, ghosts=True).shape
            assert_is_adjoint(tensors, partial(transforms.transpose, plan, source, target), with_ghosts, source.dtype)


@pytest.mark.parametrize("mode", ["fill", "add"])
@pytest.mark.parametrize("walls", [False, True])
def test_halos_and_transposes_match_differences(mode, walls):
    if comm.size > 1:
        pytest.skip("One rank is enough")
    with pydtfft.Plan(MPI.COMM_SELF, (3, 4), ghost=(1, (2, 1)), periodic=(False, True)) as plan:
        u = torch.tensor(random((5, 7)), requires_grad=True)

        def both(u):
            filled = transforms.halo(plan, "physical", u, mode, walls=walls)
            return filled, transforms.transpose(plan, "physical", "physical_y_pencil", filled**2)

        assert torch.autograd.gradcheck(both, u, check_forward_ad=True, check_batched_forward_grad=False)
        assert torch.autograd.gradgradcheck(both, u, check_fwd_over_rev=True, fast_mode=True)


def case_of(tensors, plan, name, leading=()):
    """An operation as a function of tensors, and such tensors, with more leading axes."""
    physical, spectral = plan.physical, plan.spectral
    spaces, likes = {
        "forward": ((), [physical.empty(torch)]),
        "backward": ((), [spectral.empty(torch)]),
        "convolve": ((), [plan.multiplier.empty(torch), physical.empty(torch)]),
        "transpose": ((physical, plan.physical_z_pencil), [physical.empty(torch)]),
        "halo": ((physical,), [physical.empty(torch, ghosts=True)]),
    }[name]
    inputs = [
        own_random(tensors, (*leading, *like.shape), on_host(like).dtype, seed) for seed, like in enumerate(likes)
    ]
    return partial(getattr(transforms, name), plan, *spaces), inputs


@pytest.fixture(
    params=[
        {"ghost": 1},
        {"batch": 2, "in_place": True, "preserve_input": False, "transforms": ("dct1", "dst2", "dft")},
    ]
)
def plan(request, tensors):
    with tensors.plan(SHAPE, **request.param) as made:
        yield made


@pytest.mark.parametrize("name", OPERATIONS)
def test_grad_and_jvp(tensors, plan, name):
    function, (points, tangents) = (
        case_of(tensors, plan, name)[0],
        zip(*case_of(tensors, plan, name, (2,))[1], strict=True),
    )
    numbers = tuple(range(len(points)))

    def loss(*inputs):
        return function(*inputs).abs().pow(4).sum()

    def moved(by):
        return [point + by * tangent for point, tangent in zip(points, tangents, strict=True)]

    # A central difference is exact for what is linear in each of two arguments.
    result, tangent = torch.func.jvp(function, points, tangents)
    assert_alike(result, function(*points))
    assert_alike(tangent, (function(*moved(1)) - function(*moved(-1))) / 2)

    gradients = torch.func.grad(loss, numbers)(*points)
    slope = comm.allreduce(float(loss(*moved(1e-6)) - loss(*moved(-1e-6)))) / 2e-6
    assert sum(map(inner, gradients, tangents)) == pytest.approx(slope, rel=1e-6)

    ahead, behind = (torch.func.grad(loss, numbers)(*moved(by)) for by in (1e-5, -1e-5))
    differences = tuple((one - other) / 2e-5 for one, other in zip(ahead, behind, strict=True))
    assert_alike(torch.func.jvp(torch.func.grad(loss, numbers), points, tangents)[1], differences, 1e-6)
    assert_alike(torch.func.vjp(torch.func.grad(loss, numbers), *points)[1](tangents), differences, 1e-6)


@pytest.mark.parametrize("name", OPERATIONS)
def test_vmap(tensors, plan, name):
    function, stacks = case_of(tensors, plan, name, (3,))
    vmap = torch.func.vmap
    expected = torch.stack([function(*inputs) for inputs in zip(*stacks, strict=True)])
    assert_alike(vmap(function)(*stacks), expected)
    assert_alike(vmap(function, -1)(*(stack.movedim(0, -1).contiguous() for stack in stacks)), expected)
    assert_alike(vmap(vmap(function))(*(torch.stack([stack] * 2) for stack in stacks))[1], expected)

    def loss(*inputs):
        return function(*inputs).abs().square().sum()

    each = torch.stack([torch.func.grad(loss)(*inputs) for inputs in zip(*stacks, strict=True)])
    assert_alike(vmap(torch.func.grad(loss))(*stacks), each)
    assert_alike(torch.func.grad(lambda *inputs: vmap(loss)(*inputs).sum())(*stacks), each)


def test_vmap_and_jvp_over_one_argument_of_convolve(tensors, plan):
    convolve, (multipliers, fields) = case_of(tensors, plan, "convolve", (3,))
    multiplier, u, vmap = multipliers[0], fields[0], torch.func.vmap
    assert_alike(vmap(convolve, (0, None))(multipliers, u), torch.stack([convolve(each, u) for each in multipliers]))
    assert_alike(vmap(partial(convolve, multiplier))(fields), torch.stack([convolve(multiplier, v) for v in fields]))
    assert_alike(torch.func.jvp(partial(convolve, multiplier), (u,), (fields[1],))[1], convolve(multiplier, fields[1]))
    assert_alike(
        torch.func.jvp(partial(convolve, u=u), (multiplier,), (multipliers[1],))[1], convolve(multipliers[1], u)
    )

    gradient = torch.func.grad(lambda factors, v: convolve(factors, v).square().sum())
    of_all = torch.func.grad(lambda factors: vmap(partial(convolve, factors))(fields).square().sum())(multiplier)
    assert_alike(of_all, sum(gradient(multiplier, v) for v in fields))


def test_ranks_that_map_over_different_lengths_get_an_error(tensors):
    if comm.size == 1:
        pytest.skip("One rank cannot disagree")
    with tensors.plan(SHAPE, batch=2) as plan:
        for lengths in ((4, 6), (2, 4), (1, 2)):
            fields = tensors.of(np.zeros((lengths[is_last], *plan.physical.shape[1:])))
            with refused(code="mismatch"):
                torch.func.vmap(partial(transforms.forward, plan))(fields)


def test_a_plans_own_calls_refuse_the_tensors_of_torch_func(tensors):
    with tensors.plan(SHAPE) as plan, refused("torch.func", "pydtfft.torch"):
        torch.func.vmap(plan.forward)(plan.physical.zeros(torch)[None])


def test_a_plan_that_refuses_copies_takes_any_gradient(tensors):
    with tensors.plan(SHAPE, batch=3, copy=False) as plan:
        u = plan.physical.zeros(torch).requires_grad_()
        transforms.transpose(plan, "physical", "physical_y_pencil", u[:2]).sum().backward()
        assert_part(u.grad, plan.physical, np.ones((3, *SHAPE)) * np.reshape([1, 1, 0], (3, 1, 1, 1)))
        with refused(LAST, "would have to be copied"):
            transforms.forward(plan, torch.stack([u, u], -1)[..., 0] if is_last else u)


@pytest.mark.parametrize("line_search", [None, "strong_wolfe"])
@pytest.mark.parametrize("shape", [SHAPE, (1, 2, 8)])
def test_lbfgs_takes_the_steps_of_pytorchs_on_one_rank(tensors, shape, line_search):
    def fitted(ranks, optimiser):
        with pydtfft.Plan(ranks, shape, device=tensors.device) as plan:
            u, goal = (tensors.part(plan.physical, random(shape, seed=seed)) for seed in (1, 2))
            factors = plan.multiplier.zeros(torch).requires_grad_()
            steps = optimiser([factors], max_iter=8, line_search_fn=line_search)

            def closure():
                steps.zero_grad()
                loss = (transforms.convolve(plan, factors, u) - goal).square().sum()
                loss.backward()
                return loss

            losses = [float(steps.step(closure).detach()) for _ in range(2)]
            return losses, factors, plan.multiplier

    expected_losses, expected, _ = fitted(MPI.COMM_SELF, torch.optim.LBFGS)
    losses, factors, space = fitted(comm, partial(transforms.LBFGS, comm))
    assert losses == pytest.approx(expected_losses, rel=1e-7, abs=1e-12) and losses[1] < 0.1 * losses[0]
    assert_part(factors, space, on_host(expected), 1e-7)


def test_the_examples_of_the_manual():
    page = (Path(__file__).parents[3] / "docs" / "python.md").read_text(encoding="utf-8")
    gradient = re.search(r"```py\n(.*?)```", page, re.DOTALL)[1]
    fit = textwrap.dedent(transforms.LBFGS.__doc__.partition("::\n")[2])
    names = {"comm": comm, "pydtfft": pydtfft}
    exec(gradient, names)
    of_the_mean = comm.allreduce(on_host(names["factors"].grad.real).min(initial=0), MPI.MIN)
    assert of_the_mean == pytest.approx(-2 * 32 * 48 * 64 * 0.5**2, rel=0.02)
    exec(fit, names)
    variance_of_dropped_modes = (32 * 48 * 64 - 15**3) / 12
    assert comm.allreduce(float(names["closure"]().detach())) == pytest.approx(variance_of_dropped_modes, rel=0.03)
