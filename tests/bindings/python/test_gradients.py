"""Gradients against those of torch.fft on the whole field."""

import numpy as np
import pydtfft
import pytest
from mpi4py import MPI

from support import LAST, assert_part, comm, is_last, random, refused

torch = pytest.importorskip("torch")
transforms = pytest.importorskip("pydtfft.torch")

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # PyTorch's own, for forward-mode gradients.

AXES = (-3, -2, -1)


class Whole:
    """A plan's transforms of whole tensors, by torch.fft and a matrix for each axis that picks the modes."""

    def __init__(self, plan):
        self.plan, self.norm = plan, plan.option("normalize")
        self.picks = []
        keeps_all = plan.option("modes") == "all"
        modes = plan.shape if keeps_all else plan.option("modes")
        for axis, (n, m) in enumerate(zip(plan.shape, modes, strict=True)):
            is_halved = axis == 2 and plan.kind == "r2c"
            k = np.arange(m // 2 + 1) if is_halved else np.fft.fftfreq(m, 1 / m).round().astype(int)
            pick = np.eye(n // 2 + 1 if is_halved else n)[k] * ((2 * abs(k) < m) | keeps_all)[:, None]
            self.picks.append(torch.tensor(pick, dtype=torch.complex128))

    def forward(self, u):
        spectrum = (torch.fft.rfftn if self.plan.kind == "r2c" else torch.fft.fftn)(u, self.plan.shape, AXES, self.norm)
        return torch.einsum("...zyx,az,by,cx->...abc", spectrum, *self.picks)

    def backward(self, u_hat):
        spectrum = torch.einsum("...abc,az,by,cx->...zyx", u_hat, *self.picks)
        u = (torch.fft.irfftn if self.plan.kind == "r2c" else torch.fft.ifftn)(
            spectrum, self.plan.shape, AXES, self.norm
        )
        return u[(..., *map(slice, self.plan.physical.global_shape[-3:]))]

    def convolve(self, multiplier, u):
        return self.backward(multiplier * self.forward(u))


@pytest.mark.parametrize("operation", ["forward", "backward", "convolve"])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((6, 5, 8), {}),
        ((2, 1, 7), {"normalize": "ortho", "multiplier": "real", "preserve_input": False}),
        ((9, 8, 12), {"modes": (6, 5, 8), "normalize": "forward", "batch": 2}),
        ((9, 8, 12), {"modes": (5, 8, 7), "support": (4, 8, 5), "ghost": 1, "in_place": True}),
    ],
)
def test_gradients_match_torch_fft(tensors, operation, dtype, shape, options):
    with tensors.plan(shape, dtype, **options) as plan:
        *sources, target = {
            "forward": (plan.physical, plan.spectral),
            "backward": (plan.spectral, plan.physical),
            "convolve": (plan.multiplier, plan.physical, plan.physical),
        }[operation]
        values = [random(space.global_shape, space.dtype, seed) for seed, space in enumerate(sources)]
        goal = random(target.global_shape, target.dtype, seed=7)

        wholes = [torch.tensor(whole, requires_grad=True) for whole in values]
        expected = getattr(Whole(plan), operation)(*wholes)
        (expected - torch.tensor(goal)).abs().pow(3).sum().backward()

        parts = [tensors.part(space, whole).requires_grad_() for space, whole in zip(sources, values, strict=True)]
        result = getattr(transforms, operation)(plan, *parts)
        (result - tensors.of(goal[target.slices])).abs().pow(3).sum().backward()

        assert_part(result, target, expected.numpy(force=True))
        for part, space, whole in zip(parts, sources, wholes, strict=True):
            assert_part(part.grad, space, whole.grad.numpy(force=True))


@pytest.mark.parametrize(
    "kinds",
    [
        ("dct1", "dft"),
        ("dct2", "dct3"),
        ("dst2", "dst3"),
        ("dst1", "r2hc"),
        ("dct4", "dst4"),
        ("none", "dft"),
        ("dft", "dft"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"modes": (3, 3), "normalize": "none"}, {"modes": (4, 2), "nyquist": "split"}])
def test_first_and_second_derivatives_match_differences(kinds, options):
    if comm.size > 1:
        pytest.skip("One rank is enough")
    with pydtfft.Plan(MPI.COMM_SELF, (5, 4), transforms=kinds, **options) as plan:
        u, u_hat, multiplier = (
            torch.tensor(random(space.shape, space.dtype), requires_grad=True)
            for space in (plan.physical, plan.spectral, plan.multiplier)
        )

        def all_three(u, u_hat, multiplier):
            return (
                transforms.forward(plan, u),
                transforms.backward(plan, u_hat),
                transforms.convolve(plan, multiplier, u),
            )

        assert torch.autograd.gradcheck(all_three, (u, u_hat, multiplier), fast_mode=True, check_forward_ad=True)
        assert torch.autograd.gradgradcheck(all_three, (u, u_hat, multiplier), fast_mode=True)


def test_a_plans_own_calls_do_not_lose_a_gradient_silently(tensors):
    with tensors.plan((6, 5, 8)) as plan:
        u = plan.physical.zeros(torch).requires_grad_()
        whole = tensors.of(np.zeros(plan.shape)).requires_grad_()
        for call in (
            lambda: plan.forward(u),
            lambda: plan.physical.gather(u),
            lambda: plan.physical.scatter(whole),
            lambda: plan.physical.full(u, np),
        ):
            with refused("pydtfft.torch"):
                call()
        with torch.no_grad():
            assert not plan.physical.scatter(plan.physical.gather(u)).any()

        saved = plan.physical.zeros(torch)
        loss = (u * saved).sum()
        plan.backward(plan.spectral.zeros(torch), out=saved)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()


def test_a_forward_mode_gradient_is_not_lost_silently(tensors):
    forward_ad = torch.autograd.forward_ad
    with tensors.plan((6, 5, 8)) as plan, forward_ad.dual_level():
        u, multiplier = plan.physical.zeros(torch), plan.multiplier.zeros(torch)
        dual, dual_multiplier, whole = (
            forward_ad.make_dual(primal, torch.ones_like(primal))
            for primal in (u, multiplier, tensors.of(np.zeros(plan.shape)))
        )
        for call in (
            lambda: plan.forward(dual if comm.rank == 0 else u),
            lambda: plan.convolve(dual_multiplier, u),
            lambda: plan.backward(multiplier, out=dual),
            lambda: plan.physical.gather(dual),
            lambda: plan.physical.scatter(whole),
        ):
            with refused("forward-mode"):
                call()
        assert not plan.forward(u).any()
        tangent = forward_ad.unpack_dual(transforms.forward(plan, dual)).tangent
        assert_part(tangent, plan.spectral, np.fft.rfftn(np.ones(plan.shape)))
        if comm.size > 1:
            with refused("forward-mode gradient of forward", code="mismatch"):
                transforms.backward(plan, transforms.forward(plan, dual if is_last else u))


def test_lazy_views_count_and_tensors_without_plain_memory_are_refused(tensors):
    whole = random((6, 5, 8), complex)
    with tensors.plan(whole.shape, complex, in_place=True) as plan:
        u = tensors.part(plan.physical, whole)
        assert_part(plan.forward(u._neg_view()), plan.spectral, np.fft.fftn(-whole))
        assert_part(plan.physical.scatter(plan.physical.gather(u.conj())), plan.physical, whole.conj(), 0)
        out = plan.spectral.empty(torch).conj()
        assert_part(plan.forward(u, out=out), plan.spectral, np.fft.fftn(whole))
        with refused("as they are"):
            plan.spectral.view(u.conj())
        for tensor in (u.to_sparse(), u.to("meta")):
            with refused():
                plan.forward(tensor)


@pytest.mark.filterwarnings("ignore:.*MaskedTensor")
def test_a_masked_tensor_is_refused(tensors):
    with tensors.plan((6, 5, 8)) as plan:
        u = plan.physical.zeros(torch)
        for call in (plan.forward, plan.physical.full, plan.physical.gather):
            with refused("MaskedTensor", "plain tensor"):
                call(torch.masked.masked_tensor(u, u > 0))


def test_an_inference_tensor_with_other_strides_can_be_the_output(tensors):
    whole = random((6, 5, 8))
    with tensors.plan(whole.shape) as plan:
        with torch.inference_mode():
            out = tensors.of(np.zeros((*plan.spectral.shape, 2), complex))[..., 0]
        assert_part(plan.forward(tensors.part(plan.physical, whole), out=out), plan.spectral, np.fft.rfftn(whole))


def test_one_ranks_failure_in_a_differentiable_call_is_an_error_on_all(tensors):
    whole = random((6, 5, 8))
    with tensors.plan(whole.shape) as plan:
        u, multiplier = tensors.part(plan.physical, whole).requires_grad_(), plan.multiplier.full(2, torch)
        with refused(LAST, "ndarray"):
            transforms.forward(plan, whole if is_last else u)
        with refused(LAST, "TypeError"):
            transforms.convolve(plan, *([u] if is_last else [multiplier, u]))

        loss = transforms.convolve(plan, multiplier, u).sum()
        if is_last:
            multiplier += 0
        with refused(LAST, "modified by an inplace operation"):
            loss.backward()

        if comm.size > 1:
            loss = transforms.forward(plan, u).real.sum()
            with refused("gradient of forward", "backward", code="mismatch"):
                loss.backward() if is_last else plan.backward(multiplier)

        transforms.convolve(plan, multiplier, u).sum().backward()
        assert_part(u.grad, plan.physical, np.full(whole.shape, 2))
