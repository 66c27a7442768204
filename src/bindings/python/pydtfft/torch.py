"""A plan's operations as functions of PyTorch, for `backward()`, forward-mode gradients and all of `torch.func`.

They can be differentiated any number of times. The gradient is that of the sum of all ranks' losses. Computing it is
collective, as the operation is: every rank must differentiate a graph with the same operations, and with respect to the
same inputs. Under `vmap`, the fields go through the plan `batch` at a time.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch

from . import _adjoints, _options
from ._errors import Error
from ._handle import Handle, collective
from ._lbfgs import LBFGS
from ._libraries import library_of
from ._plan import Plan
from ._space import Space
from ._tensor_calls import TensorCalls

__all__ = ["LBFGS", "backward", "convolve", "forward", "halo", "transpose"]


@collective
def forward(plan: Plan, u: torch.Tensor) -> torch.Tensor:
    """`plan.forward(u)`, with a gradient."""
    return _Linear.apply(_forward_of(plan), _fields(plan.physical, u))


@collective
def backward(plan: Plan, u_hat: torch.Tensor) -> torch.Tensor:
    """`plan.backward(u_hat)`, with a gradient."""
    return _Linear.apply(_backward_of(plan), _fields(plan.spectral, u_hat))


@collective
def convolve(plan: Plan, multiplier: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
    """`plan.convolve(multiplier, u)`, with gradients for both."""
    _check_tensor(multiplier)
    plan.multiplier._stacks[False, ()].check(library_of(torch.Tensor), multiplier, "multiplier")
    operation = _Operation(plan, "convolve", TensorCalls.convolve, partial(_adjoints.of_convolve, plan))
    return _Convolve.apply(operation, multiplier, _fields(plan.physical, u))


@collective
def transpose(plan: Plan, source: Space | str, target: Space | str, u: torch.Tensor) -> torch.Tensor:
    """`plan.transpose(source, target, u)`, with a gradient."""
    start, end = plan._space(source), plan._space(target)
    operation = _Operation(
        plan,
        "transpose",
        lambda calls, field: calls.transpose(start, end, field),
        lambda calls, gradient: _adjoints.of_transpose(calls, start, end, gradient),
    )
    return _Linear.apply(operation, _fields(start, u))


@collective
def halo(
    plan: Plan,
    space: Space | str,
    u: torch.Tensor,
    mode: str = "fill",
    sides: str | Sequence[str] | None = None,
    walls: bool = False,
) -> torch.Tensor:
    """A new tensor with what `plan.halo` would make of `u`, and with a gradient. Both have ghost cells."""
    chosen = _adjoints.Halo(plan._space(space), str(mode), _options.side_names(sides), bool(walls))
    operation = _Operation(
        plan,
        "halo",
        lambda calls, field: calls.halo(chosen, field),
        lambda calls, gradient: _adjoints.of_halo(plan, calls, chosen, gradient),
    )
    return _Linear.apply(operation, _fields(chosen.space, u, ghosts=True))


def _check_tensor(tensor: torch.Tensor) -> None:
    if not isinstance(tensor, torch.Tensor):
        raise Error(f"pydtfft.torch takes tensors, and not a {type(tensor).__name__}.")


def _fields(space: Space, tensor: torch.Tensor, ghosts: bool = False) -> torch.Tensor:
    """The tensor, if the plan takes one of its shape, with or without its ghost cells."""
    _check_tensor(tensor)
    leading = space._leading_of(tensor, "input")
    tensor = tensor if ghosts else space._owned(tensor)
    space._stacks[ghosts, leading].check(library_of(torch.Tensor), tensor, "input")
    return tensor


@dataclass(frozen=True)
class _Operation:
    """An operation that is linear in its last tensor, and its adjoint. Both take TensorCalls first."""

    plan: Plan
    name: str
    itself: Callable[..., torch.Tensor]
    adjoint: Callable[..., torch.Tensor]
    is_adjoint: bool = False
    may_copy: bool = False

    @property
    def _handle(self) -> Handle:
        return self.plan._handle

    @collective
    def run(self, *tensors: torch.Tensor) -> torch.Tensor:
        function = self.adjoint if self.is_adjoint else self.itself
        return function(TensorCalls(self.plan, self.may_copy), *tensors)

    def derived(self) -> _Operation:
        """The same one, for tensors that PyTorch has made."""
        return replace(self, may_copy=True)

    def reversed(self) -> _Operation:
        return replace(self, is_adjoint=not self.is_adjoint, may_copy=True)


def _forward_of(plan: Plan) -> _Operation:
    return _Operation(plan, "forward", TensorCalls.forward, partial(_adjoints.of_forward, plan))


def _backward_of(plan: Plan) -> _Operation:
    return _Operation(plan, "backward", TensorCalls.backward, partial(_adjoints.of_backward, plan))


# A derivative begins with an agreement, so that it cannot meet a plain operation of another rank.
class _Linear(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(operation: _Operation, u: torch.Tensor) -> torch.Tensor:
        return operation.run(u)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
        context.operation = inputs[0]

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor]:
        operation = context.operation
        with operation._handle.agreed(f"the gradient of {operation.name}"):
            adjoint = operation.reversed()
        return None, _Linear.apply(adjoint, gradient)

    @staticmethod
    def jvp(context: Any, _: None, tangent: torch.Tensor) -> torch.Tensor:
        with context.operation._handle.agreed(f"the forward-mode gradient of {context.operation.name}"):
            operation = context.operation.derived()
        return _Linear.apply(operation, tangent)

    @staticmethod
    def vmap(info: Any, axes: tuple[None, int], operation: _Operation, u: torch.Tensor) -> tuple[torch.Tensor, int]:
        return _Linear.apply(operation.derived(), u.movedim(axes[1], 0)), 0


class _Convolve(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(operation: _Operation, multiplier: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
        return operation.run(multiplier, u)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
        context.operation, multiplier, u = inputs
        context.shape = output.shape
        context.set_materialize_grads(False)  # A tangent of zeros would cost a convolution.
        context.save_for_backward(multiplier, u if context.needs_input_grad[1] else None)
        context.save_for_forward(multiplier, u)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor | None) -> tuple[None, torch.Tensor | None, torch.Tensor | None]:
        operation, plan = context.operation, context.operation.plan
        _, needs_multiplier, needs_u = context.needs_input_grad
        call = f"the gradient of convolve for {_inputs_text(needs_multiplier, needs_u)}"
        with plan._handle.agreed(call):
            multiplier, u = context.saved_tensors
            if gradient is None:
                gradient = torch.zeros(context.shape, dtype=getattr(torch, plan.dtype.name), device=multiplier.device)

        of_multiplier = of_u = None
        if needs_multiplier:
            # The two change places in an adjoint, since <g, convolve* u> is <u, convolve g>.
            field, cofield = (gradient, u) if operation.is_adjoint else (u, gradient)
            field_hat = _Linear.apply(_forward_of(plan).derived(), field)
            cofield_hat = _Linear.apply(_backward_of(plan).reversed(), cofield)
            with plan._handle.agreed(call):
                of_multiplier = _adjoints.of_multiplier(plan, field_hat, cofield_hat)
        if needs_u:
            of_u = _Convolve.apply(operation.reversed(), multiplier, gradient)
        return None, of_multiplier, of_u

    @staticmethod
    def jvp(context: Any, _: None, of_multiplier: torch.Tensor | None, of_u: torch.Tensor | None) -> torch.Tensor:
        operation = context.operation.derived()
        inputs = _inputs_text(of_multiplier is not None, of_u is not None)
        with operation._handle.agreed(f"the forward-mode gradient of convolve for {inputs}"):
            multiplier, u = context.saved_tensors
        if of_multiplier is None:
            return _Convolve.apply(operation, multiplier, of_u)
        tangent = _Convolve.apply(operation, of_multiplier, u)
        return tangent if of_u is None else tangent + _Convolve.apply(operation, multiplier, of_u)

    @staticmethod
    def vmap(
        info: Any, axes: tuple[Any, ...], operation: _Operation, multiplier: torch.Tensor, u: torch.Tensor
    ) -> tuple[torch.Tensor, int]:
        _, multiplier_axis, u_axis = axes
        operation = operation.derived()
        if multiplier_axis is None:
            return _Convolve.apply(operation, multiplier, u.movedim(u_axis, 0)), 0
        with operation._handle.agreed(f"convolve with {info.batch_size} multipliers"):
            fields = [u] * info.batch_size if u_axis is None else u.unbind(u_axis)
            pairs = zip(multiplier.unbind(multiplier_axis), fields, strict=True)
        return torch.stack([_Convolve.apply(operation, *pair) for pair in pairs]), 0


def _inputs_text(has_multiplier: bool, has_u: bool) -> str:
    return "its " + " and ".join(name for name, has in (("multiplier", has_multiplier), ("input", has_u)) if has)
