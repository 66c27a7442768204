"""PyTorch's L-BFGS for parameters of which each rank has a part."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from mpi4py import MPI

from ._errors import collective_on_comm, together


class LBFGS(torch.optim.LBFGS):  # type: ignore[misc]
    """`torch.optim.LBFGS` for the sum of all ranks' losses, with its options. Making it and `step` are collective.

    Each rank gives its own part of the parameters, and its closure gives its own part of the loss. Inner products and
    norms are taken over all ranks, so all take the same steps, and call their closures equally often. Optimisers that
    work element by element, such as Adam, take no inner products, and so need no such class.

    This fits the multiplier of a convolution::

        plan = pydtfft.Plan(comm, (32, 48, 64), "float32", modes=16)
        factors = plan.multiplier.zeros(torch).requires_grad_()
        u = plan.physical.full(torch.rand(plan.physical.shape))
        optimiser = pydtfft.torch.LBFGS(comm, [factors], line_search_fn="strong_wolfe")

        def closure():
            optimiser.zero_grad()
            loss = (pydtfft.torch.convolve(plan, factors, u) - u).square().sum()
            loss.backward()
            return loss

        optimiser.step(closure)
    """

    @collective_on_comm
    def __init__(self, comm: MPI.Comm, params: Iterable[torch.Tensor], **options: Any) -> None:
        with together(comm, f"LBFGS with the options {sorted(options.items())}"):
            super().__init__(params, **options)
        self._comm = comm

    def step(self, closure: Callable[[], torch.Tensor | float]) -> torch.Tensor:
        """Takes up to `max_iter` iterations, and gives the sum of all ranks' losses before them."""
        reductions = _OverAllRanks(self._comm)

        def total_loss() -> torch.Tensor:
            reductions.is_on = False
            own = closure()
            reductions.is_on = True
            own = own.detach() if isinstance(own, torch.Tensor) else own
            return torch.tensor(reductions.of_each_rank(own).sum(), dtype=torch.float64)

        with reductions:
            return super().step(total_loss)


class _OverAllRanks(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Makes the three reductions collective by which the optimiser gets numbers from its vectors."""

    def __init__(self, comm: MPI.Comm) -> None:
        super().__init__()
        self._comm = comm
        self.is_on = True

    def of_each_rank(self, number: torch.Tensor | float) -> Any:
        """Every rank then combines them alike, which MPI's own reductions do not promise."""
        numbers = np.full(self._comm.size, float(number))
        self._comm.Allgather(MPI.IN_PLACE, numbers)
        return numbers

    def __torch_function__(
        self, function: Any, types: Any, arguments: tuple[Any, ...] = (), keywords: dict[str, Any] | None = None
    ) -> Any:
        if self.is_on and function in (torch.Tensor.dot, torch.Tensor.sum):
            own = function(*arguments)
            return own.new_tensor(self.of_each_rank(own).sum())
        if self.is_on and function is torch.Tensor.max:
            (sizes,) = arguments
            return sizes.new_tensor(self.of_each_rank(sizes.max() if sizes.numel() else 0).max())
        return function(*arguments, **(keywords or {}))
