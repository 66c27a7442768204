"""What a traced function returns and changes, as the results of a formula, and the way back from those."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._errors import Error
from .._libraries import Array, DType, Library, library_of, overlap
from . import operations
from .graph import Graph, Leaf, Node, Source, Store, constant
from .nests import NESTS, mapped, rebuilt
from .symbols import NUMBERS, Deferred, Operand, Symbol, is_static

if TYPE_CHECKING:
    from .trace import Trace


class Read(NamedTuple):
    """The symbol of a Source, and the nodes that it began with."""

    symbol: Symbol
    source: Source
    leaves: list[Leaf]


class Outcome(NamedTuple):
    """The arguments of a call, the new array of each Store, and the results on the host."""

    values: Sequence[Any]
    arrays: list[Array]
    numbers: list[Any]


@dataclass(eq=False)
class _Result:
    make: Callable[..., Any]
    """It takes the Outcome, and then the values of the following."""
    arguments: tuple[Any, ...] = ()
    keywords: dict[str, Any] = field(default_factory=dict)


@dataclass
class Traced:
    """A function's graph, and how a call's results come from it."""

    graph: Graph
    library: Library
    repeats: str | None
    """Why the next call cannot use it, if it cannot."""
    deferred: list[_Result]
    result: Any

    def result_of(self, outcome: Outcome) -> Any:
        made: dict[_Result, Any] = {}
        for step in self.deferred:
            _value_of(step, outcome, made)
        return _value_of(self.result, outcome, made)


def _value_of(nest: Any, outcome: Outcome, made: dict[_Result, Any]) -> Any:
    if isinstance(nest, NESTS):
        return mapped(lambda item: _value_of(item, outcome, made), nest)
    if not isinstance(nest, _Result):
        return nest
    if nest not in made:
        arguments = [_value_of(item, outcome, made) for item in nest.arguments]
        keywords = {key: _value_of(item, outcome, made) for key, item in nest.keywords.items()}
        made[nest] = nest.make(outcome, *arguments, **keywords)
    return made[nest]


def _fill(target: Array, values: Any) -> Array:
    """Stores a number or bins in an array of `out`."""
    library = library_of(target.__class__)
    library.assign(target, library.from_numpy(np.asarray(values), library.device_of(target)))
    return target


def _converted(array: Array, element: DType) -> Array:
    return library_of(array.__class__).cast(array, element)


def _has_items(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, Symbol) and value.stored.ndim > 0)


class Results:
    def __init__(self, trace: "Trace") -> None:
        self._trace = trace
        self._stores: list[Store] = []
        self._numbers: list[Node] = []
        self._known: dict[int, tuple[Operand, _Result]] = {}
        self._deliveries: list[tuple[Symbol, Any]] = []
        self._library: Library | None = None

    def finish(self, result: Any, out: Any) -> Traced:
        trace = self._trace
        result = self._with_out(result, out)
        operations.deliver(self._deliveries)
        deferred = [self._result_of(step) for step in trace.deferred]
        result = mapped(self._returned, result)
        for symbol, _, leaves in trace.reads.values():
            for leaf, node in zip(leaves, symbol.stored.flat, strict=True):
                if node is not leaf:
                    self._store_into(symbol, leaf, node)
        if not self._stores and not self._numbers:
            self._number_result(constant(0))  # A formula must have a result.
        graph = Graph(self._stores, self._numbers)
        self._check_changed_views(graph)
        return Traced(graph, self._library or trace.library, trace.repeats, deferred, result)

    def _with_out(self, result: Any, out: Any) -> Any:
        """The result, with the symbols of `out` in the places of those that they are to take."""
        if out is None:
            return result
        if isinstance(out, dict) and isinstance(result, dict) and out.keys() <= result.keys():
            return {key: self._with_out(item, out.get(key)) for key, item in result.items()}
        if isinstance(out, NESTS) or isinstance(result, NESTS):
            if not (_has_items(result) and _has_items(out)):
                raise Error("out must be nested as the function's results are.")
            if len(out) != len(result):
                raise Error(f"out has {len(out)} items where the results have {len(result)}. Give None for a new one.")
            items = [self._with_out(item, target) for item, target in zip(result, out, strict=True)]
            return rebuilt(result if isinstance(result, NESTS) else out, items) if isinstance(out, NESTS) else out
        if not isinstance(out, Symbol) or not (out.shape or out.is_fixed) or result is None:
            raise Error("out has something that is no array, or has no result. Give None in the place of a number.")
        if isinstance(result, Deferred) or not getattr(result, "shape", ()):
            count = result.count if isinstance(result, Deferred) else 1
            if out.element.kind not in "fc" or count not in (None, math.prod(out.shape)):
                raise Error(f"an array of out has {out.shape} of {out.element}, but its result has {count} doubles.")
            return Deferred(_fill, (out, result), {})
        self._deliveries.append((out, result))
        return out

    def _store_into(self, symbol: Symbol, leaf: Leaf, node: Node) -> None:
        if not any(
            symbol.extents == space._counts and (space.dtype.kind == "c" or not leaf.is_complex)
            for space in self._trace.spaces.values()
        ):
            what = f"changing the {leaf.source.role}, of the shape {symbol.shape} and the type {symbol.element},"
            self._trace.refuse(what, symbol, advice="Only whole fields of physical and spectral space can be changed.")
        self._stores.append(Store([node], symbol.extents, leaf.is_complex, leaf=leaf))

    def _check_changed_views(self, graph: Graph) -> None:
        """The symbols of arrays that overlap do not know of each other's changes."""
        closed = [leaf for leaf in graph.read | graph.written if leaf.source.position is None]
        for store in self._stores:
            if store.leaf is not None and store.leaf in closed:
                others = [other.value_in(()) for other in closed if other.source is not store.leaf.source]
                if any(overlap(store.leaf.value_in(()), other) for other in others):
                    value = Symbol(np.array(store.nodes[0], object), (), self._trace.real)
                    what = f"changing the {store.leaf.source.role}, while another view of it is used,"
                    self._trace.refuse(what, value, advice="Use one of them.")

    def _returned(self, value: Any) -> Any:
        if isinstance(value, Operand):
            return self._result_of(value)
        if is_static(value) or isinstance(value, NUMBERS):
            return value
        if not hasattr(value, "shape"):
            raise Error(
                f"a fused function returns a {type(value).__name__}, but its results must be arrays, numbers and"
                " bins, or tuples, lists and dictionaries of those."
            )
        self._trace.repeats = self._trace.repeats or "it returns an array of its own"
        return value

    def _result_of(self, value: Operand) -> _Result:
        if id(value) not in self._known:
            result = self._deferred_result(value) if isinstance(value, Deferred) else self._symbol_result(value)
            self._known[id(value)] = value, result
        return self._known[id(value)][1]

    def _deferred_result(self, step: Deferred) -> _Result:
        def operand_of(value: Any) -> Any:
            if isinstance(value, Node):
                return self._number_result(value)
            return self._result_of(value) if isinstance(value, Operand) else value

        function = step.function
        operands = mapped(operand_of, (step.arguments, step.keywords))
        return _Result(lambda _, /, *arguments, **keywords: function(*arguments, **keywords), *operands)

    def _symbol_result(self, value: Operand) -> _Result:
        symbol = self._trace.symbol_of(value)
        if id(symbol) in self._trace.reads:
            source = self._trace.reads[id(symbol)].source
            return _Result(lambda outcome: source.array if source.position is None else outcome.values[source.position])
        return self._field_result(symbol) if symbol.shape else self._scalar_result(symbol)

    def _number_result(self, node: Node) -> _Result:
        place = len(self._numbers)
        self._numbers.append(node)
        return _Result(lambda outcome: outcome.numbers[place])

    def _scalar_result(self, symbol: Symbol) -> _Result:
        node, element, is_weak = symbol.cells[()], symbol.element, symbol.is_weak
        parts = [Node("re({0})", node), Node("im({0})", node)] if element.kind == "c" else [node]

        def make(_: Outcome, *numbers: float) -> Any:
            number = element.type(complex(*numbers) if element.kind == "c" else numbers[0])
            return number.item() if is_weak else number

        return _Result(make, tuple(map(self._number_result, parts)))

    def _field_result(self, symbol: Symbol) -> _Result:
        if all(symbol.extents != space._counts for space in self._trace.spaces.values()):
            advice = "Give arrays of the shape of a space, and return whole fields."
            self._trace.refuse(f"a result of the shape {symbol.shape}", symbol, advice=advice)
        element, cells, place = symbol.element, symbol.cells, len(self._stores)
        self._library = self._library or symbol.library
        self._stores.append(Store(list(cells.flat), symbol.extents, element.kind == "c", cells.shape))
        return _Result(lambda outcome: _converted(outcome.arrays[place], element))
