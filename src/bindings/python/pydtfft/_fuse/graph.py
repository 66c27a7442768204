"""What a traced function computes: one node for each value of each field."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from .._errors import Error
from .._libraries import Array, Shape

_serials = itertools.count()


class Node:
    """An expression of the formula language, such as "{0} * {1}". A pattern is always a text of this package."""

    __slots__ = ("is_field", "needs_call", "operands", "pattern", "serial", "space", "takes")

    def __init__(self, pattern: str, *operands: "Node") -> None:
        self.serial = next(_serials)
        self.pattern = pattern
        self.operands = operands
        self.takes: str | None = None  # The space of the operands of a transform or a reduction.
        self.space: str | None = None  # It is known from a transform. An array alone may fit both spaces.
        self.is_field = False  # Otherwise it is one number.
        self.needs_call = False  # Otherwise it depends only on what the function closes over.
        for operand in operands:
            if self.space and operand.space and self.space != operand.space:
                raise Error("a physical value is mixed with a spectral one. Transform one of them first.")
            self.space = self.space or operand.space
            self.is_field |= operand.is_field
            self.needs_call |= operand.needs_call


class Constant(Node):
    """A real number. It is no part of the pattern, since it may differ between ranks and between traces."""

    __slots__ = ("value",)

    def __init__(self, value: float) -> None:
        super().__init__("constant")
        self.value = value


@dataclass(eq=False)
class Source:
    """An array or a number that each call reads: an argument, or an array that the function closes over."""

    role: str
    """What errors call it."""
    position: int | None
    """Its place among the values in the arguments, or None if it is the `array`."""
    array: Array = None
    is_out: bool = False


class Leaf(Node):
    """One field of a Source, as it is when a call begins."""

    __slots__ = ("component", "is_complex", "source")

    def __init__(self, source: Source, component: Shape, is_field: bool, is_complex: bool) -> None:
        super().__init__("leaf")
        self.source = source
        self.component = component
        self.is_field = is_field
        self.is_complex = is_complex
        self.needs_call = source.position is not None

    def value_in(self, arguments: Sequence[Any]) -> Any:
        source = self.source
        whole = source.array if source.position is None else arguments[source.position]
        return whole[self.component] if self.component else whole


class Transform(Node):
    __slots__ = ()

    def __init__(self, name: str, operand: Node, takes: str, gives: str) -> None:
        super().__init__(name + "({0})", _within(takes, name, operand))
        self.takes, self.space, self.is_field, self.needs_call = takes, gives, True, True


class Reduction(Node):
    __slots__ = ("bins",)

    def __init__(self, pattern: str, space: str, *operands: Node, bins: int | None = None) -> None:
        *others, value = (_within(space, pattern.partition("(")[0], operand) for operand in operands)
        if not any(operand.is_field for operand in operands):
            value = Node("{0} + 0*x" if space == "physical" else "{0} + 0*kx", value)
            value.is_field = True
        super().__init__(pattern, *others, value)
        self.takes, self.space, self.is_field, self.needs_call = space, None, False, True
        self.bins = bins


def _within(space: str, name: str, operand: Node) -> Node:
    if operand.space not in (None, space):
        raise Error(f"{name} needs a {space} value here, but is given a {operand.space} one.")
    return operand


def constant(value: complex, is_complex: bool = False) -> Node:
    if is_complex:
        return Node("{0} + {1}", Constant(value.real), Node("i * {0}", Constant(value.imag)))
    return Constant(float(value.real))


def needed_by(roots: Iterable[Node]) -> list[Node]:
    """The roots and all that they depend on, with operands first."""
    found = set(roots)
    waiting = list(found)
    while waiting:
        for operand in waiting.pop().operands:
            if operand not in found:
                found.add(operand)
                waiting.append(operand)
    return sorted(found, key=lambda node: node.serial)


@dataclass(eq=False)
class Store:
    """Fields that a formula writes: into a Leaf, or else into a new array."""

    nodes: list[Node]
    extents: Shape
    """The local shape of each field."""
    is_complex: bool
    leading: Shape = ()
    leaf: Leaf | None = None


class Graph:
    """The nodes that a function's results need. Other objects refer to a node by its place among the `nodes`."""

    def __init__(self, stores: list[Store], numbers: list[Node]) -> None:
        """`numbers` are the results on the host: real numbers, and bins."""
        self.stores = stores
        written = [store.leaf for store in stores if store.leaf is not None]
        computed = needed_by([*numbers, *(node for store in stores for node in store.nodes)])
        self.nodes = sorted({*computed, *written}, key=lambda node: node.serial)
        self.places = {node: place for place, node in enumerate(self.nodes)}
        self.numbers = [self.places[node] for node in numbers]
        self.read = {node for node in computed if isinstance(node, Leaf)}
        self.written = set(written)
        self.constants = {place: node.value for place, node in enumerate(self.nodes) if isinstance(node, Constant)}

        # Equal outlines have one text, whatever their constants.
        self.outline = (
            tuple(map(self._outline_of, self.nodes)),
            tuple(self._outline_of_store(store) for store in stores),
            tuple(self.numbers),
        )

    def _outline_of(self, node: Node) -> tuple[object, ...]:
        if isinstance(node, Leaf):
            return node.is_field, node.is_complex, node.source.position, node.source.is_out
        bins = node.bins if isinstance(node, Reduction) else None
        return node.pattern, node.takes, bins, *(self.places[operand] for operand in node.operands)

    def _outline_of_store(self, store: Store) -> tuple[object, ...]:
        target = None if store.leaf is None else self.places[store.leaf]
        return target, store.leading, store.is_complex, *(self.places[node] for node in store.nodes)
