"""The primitive that stands for every operation, and its rules for JAX's transformations.

Its operands are the input, and the multiplier if it has one. That has either all of the input's mapped axes or none.
No rule skips a call because a value is known to be zero, since it may be so on this rank alone.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax._src import dispatch, util
from jax._src.interpreters import partial_eval
from jax.extend.core import Primitive, Var
from jax.interpreters import ad, batching, mlir

from .. import _core
from .._errors import Error
from .._plan import Plan
from . import _order
from ._call import Call, mapped_shape
from ._cotangents import Transposition
from ._lowering import lower

operation = Primitive("pydtfft")

util.weakref_cache_key_types.add(Plan)  # A traced program keeps its plan, but JAX's cache of results' types does not.


def _run_eagerly(*operands: jax.Array, call: Call, plan: Plan) -> Any:
    """Returns when the call is over, so that its error is raised here, as a plain call's is."""
    loan = _order.loan_of(plan)
    _order.start_afresh()
    with suppress(Error):  # That of an earlier program.
        _core.raise_xla_failure(loan.number)
    try:
        result = dispatch.apply_primitive(operation, *operands, call=call, plan=None).block_until_ready()
    except jax.errors.JaxRuntimeError:
        _order.start_afresh()
        try:
            _core.raise_xla_failure(loan.number)
        except Error as error:
            loan.eager_calls += 1
            raise error from None
        raise  # XLA failed before it came to the call.
    loan.eager_calls += 1
    return result


def _type_of_result(u: Any, *_: Any, call: Call, plan: Plan | None) -> tuple[Any, set[Any]]:
    shape = (*mapped_shape(u.shape, call.source), *call.target.shape)
    return jax.core.ShapedArray(shape, jax.dtypes.canonicalize_dtype(call.target.dtype)), {_order.collective}


def _differentiate(operands: Sequence[Any], tangents: Sequence[Any], *, call: Call, plan: Plan) -> tuple[Any, Any]:
    """An operation is linear in each operand."""
    varied = [index for index, tangent in enumerate(tangents) if not isinstance(tangent, ad.Zero)]
    roles = " and ".join(("input", "multiplier")[index] for index in varied)
    result = operation.bind(*operands, call=call.then(f"differentiated for its {roles}"), plan=plan)
    terms = [
        operation.bind(*operands[:index], tangents[index], *operands[index + 1 :], call=call.then("tangent"), plan=plan)
        for index in varied
    ]
    return result, sum(terms[1:], start=terms[0])


def _transpose(cotangent: Any, *operands: Any, call: Call, plan: Plan) -> list[Any]:
    transposition, cotangent = Transposition(plan, call, operation.bind), ad.instantiate_zeros(cotangent)
    u, *others = operands
    if ad.is_undefined_primal(u):
        return [transposition.of_input(cotangent, *others), *(None for _ in others)]
    is_mapped = others[0].aval.ndim > len(plan.shape)
    return [None, transposition.of_multiplier(cotangent, u, is_mapped)]


def _checkpoint(policy: Any, are_unknown: Sequence[bool], are_repeated: Sequence[bool], equation: Any) -> Any:
    """Splits a call between the two passes of `jax.checkpoint`, as JAX does with an operation that has no effect.

    Gives its equation in each pass, whether its result is unknown and is repeated, and the operands to be kept.
    """
    kept = [
        operand
        for operand, is_repeated in zip(equation.invars, are_repeated, strict=True)
        if isinstance(operand, Var) and not is_repeated
    ]
    if any(are_unknown):
        return None, equation, [True], [True], kept
    choice = policy(operation, *(operand.aval for operand in equation.invars), **equation.params)
    if partial_eval.ensure_enum(choice) is partial_eval.Recompute:
        return equation, equation, [False], [True], kept
    return equation, None, [False], [False], []


def _map(operands: Sequence[Any], axes: Sequence[int | None], *, call: Call, plan: Plan) -> tuple[Any, int]:
    size = next(operand.shape[axis] for operand, axis in zip(operands, axes, strict=True) if axis is not None)
    u = batching.bdim_at_front(operands[0], axes[0], size)
    others = list(operands[1:])
    field_axes = len(plan.shape)
    if others and others[0].ndim > field_axes:
        mapped = mapped_shape(u.shape, call.source)
        multiplier = batching.bdim_at_front(operands[1], axes[1], size)
        multiplier = jnp.expand_dims(multiplier, tuple(range(1, 1 + len(mapped) + field_axes - multiplier.ndim)))
        others = [jnp.broadcast_to(multiplier, (*mapped, *multiplier.shape[-field_axes:]))]
    return operation.bind(u, *others, call=call.then(f"mapped over {size}"), plan=plan), 0


operation.def_impl(_run_eagerly)
operation.def_effectful_abstract_eval(_type_of_result)
ad.primitive_jvps[operation] = _differentiate
ad.primitive_transposes[operation] = _transpose
partial_eval.partial_eval_jaxpr_custom_rules[operation] = _checkpoint
batching.primitive_batchers[operation] = _map
for _device in ("cpu", "cuda"):
    mlir.register_lowering(operation, partial(lower, _device), platform=_device)
