"""How an array must lie in memory for a plan to use it without a copy."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from ._errors import Error
from ._libraries import Array, DType, Library, Shape


@dataclass(frozen=True)
class Form:
    """The shape and the place of an array within a buffer of a space. All numbers count elements."""

    space: str
    shape: Shape
    strides: Shape
    offset: int
    size: int
    dtype: DType
    device: str
    in_place: bool

    @cached_property
    def _volume(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def _signature(self) -> object:
        strides = [step if n > 1 and self._volume else 0 for n, step in zip(self.shape, self.strides, strict=True)]
        return list(self.shape), strides, self.dtype.kind, self.dtype.itemsize, self.device == "cuda"

    @cached_property
    def bytes(self) -> int:
        return self.size * self.dtype.itemsize

    @cached_property
    def for_reading(self) -> "Form":
        """For an array whose padding is left alone."""
        return replace(self, in_place=False)

    def allocate(self, library: Library) -> Array:
        return self.view(library, library.allocate(self.bytes, self.device))

    def view(self, library: Library, memory: Array) -> Array:
        return library.view(memory, self.dtype, self.offset if self._volume else 0, self.shape, self.strides)

    def address(self, library: Library, array: Array, written: bool) -> int | None:
        """Where the buffer starts that the array lies in, or None if the array does not have this form."""
        found = library.describe(array, written)
        if found is None or found[1] != self._signature:
            return None
        if self._volume == 0:
            return 0
        if self._volume == self.size:
            return found[0]
        address = found[0] - self.offset * self.dtype.itemsize
        start, size, rounding = library.allocation_of(array)
        if self.in_place:  # The plan then writes to the padding, which must not be part of another array.
            return address if start == address and 0 <= size - self.bytes < rounding else None
        return address if start <= address and address + self.bytes <= start + size else None

    def check(self, library: Library, array: Array, role: str) -> None:
        """Raises an Error unless the array differs from this form in its strides at most."""
        for what, given, needed in (
            ("is on the device", library.device_of(array), self.device),
            ("has the type", library.type_of(array), self.dtype.name),
            ("has the shape", tuple(array.shape), self.shape),
        ):
            if given != needed:
                raise Error(f"the {role} {what} {given}, but {self.space} space needs {needed} on this rank.")
