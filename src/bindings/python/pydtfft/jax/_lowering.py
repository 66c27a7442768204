"""Turns a call into one of XLA's, whose handler is in xla.cpp."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax._src.core import abstract_token
from jax.interpreters import mlir

from .. import _core, _options
from .._form import Form
from .._plan import Plan
from . import _order
from ._call import Call, is_halo, mapped_shape

_TARGET = "pydtfft"

for _platform in ("cpu", "CUDA"):
    jax.ffi.register_ffi_target(_TARGET, _core.xla_handler(), _platform)


def lower(device: str, context: Any, *operands: Any, call: Call, plan: Plan | None) -> list[Any]:
    if plan is not None:
        context.module_context.add_keepalive(plan)
    refusal = call.refusal
    if not call.source.device.startswith(device) and not refusal:
        refusal = (
            f"JAX runs this call on {device}, but the plan's device is {call.source.device}."
            f" Make the plan with device='{device}', or put the arrays on its device."
        )
    with_token = context.replace(avals_in=[abstract_token, *context.avals_in], tokens_in=mlir.TokenSet({}))
    token = context.tokens_in.get(_order.collective)
    token, result = mlir.lower_fun(partial(_call_handler, call, refusal))(with_token, token, *operands)
    context.set_tokens_out(mlir.TokenSet({_order.collective: token}))
    return [result]


def _call_handler(call: Call, refusal: str, token: Any, *operands: jax.Array) -> tuple[Any, jax.Array]:
    buffers = [_laid_out(form, operand) for form, operand in zip(call.operands, operands, strict=True)]
    mapped = mapped_shape(operands[0].shape, call.source)
    dtype = jax.dtypes.canonicalize_dtype(call.target.dtype)
    results = [abstract_token, jax.ShapeDtypeStruct((math.prod(mapped), call.target.size), dtype)]

    # An input that the plan writes to is a result as well. XLA copies it first if it is needed again.
    aliases = {}
    if is_halo(call.kind):
        aliases = {1: 1}
    elif call.spoils_input:
        aliases = {1: 2}
        results.append(jax.ShapeDtypeStruct(buffers[0].shape, buffers[0].dtype))

    numbers = {
        "plan": call.plan,
        "type": call.kind.value,
        "source": call.spaces[0].value,
        "target": call.spaces[1].value,
        "sides": _options.sides_of(call.sides, call.walls).value,
        "fields": call.source.fields if call.source.fields < call.source.batch else 0,
        "input_bytes": call.source.dtype.itemsize,
        "output_bytes": call.target.dtype.itemsize,
        "multiplier_bytes": call.operands[-1].dtype.itemsize,
    }
    attributes: dict[str, Any] = {key: np.int64(number) for key, number in numbers.items()}
    handler = jax.ffi.ffi_call(_TARGET, results, has_side_effect=True, input_output_aliases=aliases)
    name = repr(call) if len(call.history) > 1 else ""  # The plan agrees on the operation itself.
    token, output, *_ = handler(token, *buffers, **attributes, name=name, refusal=refusal)

    result = jax.ShapeDtypeStruct((*mapped, *call.target.shape), dtype)
    return token, jax.linear_transpose(partial(_laid_out, call.target), result)(output)[0]


def _laid_out(form: Form, array: jax.Array) -> jax.Array:
    """The plan's buffers, as one row for each mapped index. This costs nothing for C order without gaps."""
    rows = math.prod(mapped_shape(array.shape, form))
    if array.size == 0:
        return jnp.zeros((rows, form.size), array.dtype)
    long_axes = [axis for axis, length in enumerate(form.shape) if length > 1]
    strides = [form.strides[axis] for axis in long_axes]
    slowest_first = np.argsort(strides)[::-1]
    array = array.reshape(rows, *(form.shape[axis] for axis in long_axes), 1)
    array = array.transpose(0, *(1 + slowest_first), -1)
    for stride in sorted(strides):
        array = _padded(array, 0, stride).reshape(*array.shape[:-2], -1)
    return _padded(array, form.offset, form.size)


def _padded(array: jax.Array, offset: int, size: int) -> jax.Array:
    """The array with its last axis at an offset within a size."""
    widths = [(0, 0, 0)] * (array.ndim - 1) + [(offset, size - offset - array.shape[-1], 0)]
    return lax.pad(array, np.zeros((), array.dtype), widths)
