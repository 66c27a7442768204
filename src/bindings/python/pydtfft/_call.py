"""The arrays of one operation, on their way to the library and back."""

from typing import TYPE_CHECKING

from . import _core
from ._libraries import Array, Library, Shape, library_of

if TYPE_CHECKING:
    from ._handle import Handle
    from ._space import Space


def _output_role(ghosts: bool) -> str:
    return "field with its ghost cells" if ghosts else "output"


class Call:
    """Finds the addresses of arrays, stands in for those with other strides, and orders the streams."""

    __slots__ = ("_copies", "_gpu", "_held", "_libraries", "_stream", "arguments", "may_copy", "operation", "result")

    operation: _core.Operation
    arguments: _core.Arguments
    result: Array

    def __init__(self, handle: "Handle") -> None:
        """The library's plan holds a started call, so the call must not hold the handle."""
        self.may_copy = handle.may_copy
        self._gpu = handle.gpu
        self._stream = handle.stream
        self._libraries: set[Library] = set()
        self._held: list[Array] = []
        self._copies: list[tuple[Array, Array]] = []

    def input(self, space: "Space", array: Array, leading: Shape, spoiled: bool = False, role: str = "input") -> int:
        """The address of an array that is read. If it is `spoiled`, the plan also uses it as workspace."""
        library = self._meet(array)
        form = space._stacks[False, leading]
        address = form.address(library, array, spoiled)
        if address is None:
            array = space._owned(array)
            form.check(library, array, role)
            address = form.address(library, array, spoiled)
        if address is None:
            if not self.may_copy:
                form.refuse_copy(library, array, role, spoiled)
            copy = form.allocate(library)
            library.assign(copy, array)
            return self.input(space, copy, leading)
        if spoiled:
            library.note_written(array)
        return address

    def output(self, space: "Space", array: Array, leading: Shape, ghosts: bool = False) -> int:
        """The address of an array that is written. With `ghosts` it has its ghost cells, and is read too."""
        library = self._meet(array)
        form = space._written[ghosts, leading]
        address = form.address(library, array, True)
        if address is None:
            array = array if ghosts else space._owned(array)
            form.check(library, array, _output_role(ghosts))
            library.check_writable(array, _output_role(ghosts))
            address = form.address(library, array, True)
        if address is None:
            if not self.may_copy:
                form.refuse_copy(library, array, _output_role(ghosts), True)
            copy = form.allocate(library)
            if ghosts:
                library.assign(copy, array)
            self._copies.append((array, copy))
            return self.output(space, copy, leading, ghosts)
        library.note_written(array)
        return address

    def input_fields(self, space: "Space", array: Array, leading: Shape, spoiled: bool) -> list[int]:
        """As `input`, for each field of a slice of a batch. The slice may have a step."""
        if not leading:
            return [self.input(space, array, (), spoiled)]
        library, form = self._meet(array), space._stacks[False, leading]
        if (address := form.address(library, array, spoiled)) is None:
            form.check(library, space._owned(array), "input")
            return [self.input(space, field, (), spoiled) for field in array]
        if spoiled:
            library.note_written(array)
        return form.addresses_of_fields(address)

    def output_fields(self, space: "Space", array: Array, leading: Shape, ghosts: bool = False) -> list[int]:
        """As `output`, for each field of a slice of a batch."""
        if not leading:
            return [self.output(space, array, (), ghosts)]
        library, form = self._meet(array), space._written[ghosts, leading]
        if (address := form.address(library, array, True)) is None:
            form.check(library, array if ghosts else space._owned(array), _output_role(ghosts))
            library.check_writable(array, _output_role(ghosts))
            return [self.output(space, field, (), ghosts) for field in array]
        library.note_written(array)
        return form.addresses_of_fields(address)

    def begin(self) -> bool:
        """Makes the plan's stream wait for each array library's current one on the plan's GPU. Says if any differs."""
        differs = False
        if self._stream is not None:
            for library in self._libraries:
                if (current := library.current_stream(self._gpu)) != self._stream:
                    library.order(self._gpu, current, self._stream)
                    differs = True
        return differs

    def finish(self) -> None:
        """Makes the current streams wait for the plan's, and fills the outputs that had a stand-in."""
        if self._stream is not None:
            for library in self._libraries:
                if (current := library.current_stream(self._gpu)) != self._stream:
                    library.order(self._gpu, self._stream, current)
        while self._copies:
            array, copy = self._copies.pop()
            library_of(array.__class__).assign(array, copy)

    def execute(self, core: _core.Plan) -> Array:
        """Begins, executes and finishes. Most calls have nothing to finish."""
        has_other_streams = self._stream is not None and self.begin()
        core.execute(self.operation, self.arguments)
        if has_other_streams or self._copies:
            self.finish()
        return self.result

    def give_up(self) -> None:
        """Ends a started call that failed. Its first steps may still be on the plan's stream."""
        self._copies.clear()
        self.finish()

    def _meet(self, array: Array) -> Library:
        library = library_of(array.__class__)
        self._libraries.add(library)
        self._held.append(array)
        return library
