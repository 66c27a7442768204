"""Calls a function with symbols, and hands what is done with them to the operations."""

import inspect
import itertools
import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, NoReturn

import numpy as np

from .._errors import Error
from .._handle import tracer
from .._libraries import Array, DType, Library, library_for, library_of, overlap
from . import operations, plan_calls
from .graph import Leaf, Source, constant
from .nests import mapped, values_in
from .operations import Untraceable
from .placement import Spaces
from .results import Read, Results, Traced
from .surroundings import Surroundings
from .symbols import NUMBERS, Deferred, NeedsValues, Operand, Symbol, is_static, operands_in

# What gives a view of an array, and so can be done once for an array that is closed over.
_VIEWS = {"indexing", "reshape", "T", "transpose", "permute", "swapaxes", "moveaxis", "squeeze", "unsqueeze", "detach"}
_VIEWS |= {"expand_dims", "broadcast_to", "expand", "asarray"}

_MOST_FIELDS = 10000  # Each takes a node.

_ADVICE = (
    "It can have arithmetic, comparisons, abs, conj, real, imag, sqrt, exp, log, sin, cos, tanh, floor, minimum,"
    " maximum, where, stack, indices on a leading axis, its plan's forward, backward and convolve, and a space's sum,"
    " max, min, bins and new arrays. Do the rest outside it."
)

substituting = threading.RLock()
"""Is held while places may hold symbols."""

_signature_of = cache(inspect.signature)


@dataclass
class Request:
    """The arguments of a call of a fused function."""

    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    out: Any
    values: list[Any] = field(default_factory=list)
    """The arrays and numbers among all of those."""


def _element_of(value: Any) -> DType:
    if isinstance(value, np.generic):
        return value.dtype
    if isinstance(value, NUMBERS):
        return np.dtype(next(kind for kind in (bool, int, float, complex) if isinstance(value, kind)))
    element = np.dtype(library_of(value.__class__).type_of(value))
    if element.kind not in "biufc":
        raise Error(f"an array has the type {element}, but a fused function takes numbers.")
    return element


class Trace:
    """One call of a function with symbols. If it is `plain`, that says why closed-over arrays are left as they are."""

    def __init__(self, spaces: Spaces, plain: str | None) -> None:
        self.spaces = spaces
        self.handle = spaces["physical"]._handle
        self.axes = len(self.handle.shape)
        self.real = np.finfo(self.handle.dtype).dtype
        self.repeats = plain
        """Why the next call needs a trace of its own, if it does."""
        self.reads: dict[int, Read] = {}
        """By the identity of their symbols."""
        self.deferred: list[Deferred] = []

        self._plain = plain
        self._symbols: dict[object, Symbol] = {}  # By the identity of their arrays.
        self._copies: dict[int, tuple[Array, Array, Symbol]] = {}

    @property
    def library(self) -> Library:
        """That of the first array among the arguments, or else of the first that is closed over."""
        libraries = (read.symbol.library for read in self.reads.values())
        return next(filter(None, libraries), None) or library_for(None, self.handle.device)

    def run(self, surroundings: Surroundings, request: Request) -> Traced:
        token = tracer.set(self)
        try:
            positions = itertools.count()
            given = mapped(partial(self._argument, positions, False), (request.arguments, request.keywords))
            out = mapped(partial(self._argument, positions, True), request.out)
            symbols = values_in(given)
            with surroundings.substituted(self._closed_over) as assigned:
                result = surroundings.root.__wrapped__(*given[0], **given[1])
                for name, value in assigned():
                    if operands := operands_in(value):
                        advice = "Return it, or store it in an array with [...] =."
                        self.refuse(f"keeping a value in {name}", *operands, advice=advice)
                if list(map(id, symbols)) != list(map(id, values_in(given))):
                    raise Error("a fused function cannot replace an item of a list that it is given. Use [...] =.")
                if self._plain:
                    self._check_changed_arguments(surroundings, request)
                return Results(self).finish(result, out)
        finally:
            tracer.reset(token)
            for held in (self.reads, self.deferred, self._symbols, self._copies):
                held.clear()  # Symbols refer to the trace, and the arrays must not wait for the garbage collector.

    def _check_changed_arguments(self, surroundings: Surroundings, request: Request) -> None:
        """An ordinary array does not show what has been stored in a symbol."""
        for symbol, source, leaves in self.reads.values():
            if source.position is not None and list(symbol.stored.flat) != leaves:
                changed = request.values[source.position]
                if any(overlap(changed, array) for array in surroundings.arrays.values()):
                    self.refuse(f"changing the {source.role}, which the function also closes over,", advice="Use one.")

    def _read(self, source: Source, value: Any) -> Symbol:
        """The symbol for the array or number that a Source has now."""
        is_number, element = isinstance(value, NUMBERS), _element_of(value)
        shape = () if is_number else tuple(value.shape)
        leading, extents = shape[: -self.axes], shape[-self.axes :]
        leaves = [Leaf(source, component, bool(shape), element.kind == "c") for component in np.ndindex(leading)]
        library = library_of(value.__class__) if shape else None
        is_weak = is_number and not isinstance(value, np.generic)
        symbol = Symbol(np.array(leaves, object).reshape(leading), extents, element, library, is_weak=is_weak)
        symbol.is_fixed = not is_number and not shape
        self.reads[id(symbol)] = Read(symbol, source, leaves)
        return symbol

    def _argument(self, positions: Iterator[int], is_out: bool, value: Any) -> Any:
        if is_static(value):
            return value
        position = next(positions)
        source = Source("array of out" if is_out else f"argument {position + 1}", position, is_out=is_out)
        if isinstance(value, NUMBERS):
            return self._read(source, value)
        if id(value) not in self._symbols:
            self._symbols[id(value)] = self._read(source, value)
        return self._symbols[id(value)]

    def _closed_over(self, array: Array, name: str) -> Any:
        if self._plain:
            return array
        if math.prod(array.shape[: -self.axes]) > _MOST_FIELDS:
            raise NeedsValues(f"it closes over {name}, which has more than {_MOST_FIELDS} fields")
        return self._kept(id(array), array, f"array {name}")

    def _kept(self, key: object, array: Array, role: str) -> Symbol:
        if key not in self._symbols:
            self._symbols[key] = self._read(Source(role, None, array), array)
            self._symbols[key].array = array
        return self._symbols[key]

    def fixed(self, array: Array) -> Any:
        """For an array that would be the same at each call, such as a space's wavenumbers."""
        return self._closed_over(array, "of a space")

    def symbol_of(self, value: Any) -> Symbol:
        if isinstance(value, Symbol):
            if value.made_by is not self:
                raise Error("a symbol is used outside the call that made it. Return the value from that function.")
            return value
        if isinstance(value, NUMBERS):
            element = _element_of(value)
            cells = np.array(constant(complex(value), element.kind == "c"), object)
            return Symbol(cells, (), element, is_weak=not isinstance(value, np.generic))
        if isinstance(value, Deferred):
            raise Untraceable("of bins, which are known only afterwards,")
        if not hasattr(value, "shape"):
            raise Untraceable(f"of a {type(value).__name__}")
        _, copy, symbol = self._copies.get(id(value), (None, value, None))
        if symbol is None or copy.shape != value.shape or not ((copy == value) | (copy != copy)).all():
            copy = self._copy_of(value)
            symbol = self._read(Source("array that is closed over", None, copy), copy)
            self._copies[id(value)] = value, copy, symbol
        return symbol

    def _copy_of(self, array: Array) -> Array:
        """An ordinary array. The function may change it before it ends, and may make another at the next call."""
        self.repeats = self.repeats or "it makes arrays of its own"
        library = library_of(array.__class__)
        library.check_plain(array)
        if not self.handle.may_copy:
            raise Error(
                f"a fused function's arrays would have to be copied at each call, since {self.repeats}. The plan has"
                " copy=False. Make them outside the function, or make the plan with copy=True."
            )
        with library.working_on(library.device_of(array)):
            return library.copy(array)

    def apply(self, name: str, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        known = operations.ALIASES.get(name, name)
        operands = operands_in((arguments, keywords))
        try:
            has_bins = any(isinstance(operand, Deferred) for operand in operands)
            if has_bins or (known == "stack" and not any(operand.shape for operand in operands)):
                return self._defer(known, function, arguments, keywords)
            if known in operations.WITH_FUNCTION:
                return operations.WITH_FUNCTION[known](function, *arguments, **keywords)
            if known not in operations.OTHERS:
                raise Untraceable("")
            try:
                _signature_of(operations.OTHERS[known]).bind(*arguments, **keywords)
            except TypeError:
                raise Untraceable("with these arguments") from None
            return operations.OTHERS[known](*arguments, **keywords)
        except Untraceable as reason:
            view = self.view_of(known, function, arguments, keywords)
            if view is None:
                self.refuse(f"{name} {reason}".strip(), *operands)
            return view

    def apply_in_place(self, name: str, function: Any, target: Symbol, other: Any) -> None:
        target[...] = operations.kept_in_kind(name, self.apply(name, function, (target, other), {}), target)

    def refuse(self, what: str, *operands: Any, advice: str = _ADVICE) -> NoReturn:
        """If only closed-over arrays are concerned, the array library can do it in a trace that leaves those plain."""
        symbols = operands_in(operands)
        is_closed = all(isinstance(each, Symbol) and not each.needs_call for each in symbols)
        if symbols and is_closed and not self._plain:
            raise NeedsValues(f"it has {what.rstrip(',')} for an array that it closes over")
        if self._plain:
            advice += f" The arrays that this one closes over are ordinary ones, since {self._plain}."
        raise Error(f"{what} cannot be traced in a fused function. {advice}") from None

    def view_of(self, name: str, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Symbol | None:
        """A view of a closed-over array, such as `k[:, None, None]`, is another such array."""
        symbol, *others = arguments or [None]
        if name not in _VIEWS or not isinstance(symbol, Symbol) or symbol.array is None:
            return None
        if any(isinstance(other, Operand) or getattr(other, "ndim", 0) for other in values_in((others, keywords))):
            return None
        key = tuple(symbol.stored.flat), name, repr((others, keywords))
        if key not in self._symbols:
            view = function(symbol.array, *others, **keywords)
            if isinstance(view, np.generic) and name == "indexing":
                view = symbol.array[(*np.index_exp[others[0]], ...)]
            if isinstance(view, np.generic) or (all(view.shape) and not overlap(symbol.array, view)):
                return None
            self._kept(key, view, "view of an array that is closed over")
        return self._symbols[key]

    def _defer(self, name: str, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Deferred:
        changes_first = name in ("assigning to an index", "copyto") or name.endswith(("_", ".at"))
        changed = values_in((arguments[:1] if changes_first else (), keywords.get("out") or ()))
        if not all(isinstance(array, Deferred) for array in changed):
            raise Untraceable("of bins into another array")

        def operand_of(value: Any) -> Any:
            if isinstance(value, Symbol) and value.shape:
                if value.array is None or value.stored.ndim or not isinstance(value.stored[()], Leaf):
                    self.refuse(f"{name} of bins, which are known only afterwards, and an array", value)
                return value.array
            is_array = not isinstance(value, Operand) and getattr(value, "ndim", 0) > 0
            return self._copy_of(value) if is_array else value

        return Deferred(function, *mapped(operand_of, (arguments, keywords)))

    def call(self, name: str, owner: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Stands in for a call of a plan, a space or a fused function."""
        if owner._handle is not self.handle and name != "inline":
            self.refuse(f"{name} of another plan")
        if name not in plan_calls.CALLS:
            self.refuse(name)
        try:
            return plan_calls.CALLS[name](owner, *arguments, **keywords)
        except Untraceable as reason:
            self.refuse(f"{name} {reason}")


def trace(spaces: Spaces, surroundings: Surroundings, request: Request, plain: str | None) -> Traced:
    if surroundings.unknown:
        plain = plain or f"it uses {surroundings.unknown}"
    if surroundings.has_other_threads():
        plain = plain or "other threads run the same code"
    try:
        return Trace(spaces, plain).run(surroundings, request)
    except NeedsValues as needs:
        plain = str(needs)
    return Trace(spaces, plain).run(surroundings, request)
