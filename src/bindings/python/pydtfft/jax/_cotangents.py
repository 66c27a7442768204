"""Takes the cotangent of a call's result to that of an operand. The mathematics is in `pydtfft._adjoints`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import jax
import jax.numpy as jnp

from .. import _adjoints, _core
from .._adjoints import Halo
from .._libraries import Array
from .._plan import Plan
from .._space import Space
from ._call import Call, call_of, call_of_halo, mapped_shape


@dataclass(frozen=True)
class Transposition:
    """The transposes of one call, and the `Calls` through which the adjoints work."""

    plan: Plan
    call: Call
    bind: Callable[..., jax.Array]

    def of_input(self, cotangent: jax.Array, multiplier: Array = None) -> jax.Array:
        plan, kinds = self.plan, _core.OperationType
        source, target = (plan._space(space.name) for space in self.call.spaces)
        gradient = cotangent.conj()  # JAX's cotangent is the conjugate of the gradient.
        match self.call.kind:
            case kinds.forward:
                result = _adjoints.of_forward(plan, self, gradient)
            case kinds.backward:
                result = _adjoints.of_backward(plan, self, gradient)
            case kinds.convolve:
                result = _adjoints.of_convolve(plan, self, multiplier, gradient)
            case kinds.transpose:
                result = _adjoints.of_transpose(self, source, target, gradient)
            case kind:
                halo = Halo(source, "fill" if kind == kinds.halo_fill else "add", self.call.sides, self.call.walls)
                result = _adjoints.of_halo(plan, self, halo, gradient)
        return result.conj()

    def of_multiplier(self, cotangent: jax.Array, u: jax.Array, is_mapped: bool) -> jax.Array:
        product = partial(_adjoints.of_multiplier, self.plan)
        if is_mapped:
            for _ in mapped_shape(u.shape, self.call.source):
                product = jax.vmap(product)
        return product(self.forward(u), _adjoints.of_backward(self.plan, self, cotangent.conj())).conj()

    def forward(self, u: jax.Array) -> jax.Array:
        return self._between("forward", self.plan.physical, self.plan.spectral, u)

    def backward(self, u_hat: jax.Array) -> jax.Array:
        return self._between("backward", self.plan.spectral, self.plan.physical, u_hat)

    def convolve(self, multiplier: jax.Array, u: jax.Array) -> jax.Array:
        return self._between("convolve", self.plan.physical, self.plan.physical, u, multiplier)

    def transpose(self, source: Space, target: Space, u: jax.Array) -> jax.Array:
        return self._between("transpose", source, target, u)

    def halo(self, halo: Halo, u: jax.Array) -> jax.Array:
        return self._run(call_of_halo(self.plan, halo, self.call.leading), u)

    def table(self, values: Array) -> jax.Array:
        return jnp.asarray(values, jax.dtypes.canonicalize_dtype(values.dtype))

    def where(self, mask: jax.Array, inside: Array, outside: Array) -> jax.Array:
        return jnp.where(mask, inside, outside)

    def _between(self, name: str, source: Space, target: Space, *operands: jax.Array) -> jax.Array:
        return self._run(call_of(self.plan, name, source, target, self.call.leading), *operands)

    def _run(self, call: Call, *operands: jax.Array) -> jax.Array:
        call = replace(call, history=(*self.call.history, "transposed"), refusal=self.call.refusal)
        return self.bind(*operands, call=call, plan=self.plan)
