"""A plan's transforms as functions of PyTorch that can be differentiated, any number of times.

The gradient is that of the sum of all ranks' losses. Computing it is collective, as the transform is: every rank must
call `backward` on a graph with the same transforms, and with the same inputs requiring gradients.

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
from ._plan import Plan
from ._space import Space

__all__ = ["backward", "convolve", "forward"]


def forward(plan: Plan, u: torch.Tensor) -> torch.Tensor:
    """`plan.forward(u)`, with a gradient."""
    return _Forward.apply(plan, _owned(plan.physical, u))


def backward(plan: Plan, u_hat: torch.Tensor) -> torch.Tensor:
    """`plan.backward(u_hat)`, with a gradient."""
    return _Backward.apply(plan, _owned(plan.spectral, u_hat))


def convolve(plan: Plan, multiplier: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
    """`plan.convolve(multiplier, u)`, with gradients for both."""
    return _Convolve.apply(plan, _owned(plan.multiplier, multiplier), _owned(plan.physical, u))


def _owned(space: Space, tensor: torch.Tensor) -> torch.Tensor:
    if not isinstance(tensor, torch.Tensor):
        raise Error(f"pydtfft.torch takes tensors, and not a {type(tensor).__name__}.")
    return space._owned(tensor, False)


def _kept(plan: Plan, tensor: torch.Tensor) -> torch.Tensor:
    """A tensor that the plan may spoil, since the graph may need the given one again."""
    return tensor.clone() if plan._spoils_input else tensor


@dataclass(frozen=True)
class _Weights:
    """P, or None if it is 1, and S / r."""

    physical: torch.Tensor | None
    spectral: torch.Tensor

    def times_physical(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor if self.physical is None else tensor * self.physical

    def over_physical(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor if self.physical is None else tensor / self.physical


_weights: WeakKeyDictionary[Plan, _Weights] = WeakKeyDictionary()


def _weights_of(plan: Plan) -> _Weights:
    if plan not in _weights:
        shares = [_share_of_scale(*axis) for axis in zip(plan.option("transforms"), plan.shape, strict=True)]
        ratio = math.prod(shares) ** {"backward": 1, "forward": -1}.get(plan.option("normalize"), 0)
        physical = plan.physical.weights(torch)
        _weights[plan] = _Weights(None if physical.eq(1).all() else physical, plan.spectral.weights(torch) / ratio)
    return _weights[plan]


def _share_of_scale(transform: str, n: int) -> int:
    return {"none": 1, "dft": n, "r2hc": n, "dct1": 2 * (n - 1), "dst1": 2 * (n + 1)}.get(transform, 2 * n)


def _adjoint_of_backward(plan: Plan, gradient: torch.Tensor) -> torch.Tensor:
    weights = _weights_of(plan)
    return forward(plan, weights.over_physical(gradient)) * weights.spectral


class _Forward(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, plan: Plan, u: torch.Tensor) -> torch.Tensor:
        context.plan = plan
        return plan.forward(_kept(plan, u))

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor]:
        weights = _weights_of(context.plan)
        return None, weights.times_physical(backward(context.plan, gradient / weights.spectral))


class _Backward(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, plan: Plan, u_hat: torch.Tensor) -> torch.Tensor:
        context.plan = plan
        return plan.backward(_kept(plan, u_hat))

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor]:
        return None, _adjoint_of_backward(context.plan, gradient)


class _Convolve(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, plan: Plan, multiplier: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
        context.plan = plan
        context.save_for_backward(multiplier, u if context.needs_input_grad[1] else None)
        return plan.convolve(multiplier, _kept(plan, u))

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor | None, torch.Tensor | None]:
        plan, (multiplier, u) = context.plan, context.saved_tensors
        of_multiplier = of_u = None
        if context.needs_input_grad[1]:
            product = forward(plan, u).conj() * _adjoint_of_backward(plan, gradient)
            of_multiplier = (product if multiplier.is_complex() else product.real).sum_to_size(multiplier.shape)
        if context.needs_input_grad[2]:
            weights = _weights_of(plan)
            of_u = weights.times_physical(convolve(plan, multiplier.conj(), weights.over_physical(gradient)))
        return None, of_multiplier, of_u
