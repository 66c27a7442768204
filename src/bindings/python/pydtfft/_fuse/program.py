"""The text of a graph, and the arguments that a call gives its formula. No name or text of the user's is in it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _core
from .._errors import Error
from .._form import Form
from .._formula import FormulaCall
from .._handle import Handle
from .._libraries import Array, Shape, library_of, overlap
from .graph import Constant, Graph, Leaf, Node, Reduction
from .placement import Placement, Spaces
from .results import Outcome, Traced


@dataclass
class _Array:
    """A Leaf, or one part of a complex one in a real space."""

    parameter: int
    place: int
    form: Form
    index: tuple[slice | None, ...] | None = None
    """What takes one plane on the axes that a table is not declared with."""
    part: str | None = None


@dataclass
class _Number:
    """Doubles on the host: a constant, a part of a Leaf, or a result."""

    parameter: int
    place: int
    first: int
    part: str = "real"
    bins: int | None = None


def _table_form(field: Form, axes: Shape) -> Form:
    shape = tuple(count if axis in axes else 1 for axis, count in enumerate(field.shape))
    strides, size = [0] * len(shape), 1
    for axis in reversed(axes):
        strides[axis], size = size, size * shape[axis]
    return replace(field, shape=shape, strides=tuple(strides), offset=0, size=size, in_place=False)


class Constants:
    """Which constants are written out. One that differs between ranks or traces is a number of the call instead."""

    def __init__(self, known: "Constants | None", of_ranks: list[dict[int, float]]) -> None:
        self.literals: dict[int, float] = {}
        self.same_as: dict[int, int] = {}
        """For each of the others, the first that has always had its value."""
        firsts: dict[object, int] = {}
        for place, value in of_ranks[0].items():
            values = tuple(constants[place].hex() for constants in of_ranks)
            earlier = value.hex() if known is None else known._class_of(place)
            if {*values, earlier} == {value.hex()} and (value == 0 or 1e-300 < abs(value) < math.inf):
                self.literals[place] = value
            else:
                self.same_as[place] = firsts.setdefault((earlier, values), place)

    def _class_of(self, place: int) -> object:
        return self.literals[place].hex() if place in self.literals else self.same_as[place]

    def allow(self, constants: dict[int, float]) -> bool:
        expected = self.literals | {place: constants[first] for place, first in self.same_as.items()}
        return all(constants[place].hex() == value.hex() for place, value in expected.items())


class Program:
    """A formula for all graphs with one outline and placement, and with constants that it allows."""

    formula: _core.Formula

    def __init__(self, graph: Graph, spaces: Spaces, placement: Placement, constants: Constants) -> None:
        self.constants = constants
        self._spaces = spaces
        self._tables = dict(placement.tables)
        self._declarations: list[str] = []
        self._statements: list[str] = []
        self._arrays: list[_Array] = []
        self._new_arrays: list[tuple[int, int, Form]] = []  # The Store, its first parameter, and its form.
        self._inputs: list[_Number] = []
        self._results: list[_Number] = []
        self._doubles = 0

        self._names: dict[tuple[int, str | None], str] = {}
        self._declared: dict[tuple[int, str | None], str] = {}
        self._totals: dict[int, _Number] = {}
        for place, node in enumerate(graph.nodes):
            for space in placement.uses[place] or (None,):
                self._names[place, space] = self._write(graph, node, place, space)
        self._write_results(graph, placement)
        self.text = "\n".join([*self._declarations, *self._statements, ""])

    def _declare(self, kind: str, stem: str, suffix: str = "") -> str:
        name = f"{stem}_{len(self._declarations) + 1}"
        self._declarations.append(f"{kind} {name}{suffix}")
        return name

    def _declare_number(
        self, stem: str, place: int, part: str = "real", bins: int | None = None
    ) -> tuple[str, _Number]:
        number = _Number(len(self._declarations), place, self._doubles, part, bins)
        self._doubles += bins or 1
        return self._declare("number", stem, f"[{bins}]" if bins else ""), number

    def _input(self, place: int, part: str = "real") -> str:
        name, number = self._declare_number("number", place, part)
        self._inputs.append(number)
        return name

    def _array(self, leaf: Leaf, place: int, space: str, part: str | None) -> str:
        is_complex = leaf.is_complex and part is None
        field, axes = self._spaces[space]._field_forms[is_complex], self._tables.get((place, space))
        array, suffix = _Array(len(self._declarations), place, field, part=part), ""
        if axes:
            suffix = "[local " + ", ".join("zyx"[-len(field.shape) :][axis] for axis in reversed(axes)) + "]"
        if axes and all(field.shape):
            array.form = _table_form(field, axes)
            array.index = tuple(slice(None if axis in axes else 1) for axis in range(len(field.shape)))
        self._arrays.append(array)
        stem = "closed_over" if leaf.source.position is None else "out" if leaf.source.is_out else "argument"
        return self._declare(space if is_complex else f"{space} real", stem, suffix)

    def _leaf(self, leaf: Leaf, place: int, space: str | None) -> str:
        if space is None:
            return self._input(place) + (f" + i * {self._input(place, 'imag')}" if leaf.is_complex else "")
        if leaf.is_complex and self._spaces[space].dtype.kind != "c":
            return f"{self._array(leaf, place, space, 'real')} + i * {self._array(leaf, place, space, 'imag')}"
        name = self._declared[place, space] = self._array(leaf, place, space, None)
        return name

    def _name_of(self, graph: Graph, node: Node, space: str | None) -> str:
        return self._names[graph.places[node], space if node.is_field else None]

    def _write(self, graph: Graph, node: Node, place: int, space: str | None) -> str:
        """Gives what stands for the value from here on."""
        if isinstance(node, Constant):
            if place in self.constants.literals:
                return f"({self.constants.literals[place]!r})"
            first = self.constants.same_as[place]
            return self._input(place) if first == place else self._names[first, None]
        operands = [self._name_of(graph, operand, node.takes or space) for operand in node.operands]
        if node.pattern == "{0} + {1}" and operands[0] in ("(0.0)", "(-0.0)"):  # From Python's sum, and from 1j.
            return operands[1]
        name = f"v{len(self._statements) + 1}"
        if isinstance(node, Leaf):
            expression = self._leaf(node, place, space)
        elif node.pattern == "{0} ^ {1}" and operands[1] == "(2.0)" and node.operands[0].pattern == "abs({0})":
            expression = f"abs2({self._name_of(graph, node.operands[0].operands[0], space)})"
        else:
            expression = node.pattern.format(*operands)
        if isinstance(node, Reduction):
            name, self._totals[place] = self._declare_number("total", place, bins=node.bins)
        self._statements.append(f"{name} = {expression}")
        return name

    def _write_results(self, graph: Graph, placement: Placement) -> None:
        for number, (store, space) in enumerate(zip(graph.stores, placement.stores, strict=True)):
            if store.leaf is not None:
                names = [self._declared[graph.places[store.leaf], space]]
            else:
                form = self._spaces[space]._field_forms[store.is_complex].stacked(store.leading)
                self._new_arrays.append((number, len(self._declarations), form))
                names = [self._declare(space if store.is_complex else f"{space} real", "result") for _ in store.nodes]
            for name, node in zip(names, store.nodes, strict=True):
                self._statements.append(f"{name} = {self._name_of(graph, node, space)}")
        for place in graph.numbers:
            if place not in self._totals:
                name, self._totals[place] = self._declare_number("result", place)
                self._statements.append(f"{name} = {self._names[place, None]}")
            self._results.append(self._totals[place])

    def call(self, handle: Handle, traced: Traced, values: Sequence[Any]) -> FormulaCall:
        call = FormulaCall(handle, self.formula, len(self._declarations), self._doubles)
        graph = traced.graph
        for number in (*self._inputs, *self._totals.values()):
            call.addresses[number.parameter] = call.address_of_double(number.first)
        for number in self._inputs:
            call.doubles[number.first] = _value_of(graph.nodes[number.place], number.part, values)
        self._place_arrays(call, graph, values)

        arrays: list[Array] = [None] * len(graph.stores)
        for store, parameter, form in self._new_arrays:
            arrays[store], address = call.new_array(form, traced.library)
            call.addresses[parameter : parameter + form.fields] = form.addresses_of_fields(address)

        doubles = call.doubles
        call.make_result = lambda: traced.result_of(Outcome(values, arrays, self._numbers_in(doubles)))
        return call

    def _numbers_in(self, doubles: Any) -> list[Any]:
        return [
            doubles[each.first : each.first + each.bins] if each.bins else doubles[each.first] for each in self._results
        ]

    def _place_arrays(self, call: FormulaCall, graph: Graph, values: Sequence[Any]) -> None:
        given: list[tuple[Leaf, Array]] = []
        read: set[int] = set()
        for entry in self._arrays:
            leaf: Leaf = graph.nodes[entry.place]  # type: ignore[assignment]
            array = leaf.value_in(values)
            given.append((leaf, array))
            if entry.part is not None:
                array = getattr(array, entry.part)
            if entry.index is not None and tuple(array.shape) != entry.form.shape:
                array = array[(None,) * (len(entry.index) - array.ndim)][entry.index]
            address = call.array(entry.form, array, leaf.source.role, leaf in graph.written)
            if leaf.source.is_out and address and address in read:  # Another view of an argument.
                address = call.stand_in(entry.form, array, leaf.source.role, True)
            elif leaf not in graph.written:
                read.add(address)
            call.addresses[entry.parameter] = address
        if call.has_stand_ins:
            _check_apart(given, graph)


def _value_of(node: Node, part: str, values: Sequence[Any]) -> float:
    if isinstance(node, Constant):
        return node.value
    value = node.value_in(values)  # type: ignore[attr-defined]
    if not isinstance(value, int | float | complex | np.generic):
        library_of(value.__class__).check_plain(value)
        value = value.item()
    return float(getattr(value, part))


def _check_apart(given: list[tuple[Leaf, Array]], graph: Graph) -> None:
    """The library does this too, but sees only the copy of an array with other strides."""
    for leaf, array in given:
        for other, other_array in given if leaf in graph.written else ():
            is_apart = other is leaf or leaf.source.is_out != other.source.is_out
            if not is_apart and overlap(array, other_array):
                raise Error(f"the {leaf.source.role} is changed, and overlaps the {other.source.role}. Give a copy.")
