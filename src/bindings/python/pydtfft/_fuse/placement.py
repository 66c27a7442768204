"""In which space each value of a graph lies, and how each array is declared.

One rank cannot tell: a table of one plane looks like a field, an empty array fits anything, and both spaces may have
one shape. So each rank lists what holds for its arrays, and the choice is made from what holds on all of them.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._errors import Error
from .._libraries import Array, Shape, library_of
from .graph import Graph, Leaf, Store

if TYPE_CHECKING:
    from .._space import Space

Spaces = dict[str, "Space"]

Facts = frozenset[tuple[Any, ...]]
"""Each is the place of a Leaf or the number of a Store, a space, and one of these:

- "spans", axis: the array has the space's extent on that axis.
- "is flat", axis: it is the same all along that axis.
- "is a field": it lies in memory as the space's fields do.
- "has the order", axes: its axes lie in memory in that order, the slowest first.
- "is stored": the Store has the shape of the space.
"""


def _facts_of_array(leaf: Leaf, array: Array, space: "Space") -> set[tuple[Any, ...]]:
    library, counts = library_of(array.__class__), space._counts
    missing = len(counts) - array.ndim
    extents, strides = (1,) * missing + tuple(array.shape), (0,) * missing + library.strides_of(array)
    is_empty, is_argument = not math.prod(counts), leaf.source.position is not None
    facts: set[tuple[Any, ...]] = set()
    for axis, (extent, count, stride) in enumerate(zip(extents, counts, strides, strict=True)):
        if extent == count:
            facts.add(("spans", axis))
        if extent == 1 or (extent == count and not is_argument and (stride == 0 or is_empty)):
            facts.add(("is flat", axis))
    if is_empty or space._field_forms[leaf.is_complex].for_reading.address(library, array, False) is not None:
        facts.add(("is a field",))
    for order in itertools.permutations(range(len(counts))):
        steps = [strides[axis] for axis in order if extents[axis] > 1 and strides[axis]]
        if is_empty or is_argument or steps == sorted(steps, reverse=True):
            facts.add(("has the order", order))
    return facts


def _fits(facts: Facts, place: int, space: str, axes: int) -> bool:
    return all(
        (place, space, "spans", axis) in facts or (place, space, "is flat", axis) in facts for axis in range(axes)
    )


def _check_array(leaf: Leaf, array: Array, space: "Space", is_read: bool) -> None:
    library, role, handle = library_of(array.__class__), leaf.source.role, space._handle
    library.check_plain(array)
    if library.device_of(array) != handle.place:
        raise Error(f"the {role} is on the device {library.device_of(array)}, but the plan is on {handle.place}.")
    given, needed = library.type_of(array), space._field_forms[leaf.is_complex].dtype.name
    if leaf.source.position is not None and is_read and given != needed and given.startswith(("float", "complex")):
        raise Error(f"the {role} has the type {given}, but the plan needs {needed}.")


def facts_of(graph: Graph, spaces: Spaces, values: Sequence[Any]) -> Facts:
    """What holds on this rank. It raises an Error for an array that no space can take."""
    axes = len(spaces["physical"]._counts)
    facts: set[tuple[Any, ...]] = set()
    for place, leaf in enumerate(graph.nodes):
        if isinstance(leaf, Leaf) and leaf.is_field:
            array = leaf.value_in(values)
            _check_array(leaf, array, spaces["physical"], leaf in graph.read)
            own = frozenset(
                (place, name, *fact) for name, space in spaces.items() for fact in _facts_of_array(leaf, array, space)
            )
            if not any(_fits(own, place, name, axes) for name in spaces):
                shapes = " and ".join(f"{name} space {space._counts}" for name, space in spaces.items())
                raise Error(f"the {leaf.source.role} has the shape {tuple(array.shape)}, but {shapes} on this rank.")
            facts |= own
    for number, store in enumerate(graph.stores):
        facts |= {(number, name, "is stored") for name, space in spaces.items() if store.extents == space._counts}
    return frozenset(facts)


@dataclass(frozen=True)
class Placement:
    stores: tuple[str, ...]
    """The space of each Store."""
    uses: tuple[tuple[str, ...], ...]
    """The spaces in which each node is needed. A number has none."""
    tables: tuple[tuple[tuple[int, str], Shape], ...]
    """For a Leaf that is no field in a space, the axes that it is declared with, the slowest first."""


class _Placer:
    def __init__(self, graph: Graph, spaces: Spaces, facts: Facts) -> None:
        self._graph, self._spaces, self._facts = graph, spaces, facts
        self._axes = len(spaces["physical"]._counts)

        # For each node, the spaces that it can lie in, and those in which one of its arrays is a field as it is.
        self._possible: list[set[str]] = []
        self._natural: list[set[str]] = []
        for place, node in enumerate(graph.nodes):
            if isinstance(node, Leaf) and node.is_field:
                possible = {name for name in spaces if _fits(facts, place, name, self._axes)}
                natural = {name for name in spaces if (place, name, "is a field") in facts}
            elif node.space or not node.is_field:
                possible, natural = {node.space} if node.space else set(spaces), set()
            else:
                operands = [graph.places[operand] for operand in node.operands]
                possible = set.intersection(*(self._possible[operand] for operand in operands))
                natural = set.union(*(self._natural[operand] for operand in operands))
            self._possible.append(possible)
            self._natural.append(natural)

    def placement(self) -> Placement:
        graph = self._graph
        stores = tuple(itertools.starmap(self._space_of, enumerate(graph.stores)))
        uses: list[set[str]] = [set() for _ in graph.nodes]
        for store, space in zip(graph.stores, stores, strict=True):
            for node in (*store.nodes, *filter(None, [store.leaf])):
                uses[graph.places[node]].add(space)
        for place, node in reversed(list(enumerate(graph.nodes))):
            if not node.is_field:
                uses[place].clear()
            for operand in node.operands:
                uses[graph.places[operand]] |= {node.takes} if node.takes else uses[place]
        tables = [
            ((place, space), axes)
            for place, node in enumerate(graph.nodes)
            for space in sorted(uses[place])
            if isinstance(node, Leaf) and (axes := self._axes_of(node, place, space))
        ]
        return Placement(stores, tuple(tuple(sorted(spaces)) for spaces in uses), tuple(tables))

    def _space_of(self, number: int, store: Store) -> str:
        places = [self._graph.places[node] for node in (*store.nodes, *filter(None, [store.leaf]))]
        possible = set.intersection(*(self._possible[place] for place in places))
        names = [name for name in self._spaces if name in possible and (number, name, "is stored") in self._facts]
        if not names:
            raise Error("a result is not a whole field of one space on all ranks. Check the shapes of the arrays.")
        names = [name for name in names if self._spaces[name].dtype.kind == "c" or not store.is_complex]
        if not names:
            raise Error("a result is complex in a space that is real. Return its real and imaginary parts.")
        natural = set.union(*(self._natural[place] for place in places))
        return max(names, key=lambda name: name in natural)

    def _axes_of(self, leaf: Leaf, place: int, space: str) -> Shape:
        """There are none if it is declared as a field."""

        def holds(*fact: Any) -> bool:
            return (place, space, *fact) in self._facts

        if not _fits(self._facts, place, space, self._axes):
            raise Error(f"the {leaf.source.role} is used in {space} space, but does not fit that on all ranks.")
        is_whole = all(holds("spans", axis) for axis in range(self._axes))
        if is_whole and (leaf.source.position is not None or leaf in self._graph.written or holds("is a field")):
            return ()
        orders = list(itertools.permutations(range(self._axes)))
        order = next((order for order in orders if holds("has the order", order)), orders[0])
        return tuple(axis for axis in order if not holds("is flat", axis)) or (self._axes - 1,)


def placement_of(graph: Graph, spaces: Spaces, facts: Facts) -> Placement:
    """The same on all ranks, if the facts are those that hold on all."""
    return _Placer(graph, spaces, facts).placement()
