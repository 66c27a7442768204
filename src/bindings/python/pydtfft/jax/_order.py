"""Keeps the calls of all plans in the order in which the program made them, and a plan alive until its calls are over.

The calls have an ordered effect. JAX then passes a token from each to the next, also from one compiled program to the
next, so that XLA cannot reorder, merge or drop them. A plain call of a plan first waits for the last token.

JAX has no public interface for effects of one's own, so this module uses its private ones, and wraps two of its private
functions.
"""

import atexit
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any
from weakref import WeakKeyDictionary, finalize

import jax
from jax._src import dispatch, effects
from jax._src.interpreters import partial_eval
from mpi4py import MPI

from .. import _core, _handle
from .._errors import Error
from .._plan import Plan


class _Collective(effects.Effect):  # type: ignore[misc]
    def __repr__(self) -> str:
        return "a call of pydtfft.jax, which takes this rank's part on one device"


collective = _Collective()

for _effects in (
    effects.ordered_effects,
    effects.lowerable_effects,
    effects.control_flow_allowed_effects,
    effects.custom_derivatives_allowed_effects,
    effects.remat_allowed_effects,
):
    _effects.add_type(_Collective)


def _keeping_calls(new_recipe: Callable[..., Any]) -> Callable[..., Any]:
    """Makes partial evaluation keep whatever has a call in it, even if this rank ignores the results.

    JAX's own list, `partial_eval_kept_effects`, has no say in `checkpoint`, `cond` and `while_loop`.
    """

    @wraps(new_recipe)
    def keeping(trace: Any, *arguments: Any, **keywords: Any) -> Any:
        recipe = new_recipe(trace, *arguments, **keywords)
        if collective in recipe.effects:
            trace.effect_handles.append(partial_eval.EffectHandle(recipe.in_tracers, recipe))
        return recipe

    return keeping


def _passing_token_on(get_token: Callable[..., Any]) -> Callable[..., Any]:
    """Hands one program's token straight to the next on the same device, so that XLA does the waiting.

    JAX would wait for it on the host and make a new one, which leaves a GPU idle for as long as a transform takes.
    """

    @wraps(get_token)
    def passing(tokens: Any, effect: Any, devices: Any) -> Any:
        token = tokens.current_tokens.get(effect) if effect is collective else None
        if token is not None and token._buf.devices() == set(devices):
            return token
        return get_token(tokens, effect, devices)

    return passing


# Both behave as before for programs that make no call of pydtfft.
partial_eval.new_eqn_recipe = _keeping_calls(partial_eval.new_eqn_recipe)
dispatch.RuntimeTokenSet.get_token_input = _passing_token_on(dispatch.RuntimeTokenSet.get_token_input)


def wait() -> bool:
    """Waits for the calls that this thread has handed to XLA, and says whether they succeeded.

    The error of a failed program is not lost, since JAX raises it when any of its results is used.
    """
    try:
        if (token := dispatch.runtime_tokens.current_tokens.get(collective)) is not None:
            token.block_until_ready()
    except jax.errors.JaxRuntimeError:
        return False
    return True


def start_afresh() -> None:
    """Waits, and drops the token, which would pass a failure on to every later program.

    All ranks must drop it at the same place among their calls, so only what is collective does this.
    """
    tokens = dispatch.runtime_tokens
    if collective in tokens.current_tokens:
        if not wait():
            tokens.output_runtime_tokens.clear()
        del tokens.current_tokens[collective]


_handle.before_plain_calls.append(start_afresh)
atexit.register(start_afresh)


@dataclass
class Loan:
    """A plan that XLA may run."""

    number: int
    eager_calls: int = 0
    """Those outside compiled programs that this rank has taken part in, whatever their outcome."""


_loans: WeakKeyDictionary[Plan, Loan] = WeakKeyDictionary()


def loan_of(plan: Plan) -> Loan:
    handle = plan._handle
    comm = handle.comm  # This refuses a closed plan.
    if plan not in _loans:
        if MPI.Query_thread() != MPI.THREAD_MULTIPLE:
            raise Error(
                "XLA makes its calls on threads of its own, while Python goes on, so MPI must run with"
                " MPI_THREAD_MULTIPLE. Leave mpi4py.rc.thread_level at its default.",
                "unsupported",
            )
        _wait_in_finalize(comm.size > 1)
        _loans[plan] = Loan(_core.lend_to_xla(handle.core))
        handle.before_close = finalize(handle, _withdraw, _loans[plan].number)  # At the latest at exit.
    return _loans[plan]


def _withdraw(number: int) -> None:
    try:
        wait()
    finally:
        _core.withdraw_from_xla(number)


@cache
def _wait_in_finalize(has_several_ranks: bool) -> None:
    """Makes MPI_Finalize wait for XLA's calls, before the library's own hook tells the other ranks that this one left.

    MPI runs the latest hook first, and the library adds its own with the first plan of several ranks. The argument is
    the key of the cache, so that this hook is added again after that one.
    """

    def on_finalize(*_: object) -> None:
        wait()

    MPI.COMM_SELF.Set_attr(MPI.Comm.Create_keyval(delete_fn=on_finalize), has_several_ranks)
