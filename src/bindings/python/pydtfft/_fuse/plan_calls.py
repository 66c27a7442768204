"""The calls of a plan and its spaces, on symbols."""

from collections.abc import Callable
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _reductions
from .._errors import Error
from .._libraries import library_for
from . import operations
from .graph import Node, Reduction, Transform
from .nests import mapped, values_in
from .operations import Untraceable
from .symbols import Deferred, Symbol, cells_of, current_trace

if TYPE_CHECKING:
    from .._space import Space

_ADD = "{0} + {1}"


def _transform(name: str, takes: str, gives: str, u: Any) -> Any:
    if isinstance(u, list | tuple):
        return [_transform(name, takes, gives, field) for field in u]
    trace = current_trace()
    symbol, source, target = trace.symbol_of(u), trace.spaces[takes], trace.spaces[gives]
    cells = cells_of(lambda node: Transform(name, node, takes, gives), symbol.cells)
    if symbol.element.kind != source.dtype.kind:
        raise Error(f"the input of {name} has the type {symbol.element}, but {takes} space needs {source.dtype}.")
    if symbol.extents != source._counts:
        raise Error(
            f"the input of {name} has the shape {symbol.shape}, but {takes} space needs {source._counts} on this rank."
        )
    return Symbol(cells, target._counts, target.dtype, symbol.library)


def _delivered(result: Any, out: Any) -> Any:
    if out is None:
        return result
    targets = values_in(out)
    pairs = zip(targets, values_in(result), strict=True)
    operations.deliver([(target, value) for target, value in pairs if target is not None])
    chosen = iter(targets)
    return mapped(lambda value: value if (target := next(chosen)) is None else target, result)


def _forward(plan: object, u: Any, out: Any = None) -> Any:
    return _delivered(_transform("forward", "physical", "spectral", u), out)


def _backward(plan: object, u_hat: Any, out: Any = None) -> Any:
    return _delivered(_transform("backward", "spectral", "physical", u_hat), out)


def _convolve(plan: object, multiplier: Any, u: Any, out: Any = None) -> Any:
    factor = current_trace().symbol_of(multiplier)
    return _backward(plan, mapped(lambda modes: factor * modes, _forward(plan, u)), out)


def _inline(fused: Any, arguments: tuple[Any, ...], keywords: dict[str, Any], out: Any) -> Any:
    return _delivered(fused.__wrapped__(*arguments, **keywords), out)


def _full(space: "Space", values: Any, xp: Any, single: bool) -> Symbol:
    trace = current_trace()
    library = trace.symbol_of(values).library if xp is None else library_for(xp, trace.handle.device)
    shape = space._form(ghosts=False, single=single).shape
    return operations.filled(shape, trace.axes, space.dtype, library, values)


def _reduced(name: str, space: "Space", a: Any) -> Symbol:
    if space._id.name not in current_trace().spaces:
        raise Untraceable(f"over {space.name} space")
    symbol = current_trace().symbol_of(a)
    _reductions.check(space, name, symbol.shape, symbol.element.name)
    return symbol


def _total(name: str, combine: str, space: "Space", a: Any) -> Symbol:
    nodes = [node for field in values_in(a) for node in _reduced(name, space, field).cells.flat]
    totals: list[Node] = [Reduction(name + "({0})", space._id.name, node) for node in nodes]
    return Symbol(np.array(reduce(partial(Node, combine), totals), object), (), np.dtype(float), is_weak=True)


def _bins(space: "Space", index: Any, a: Any, count: Any) -> Deferred:
    count = _reductions.count_of(count)
    terms: dict[Node, list[Node]] = {}
    for place, value in np.broadcast(_reduced("bins", space, index).cells, _reduced("bins", space, a).cells):
        terms.setdefault(place, []).append(value)
    parts = [
        Reduction("bins({0}, {1})", space._id.name, place, reduce(partial(Node, _ADD), values), bins=count)
        for place, values in terms.items()
    ]
    return Deferred(sum, (parts,), {}, count)


CALLS: dict[str, Callable[..., Any]] = {
    "forward": _forward,
    "backward": _backward,
    "convolve": _convolve,
    "inline": _inline,
    "full": _full,
    "sum": partial(_total, "sum", _ADD),
    "max": partial(_total, "maximum", "max({0}, {1})"),
    "min": partial(_total, "minimum", "min({0}, {1})"),
    "bins": _bins,
}
