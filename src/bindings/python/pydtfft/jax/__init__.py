"""A plan's operations as functions of JAX, for `jit`, `grad`, `jvp`, `vmap`, `scan` and their compositions.

They take and give this rank's part, as an array on one device. All ranks make the same calls, and differentiate and
map over the same arguments. The gradient is that of the sum of all ranks' losses.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, wraps
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np

from .._adjoints import Halo
from .._errors import Error
from .._form import Form
from .._libraries import Shape
from .._options import side_names
from .._plan import Plan
from .._space import Space
from . import _order
from ._call import Call, call_of, call_of_halo, is_halo
from ._primitive import operation

__all__ = ["backward", "convolve", "forward", "halo", "transpose"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _collective(function: _Function) -> _Function:
    """An exception that keeps this rank from making the call, or from tracing it, is an error on all ranks."""

    @wraps(function)
    def refusing(plan: Plan, /, *arguments: Any, **keywords: Any) -> Any:
        if not isinstance(plan, Plan):
            raise Error(f"the first argument is a {type(plan).__name__}, but must be a pydtfft.Plan.")
        loan = _order.loan_of(plan)
        calls = loan.eager_calls
        try:
            return function(plan, *arguments, **keywords)
        except Exception as error:
            if loan.eager_calls == calls:  # Otherwise this rank has taken part, and nobody waits for it.
                _order.wait()
                plan._handle.refuse(error)
            raise

    return cast(_Function, refusing)


@_collective
def forward(plan: Plan, u: jax.Array) -> jax.Array:
    """`plan.forward(u)`."""
    return _apply(plan, partial(call_of, plan, "forward", plan.physical, plan.spectral), plan.physical, u)


@_collective
def backward(plan: Plan, u_hat: jax.Array) -> jax.Array:
    """`plan.backward(u_hat)`."""
    return _apply(plan, partial(call_of, plan, "backward", plan.spectral, plan.physical), plan.spectral, u_hat)


@_collective
def convolve(plan: Plan, multiplier: jax.Array, u: jax.Array) -> jax.Array:
    """`plan.convolve(multiplier, u)`, with derivatives for both."""
    return _apply(plan, partial(call_of, plan, "convolve", plan.physical, plan.physical), plan.physical, u, multiplier)


@_collective
def transpose(plan: Plan, source: Space | str, target: Space | str, u: jax.Array) -> jax.Array:
    """`plan.transpose(source, target, u)`."""
    source, target = plan._space(source), plan._space(target)
    return _apply(plan, partial(call_of, plan, "transpose", source, target), source, u)


@_collective
def halo(
    plan: Plan,
    space: Space | str,
    u: jax.Array,
    mode: str = "fill",
    sides: str | Sequence[str] | None = None,
    walls: bool = False,
) -> jax.Array:
    """What `plan.halo` makes of `u`, as a new array. Both include their ghost cells."""
    chosen = Halo(plan._space(space), mode, side_names(sides), bool(walls))
    return _apply(plan, partial(call_of_halo, plan, chosen), chosen.space, u)


def _apply(plan: Plan, call_for: Callable[[Shape], Call], source: Space, u: Any, multiplier: Any = None) -> jax.Array:
    """`call_for` takes the axis of the fields."""
    call = call_for(source._leading)
    try:
        _expect_array(u, "input")
        leading = u.shape[: -len(plan.shape)]
        if len(leading) <= 1 and 1 <= math.prod(leading) <= plan.option("batch"):
            call = call_for(leading)
        operands = [_checked(u if is_halo(call.kind) else source._owned(u), call.source, "input")]
        if call.multiplier is not None:
            _expect_array(multiplier, "multiplier")
            operands.append(_checked(multiplier, call.multiplier, "multiplier"))
    except Error as error:
        if not plan._handle.is_checked or plan._handle.comm.size == 1:
            raise
        # The others may come to this call only after calls of other plans, so the refusal takes its place in the order.
        call = replace(call, refusal=str(error))
        operands = [_stand_in(array, form) for array, form in zip((u, multiplier), call.operands, strict=False)]
    result: jax.Array = operation.bind(*operands, call=call, plan=plan)
    return result


def _expect_array(array: Any, role: str) -> None:
    if not isinstance(array, jax.Array | np.ndarray) or np.ma.is_masked(array):
        raise Error(f"the {role} is a {type(array).__name__}, but pydtfft.jax takes an array of JAX.")
    if isinstance(array, jax.Array) and not isinstance(array, jax.core.Tracer) and len(array.devices()) > 1:
        raise Error(
            f"the {role} lies on {len(array.devices())} devices, but a call takes this rank's part on one."
            " Give it array.addressable_data(0)."
        )


def _checked(array: Any, form: Form, role: str) -> Any:
    if jax.dtypes.canonicalize_dtype(form.dtype) != form.dtype:
        raise Error(
            f"{form.space} space needs {form.dtype}, but JAX has double precision switched off. Call"
            ' jax.config.update("jax_enable_x64", True) first, or make the plan in single precision.'
        )
    for what, given, needed in (("type", array.dtype, form.dtype), ("shape", array.shape, form.shape)):
        if given != needed:
            raise Error(f"the {role} has the {what} {given}, but {form.space} space needs {needed} on this rank.")
    return array


def _stand_in(array: Any, form: Form) -> jax.Array:
    """An operand for a refused call. It depends on the array, so that JAX moves and differentiates the call alike."""
    value = array.sum().real if isinstance(array, jax.core.Tracer) else 0
    return jnp.full(form.shape, value, jax.dtypes.canonicalize_dtype(form.dtype))
