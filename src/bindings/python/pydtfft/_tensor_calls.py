"""A plan's operations on plain tensors with any leading axes, as PyTorch's transforms hand them over."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import torch

from . import _core, _options
from ._adjoints import Halo
from ._libraries import Array, library_for
from ._plan import _BACKWARD, _CONVOLVE, _FORWARD, Plan
from ._space import Space

_library = library_for("torch", "cpu")

# By the id of the NumPy array, which lives as long as the plan.
_tables: WeakKeyDictionary[Plan, dict[int, torch.Tensor]] = WeakKeyDictionary()


@dataclass(frozen=True)
class TensorCalls:
    """The `Calls` of pydtfft._adjoints. They leave their arguments as they are."""

    plan: Plan
    may_copy: bool
    """True for gradients, tangents and the tensors of `vmap`, whose strides the user cannot choose."""

    def forward(self, u: torch.Tensor) -> torch.Tensor:
        return self._between(_FORWARD, self.plan.physical, self.plan.spectral, u)

    def backward(self, u_hat: torch.Tensor) -> torch.Tensor:
        return self._between(_BACKWARD, self.plan.spectral, self.plan.physical, u_hat)

    def convolve(self, multiplier: torch.Tensor, u: torch.Tensor) -> torch.Tensor:
        return self._between(_CONVOLVE, self.plan.physical, self.plan.physical, u, multiplier)

    def transpose(self, source: Space, target: Space, u: torch.Tensor) -> torch.Tensor:
        return self._between(_options.transpose_of(source._id, target._id), source, target, u)

    def halo(self, halo: Halo, u: torch.Tensor) -> torch.Tensor:
        form = halo.space._stacks[True, self._leading_of(u)]
        result = form.allocate(_library).copy_(u)
        for (part,) in self._batches(result):
            self.plan._halo(halo.space, part, halo.mode, halo.sides, halo.walls).execute(self.plan._handle.core)
        return result

    def table(self, values: Array) -> torch.Tensor:
        tables = _tables.setdefault(self.plan, {})
        if id(values) not in tables:
            tables[id(values)] = _library.from_numpy(values, self.plan._handle.place)
        return tables[id(values)]

    def where(self, mask: torch.Tensor, inside: Array, outside: Array) -> torch.Tensor:
        return torch.where(mask, inside, outside)

    def _between(
        self, operation: _core.Operation, source: Space, target: Space, u: torch.Tensor, multiplier: Array = None
    ) -> torch.Tensor:
        plan = self.plan
        result = target._stacks[False, self._leading_of(u)].allocate(_library)
        for part, out in self._batches(u, result):
            kept = part.clone() if plan._spoils_input else part
            may_copy = self.may_copy or plan._spoils_input
            plan._between(operation, source, target, kept, out, multiplier, may_copy).execute(plan._handle.core)
        return result

    def _leading_of(self, u: torch.Tensor) -> tuple[int, ...]:
        return tuple(u.shape[: -len(self.plan.shape)])

    def _batches(self, *tensors: torch.Tensor) -> Iterator[tuple[torch.Tensor, ...]]:
        """Tensors with equal leading axes, `batch` fields at a time."""
        leading, batch = self._leading_of(tensors[0]), self.plan.physical._batch
        fields = math.prod(leading)
        if len(leading) <= 1 and 1 <= fields <= batch:
            yield tensors
            return
        # Otherwise a rank with more fields would pair its last ones with the others' next call.
        with self.plan._handle.agreed(f"an operation on {fields} fields"):
            flat = [tensor.flatten(0, len(leading) - 1) for tensor in tensors]
        for first in range(0, fields, batch):
            yield tuple(tensor[first : first + batch] for tensor in flat)
