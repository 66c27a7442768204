"""The operations that can be traced, with NumPy's rules for their shapes and types."""

import operator
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from .._errors import Error
from .._libraries import DType, Shape, Torch
from .graph import Node, constant
from .symbols import OPERATORS, Cells, Symbol, cells_of, current_trace, for_cupy


class Untraceable(Exception):
    """An operation that cannot be traced with these operands. The text follows its name in an error."""


# By NumPy's names. A truth value is 0 or 1.
_FOR_ALL = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1}",
    "power": "{0} ^ {1}",
    "negative": "-{0}",
    "positive": "+{0}",
    "square": "{0} * {0}",
    "absolute": "abs({0})",
    "conjugate": "conj({0})",
    "exp": "exp({0})",
    "equal": "{0} == {1}",
    "not_equal": "{0} != {1}",
    "logical_and": "({0} != 0) * ({1} != 0)",
    "logical_or": "max({0} != 0, {1} != 0)",
    "logical_xor": "({0} != 0) != ({1} != 0)",
    "logical_not": "{0} == 0",
}
_FOR_REAL = {
    **{name: name + "({0})" for name in ("sqrt", "log", "sin", "cos", "tanh", "floor")},
    "minimum": "min({0}, {1})",
    "maximum": "max({0}, {1})",
    "less": "{0} < {1}",
    "less_equal": "{0} <= {1}",
    "greater": "{0} > {1}",
    "greater_equal": "{0} >= {1}",
}
_FOR_TRUTH = {
    "add": "max({0}, {1})",
    "bitwise_and": "{0} * {1}",
    "bitwise_or": "max({0}, {1})",
    "bitwise_xor": "{0} != {1}",
    "invert": "1 - {0}",
}

# Other spellings, most of them PyTorch's.
ALIASES = OPERATORS | {
    "div": "divide",
    "true_divide": "divide",
    "fabs": "absolute",
    "conj": "conjugate",
    "conj_physical": "conjugate",
    "bitwise_not": "invert",
    "clamp": "clip",
    "clone": "copy",
    "to": "astype",
}


def _example_of(element: DType, is_weak: bool, has_axes: bool) -> Any:
    one = np.ones(1, element)
    if is_weak:
        return one.item()
    return one if has_axes else one[0]


@cache
def _element_of(name: str, *operands: tuple[DType, bool, bool]) -> DType:
    """The type that NumPy gives. It raises what NumPy raises, as for the difference of two masks."""
    return np.asarray(getattr(np, name)(*(_example_of(*operand) for operand in operands))).dtype


def _promoted(name: str, operands: list[Symbol], *others: Symbol) -> DType:
    if not any(isinstance(operand.library, Torch) for operand in (*operands, *others)):
        return _element_of(name, *((each.element, each.is_weak, bool(each.shape)) for each in operands))
    # In PyTorch, neither integers nor numbers raise the precision.
    kind = _element_of(name, *((each.element, False, True) for each in operands)).kind
    if kind not in "fc":
        return np.dtype(bool if kind == "b" else np.int64)
    precise = [np.finfo(each.element).dtype for each in operands if each.shape and each.element.kind in "fc"]
    return np.result_type(*(precise or [current_trace().real]), np.complex64 if kind == "c" else np.float32)


def _broadcast(*shapes: Shape) -> Shape:
    if len({shape for shape in shapes if shape}) <= 1:
        return max(shapes)
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise Error(
            f"arrays of the shapes {' and '.join(map(str, shapes))} cannot be broadcast together. They must lie in one"
            " space, physical or spectral."
        ) from None


def _combined(pattern: str, operands: list[Symbol], element: DType, is_weak: bool = False) -> Symbol:
    extents = _broadcast(*(operand.extents for operand in operands))
    cells = cells_of(partial(Node, pattern), *(operand.cells for operand in operands))
    library = next((operand.library for operand in operands if operand.library), None)
    return Symbol(cells, extents, element, library, is_weak=is_weak)


def elementwise(
    name: str, function: Any, *given: Any, out: Any = None, where: Any = None, **others: Any
) -> Symbol | None:
    """One of the ufuncs. `function` is how it was called."""
    count = getattr(np, name).nin
    if others or len(given) != count or (where is not None and out is None):
        raise Untraceable(f"with the keyword {next(iter(others))}" if others else "with these arguments")
    operands = [current_trace().symbol_of(value) for value in given]
    is_weak = getattr(function, "__module__", None) == "_operator" and all(each.is_weak for each in operands)
    if is_weak and not name.startswith("bitwise"):  # Python's own truth values count as integers.
        operands = [cast(each, np.dtype(int), True) if each.element.kind == "b" else each for each in operands]
    kinds = {operand.element.kind for operand in operands}
    pattern = (_FOR_TRUTH.get(name) if kinds == {"b"} else None) or _FOR_ALL.get(name)
    pattern = pattern or (_FOR_REAL.get(name) if "c" not in kinds else None)
    if pattern is None:
        raise Untraceable("of complex values" if name in _FOR_REAL else "of values that are not masks")
    result = _combined(pattern, operands, _promoted(name, operands), is_weak)
    if out is None:
        return result
    target = writable(out[0] if isinstance(out, tuple) else out)
    result = kept_in_kind(name, result, target)
    assign(target, result if where is None else choose(where, result, target))
    return target


def choose(condition: Any, *choices: Any) -> Symbol:
    if len(choices) != 2:
        raise Untraceable("without its two choices")
    truth, one, other = map(current_trace().symbol_of, (condition, *choices))
    pattern = "where({0} != 0, {1}, {2})" if truth.element.kind == "c" else "where({0}, {1}, {2})"
    return _combined(pattern, [truth, one, other], _promoted("multiply", [one, other], truth))


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    a = _copy(a)
    for name, limit in (("maximum", a_min), ("maximum", min), ("minimum", a_max), ("minimum", max)):
        a = a if limit is None else elementwise(name, None, a, limit)
    return a


def cast(value: Symbol, element: DType, is_weak: bool = False) -> Symbol:
    kinds = value.element.kind + element.kind
    if kinds[0] == "c" and kinds[1] not in "cb":
        raise Error(f"a complex value is stored as {element}, which would lose its imaginary part. Take its .real.")
    if kinds[0] != "b" and kinds[1] == "b":
        return _combined("{0} != 0", [value], element)
    if kinds in ("fi", "fu"):
        return _combined("where({0} < 0, -floor(-{0}), floor({0}))", [value], element)
    if kinds[0] != "c" and kinds[1] == "c":
        return _combined("{0} + 0*i", [value], element)
    return Symbol(value.cells.copy(), value.extents, element, value.library, is_weak=is_weak)


def _element_named(dtype: Any) -> DType:
    """A type that holds whatever the formula calculates."""
    try:
        element = np.dtype(str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else dtype)
    except TypeError:
        raise Untraceable(f"with {dtype!r}") from None
    least_bits = np.finfo(current_trace().real).bits
    is_wide = np.finfo(element).bits >= least_bits if element.kind in "fc" else element.itemsize >= 4
    if element.kind != "b" and (element.kind not in "ifc" or not is_wide):
        raise Untraceable(f"with the narrow type {element}")
    return element


def _astype(a: Symbol, dtype: Any, *, copy: bool | None = None) -> Symbol:
    element = a.element if dtype == a.dtype else _element_named(dtype)
    copies = not isinstance(a.library, Torch) if copy is None else copy
    return cast(a, element) if copies or element != a.element else a


def _copy(a: Any, order: str = "K") -> Symbol:
    symbol = current_trace().symbol_of(a)
    return cast(symbol, symbol.element)


def filled(shape: Shape, axes: int, element: DType, like: Any, value: Any) -> Symbol:
    """A new array, whose last `axes` are the plan's. `like` is its library."""
    split = len(shape) - axes
    array = Symbol(np.full(shape[:split], constant(0), object), shape[split:], element, like)
    assign(array, value)
    return array


def _full_like(a: Symbol, fill_value: Any, dtype: Any = None) -> Symbol:
    element = a.element if dtype is None else _element_named(dtype)
    return filled(a.shape, len(a.extents), element, a.library, fill_value)


def _part(part: str, a: Symbol) -> Symbol:
    if a.element.kind == "c":
        return a.with_cells(a.stored, part)
    return a if part == "re" else _full_like(a, 0)


def _leading_axis(axis: Any, cells: Cells, symbol: Symbol, more: int = 0) -> int:
    """An axis among the leading ones, of which there are `more` after the operation."""
    if isinstance(axis, int | np.integer):
        place = int(axis) + (symbol.ndim + more if axis < 0 else 0)
        if 0 <= place < cells.ndim + more:
            return place
    raise Untraceable("along an axis of the plan")


def _stack(arrays: Any, axis: int = 0, *, dim: int | None = None) -> Symbol:
    symbols = [current_trace().symbol_of(array) for array in arrays]
    if len({symbol.shape for symbol in symbols}) > 1 or len(symbols[0].extents) < current_trace().axes:
        raise Untraceable(f"of the shapes {[symbol.shape for symbol in symbols]}")
    element = reduce(np.promote_types, (symbol.element for symbol in symbols))
    cells = [cast(symbol, element).cells for symbol in symbols]
    place = _leading_axis(axis if dim is None else dim, cells[0], symbols[0], 1)
    return Symbol(np.stack(cells, place), symbols[0].extents, element, symbols[0].library)


def _sum(a: Symbol, axis: Any = None, *, dim: Any = None) -> Symbol:
    terms = cast(a, np.dtype(np.int64)) if a.element.kind in "biu" else _copy(a)
    cells = np.moveaxis(terms.cells, _leading_axis(axis if dim is None else dim, terms.cells, a), 0)
    add = partial(cells_of, partial(Node, _FOR_ALL["add"]))
    return terms.with_cells(reduce(add, (cells[index, ...] for index in range(len(cells)))))


def _leading_key(a: Symbol, key: Any) -> tuple[Any, ...]:
    """The part of an index that concerns the leading axes. The rest must take the plan's axes whole."""
    entries = list(key) if isinstance(key, tuple) else [key]
    is_plain = all(isinstance(entry, int | np.integer | slice | list | type(None) | type(...)) for entry in entries)
    if not is_plain:
        raise Untraceable("by an array")
    whole = [slice(None)] * (a.ndim - sum(entry is not None and entry is not ... for entry in entries))
    place = entries.index(...) if ... in entries else len(entries)
    entries[place : place + 1] = whole
    split = len(entries) - len(a.extents)
    if any(entry != slice(None) for entry in entries[split:]) or (split and len(a.extents) < current_trace().axes):
        raise Untraceable("along an axis of the plan")
    return (*entries[:split], ...)


def _getitem(a: Any, key: Any) -> Symbol:
    symbol = current_trace().symbol_of(a)
    view = symbol.with_cells(symbol.stored[_leading_key(symbol, key)])
    if symbol.array is not None and np.shares_memory(view.stored, symbol.stored):
        view.array, view.is_fixed = symbol.array[key], symbol.is_fixed
    return view


def _is_mask(key: Any) -> bool:
    return bool(getattr(key, "shape", ())) and "bool" in str(key.dtype)


def _setitem(a: Any, key: Any, value: Any) -> None:
    target, trace = writable(a), current_trace()
    if _is_mask(key):
        mask, value = trace.symbol_of(key), trace.symbol_of(value)
        if mask.shape != target.shape or value.shape:
            raise Untraceable("with a mask, other than a number with a mask of the array's shape,")
        assign(target, choose(mask, cast(value, target.element), target))
        return
    try:
        place = _leading_key(target, key)
    except Untraceable:
        view = trace.view_of("indexing", operator.getitem, (target, key), {})
        if view is None:
            raise
        assign(view, value)
        return
    view = target.with_cells(target.stored[place])
    view.is_fixed = target.is_fixed
    assign(view, value)
    target.stored[place] = view.stored  # A list as an index gives a copy.


def writable(target: Any) -> Symbol:
    if not isinstance(target, Symbol):
        raise Untraceable("into an ordinary array")
    return target


def kept_in_kind(name: str, result: Any, target: Symbol) -> Symbol:
    """The result of an operation in place, which NumPy does not convert to a lower kind of number."""
    if not isinstance(result, Symbol):
        current_trace().refuse(f"{name} of bins into an array", result)
    if not np.can_cast(result.element, target.element, "same_kind"):
        raise Error(f"{name} gives {result.element}, which cannot be stored in place in an array of {target.element}.")
    return result


def assign(target: Symbol, value: Any) -> None:
    """`target[...] = value`."""
    symbol = current_trace().symbol_of(value)
    if target.is_fixed:
        current_trace().refuse("changing one element, or an array without axes,", target, symbol)
    if _broadcast(symbol.shape, target.shape) != target.shape:
        raise Error(f"a value of the shape {symbol.shape} cannot be stored in an array of the shape {target.shape}.")
    target.store(cast(symbol, target.element).cells)


def _has_own_precision(symbol: Symbol) -> bool:
    return np.finfo(symbol.element).dtype == current_trace().real


def deliver(pairs: list[tuple[Any, Any]]) -> None:
    """Stores each value in its array of `out`, as if all at once."""
    if len({id(target) for target, _ in pairs}) < len(pairs):
        raise Error("out has one array twice. Give each result an array of its own.")
    for target, value in [(writable(target), _copy(value)) for target, value in pairs]:
        if (target.shape, target.element.kind) != (value.shape, value.element.kind):
            raise Error(
                f"an array of out has the shape {target.shape} and the type {target.element}, but its result has"
                f" {value.shape} and {value.element} on this rank."
            )
        if target.element != value.element and not (target.element.kind in "fc" and _has_own_precision(target)):
            raise Error(f"an array of out has the type {target.element}, but its result has {value.element}.")
        assign(target, value)


def _either(name: str, function: Any, a: Any, *others: Any, **keywords: Any) -> Any:
    """PyTorch's `max` and `min` of two tensors."""
    if keywords or len(others) != 1 or not getattr(others[0], "shape", None):
        raise Untraceable("")
    return elementwise(name, function, a, *others)


def _where(function: Any, *given: Any, **keywords: Any) -> Symbol:
    if keywords:
        raise Untraceable("with keywords")
    is_method = getattr(function, "__qualname__", "").endswith(("method", "Base.where"))
    if is_method and len(given) == 3:  # PyTorch's `a.where(condition, b)`.
        given = (given[1], given[0], given[2])
    return choose(*given)


WITH_FUNCTION: dict[str, Callable[..., Any]] = {
    **{name: partial(elementwise, name) for name in _FOR_ALL | _FOR_REAL | _FOR_TRUTH},
    "max": partial(_either, "maximum"),
    "min": partial(_either, "minimum"),
    "where": _where,
}
"""The operations that are first given the function that was called."""

OTHERS: dict[str, Callable[..., Any]] = {
    "clip": _clip,
    "astype": _astype,
    "copy": _copy,
    "copyto": lambda dst, src: assign(writable(dst), src),
    "real": partial(_part, "re"),
    "imag": partial(_part, "im"),
    "stack": _stack,
    "sum": _sum,
    "indexing": _getitem,
    "assigning to an index": _setitem,
    "full_like": _full_like,
    "zeros_like": lambda a, dtype=None: _full_like(a, 0, dtype),
    "empty_like": lambda a, dtype=None: _full_like(a, 0, dtype),
    "ones_like": lambda a, dtype=None: _full_like(a, 1, dtype),
    "shape": lambda a: a.shape,
    "ndim": lambda a: a.ndim,
    "dim": lambda a: a.ndim,
    "get_array_module": lambda *_: for_cupy(current_trace().library.xp),
}
