"""The arrays of one operation, on their way to the library and back."""

from typing import TYPE_CHECKING

from . import _core
from ._libraries import Array, Library, library_of

if TYPE_CHECKING:
    from ._space import Space


class Call:
    """Finds the addresses of arrays, stands in for those with other strides, and orders the streams."""

    __slots__ = ("_copies", "_held", "_libraries", "_stream", "arguments", "operation", "result")

    operation: _core.Operation
    arguments: _core.Arguments
    result: Array

    def __init__(self, stream: int | None) -> None:
        """`stream` is the plan's, or None on the CPU."""
        self._stream = stream
        self._libraries: set[Library] = set()
        self._held: list[Array] = []
        self._copies: list[tuple[Array, Array]] = []

    def input(self, space: "Space", array: Array, single: bool, *, spoiled: bool = False, role: str = "input") -> int:
        """The address of an array that is read. If it is `spoiled`, the plan also uses it as workspace."""
        library = self._meet(array)
        form = space._forms[False, single]
        address = form.address(library, array, spoiled)
        if address is None:
            array = space._owned(array, single)
            form.check(library, array, role)
            address = form.address(library, array, spoiled)
        if address is None:
            copy = form.allocate(library)
            copy[...] = array
            return self.input(space, copy, single)
        if spoiled:
            library.note_written(array)
        return address

    def output(self, space: "Space", array: Array, single: bool, *, ghosts: bool = False) -> int:
        """The address of an array that is written. With `ghosts` it has its ghost cells, and is read too."""
        library = self._meet(array)
        form = space._forms[ghosts, single]
        address = form.address(library, array, True)
        if address is None:
            role = "field with its ghost cells" if ghosts else "output"
            array = array if ghosts else space._owned(array, single)
            form.check(library, array, role)
            library.check_writable(array, role)
            address = form.address(library, array, True)
        if address is None:
            copy = form.allocate(library)
            if ghosts:
                copy[...] = array
            self._copies.append((array, copy))
            return self.output(space, copy, single, ghosts=ghosts)
        library.note_written(array)
        return address

    def begin(self) -> None:
        """Makes the plan's stream wait for the current stream of each array library."""
        if self._stream is not None:
            for library in self._libraries:
                if (current := library.current_stream()) != self._stream:
                    library.order(current, self._stream)

    def finish(self) -> None:
        """Makes the current streams wait for the plan's, and fills the outputs that had a stand-in."""
        if self._stream is not None:
            for library in self._libraries:
                if (current := library.current_stream()) != self._stream:
                    library.order(self._stream, current)
        while self._copies:
            array, copy = self._copies.pop()
            library_of(array.__class__).assign(array, copy)

    def give_up(self) -> None:
        """Ends a started call that failed. Its first steps may still be on the plan's stream."""
        self._copies.clear()
        self.finish()

    def _meet(self, array: Array) -> Library:
        library = library_of(array.__class__)
        self._libraries.add(library)
        self._held.append(array)
        return library
