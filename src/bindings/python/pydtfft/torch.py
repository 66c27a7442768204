"""A plan's transforms as functions of PyTorch that can be differentiated, any number of times.

The gradient is that of the sum of all ranks' losses. Computing it is collective, as the transform is: every rank must
call `backward` on a graph with the same transforms, and with the same inputs requiring gradients.
Forward-mode gradients are refused.

The adjoint of each transform is the other one between two weightings. With the weights P of physical space and S of
spectral space, and the ratio r of the forward transform's scale to the backward one's:

    adjoint(forward) = r P backward / S        adjoint(backward) = S forward / (r P)
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import torch

from ._errors import Error
from ._handle import collective
from ._libraries import Torch
from ._plan import Plan
from ._space import Space

__all__ = ["backward", "convolve", "forward"]

_library = Torch(torch)


@collective
def forward(plan: Plan, u: torch.Tensor) -> torch.Tensor:
    """`plan.forward(u)`, with a gradient."""
    return _Forward.apply(plan, _owned(plan.physical, u))


@collective
def backward(plan: Plan, u_hat: torch.Tensor) -> torch.Tensor:
    """`plan.backward(u_hat)`, with a gradient."""
    return _Backward.apply(plan, _owned(plan.spectral, u_hat))


@collective
def convolve(plan: Plan, multiplier: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
    """`plan.convolve(multiplier, u)`, with gradients for both."""
    return _Convolve.apply(plan, _owned(plan.multiplier, multiplier), _owned(plan.physical, u))


def _owned(space: Space, tensor: torch.Tensor) -> torch.Tensor:
    if not isinstance(tensor, torch.Tensor):
        raise Error(f"pydtfft.torch takes tensors, and not a {type(tensor).__name__}.")
    _library.check_no_tangent(tensor)
    return space._owned(tensor, False)


def _kept(plan: Plan, tensor: torch.Tensor) -> torch.Tensor:
    """A tensor that the plan may spoil, since the graph may need the given one again."""
    return tensor.clone() if plan._spoils_input else tensor


@dataclass(frozen=True)
class _Weights:
    """P, or None if it is 1, and S / r."""

    physical: torch.Tensor | None
    spectral: torch.Tensor

    def scale_physical(self, result: torch.Tensor) -> torch.Tensor:
        return result if self.physical is None else result.mul_(self.physical)

    def over_physical(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor if self.physical is None else tensor / self.physical


_weights: WeakKeyDictionary[Plan, _Weights] = WeakKeyDictionary()


def _weights_of(plan: Plan) -> _Weights:
    if plan not in _weights:
        ratio = _ratio_of_scales(plan)
        physical = plan.physical.weights(torch)
        _weights[plan] = _Weights(None if physical.eq(1).all() else physical, plan.spectral.weights(torch) / ratio)
    return _weights[plan]


def _ratio_of_scales(plan: Plan) -> float:
    points = math.prod(map(_share_of_scale, plan.option("transforms"), plan.shape))
    ratios = {"backward": points, "forward": 1 / points, "ortho": 1, "none": 1}
    return ratios[plan.option("normalize")]


def _share_of_scale(transform: str, n: int) -> int:
    return {"none": 1, "dft": n, "r2hc": n, "dct1": 2 * (n - 1), "dst1": 2 * (n + 1)}.get(transform, 2 * n)


# A backward pass begins with an agreement, so that it cannot meet a plain transform of another rank. What follows its
# last collective call works in place, since one rank must not run out of memory there alone.
class _Forward(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, plan: Plan, u: torch.Tensor) -> torch.Tensor:
        context.plan = plan
        return plan.forward(_kept(plan, u))

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor]:
        plan = context.plan
        with plan._handle.agreed("the gradient of forward"):
            weights = _weights_of(plan)
            weighted = gradient / weights.spectral
        return None, weights.scale_physical(backward(plan, weighted))


class _Backward(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, plan: Plan, u_hat: torch.Tensor) -> torch.Tensor:
        context.plan = plan
        return plan.backward(_kept(plan, u_hat))

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor]:
        plan = context.plan
        with plan._handle.agreed("the gradient of backward"):
            weights = _weights_of(plan)
            weighted = weights.over_physical(gradient)
        return None, forward(plan, weighted).mul_(weights.spectral)


class _Convolve(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, plan: Plan, multiplier: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
        context.plan = plan
        context.save_for_backward(multiplier, u if context.needs_input_grad[1] else None)
        return plan.convolve(multiplier, _kept(plan, u))

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor | None, torch.Tensor | None]:
        plan = context.plan
        _, needs_multiplier, needs_u = context.needs_input_grad
        needed = [name for name, needs in (("multiplier", needs_multiplier), ("input", needs_u)) if needs]
        call = f"the gradient of convolve for its {' and '.join(needed)}"
        with plan._handle.agreed(call):
            multiplier, u = context.saved_tensors
            weights = _weights_of(plan)
            weighted = weights.over_physical(gradient)

        of_multiplier = of_u = None
        if needs_multiplier:
            u_hat, weighted_hat = forward(plan, u), forward(plan, weighted)
            with plan._handle.agreed(call):
                product = u_hat.conj() * weighted_hat.mul_(weights.spectral)
                of_multiplier = (product if multiplier.is_complex() else product.real).sum_to_size(multiplier.shape)
        if needs_u:
            of_u = weights.scale_physical(convolve(plan, multiplier.conj(), weighted))
        return None, of_multiplier, of_u
