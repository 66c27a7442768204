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
    """Either "cpu" or a GPU, as in "cuda:0"."""
    in_place: bool
    fields: int = 1
    batch: int = 1
    """The most fields in the memory of an array that is written in place."""

    @cached_property
    def _volume(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def _fitting(self) -> set[object]:
        """The keys of the Descriptions that were found to fit."""
        return set()

    @cached_property
    def bytes(self) -> int:
        return self.size * self.dtype.itemsize

    @cached_property
    def for_reading(self) -> "Form":
        """For an array whose padding is left alone."""
        return replace(self, in_place=False)

    def stacked(self, leading: Shape) -> "Form":
        """The form of fields that follow each other along leading axes. This one must be that of one field."""
        strides = tuple(self.size * math.prod(leading[axis + 1 :]) for axis in range(len(leading)))
        fields = math.prod(leading)
        return replace(
            self,
            shape=(*leading, *self.shape),
            strides=(*strides, *self.strides),
            size=self.size * fields,
            fields=fields,
        )

    def addresses_of_fields(self, first: int) -> list[int]:
        step = self.bytes // self.fields if first else 0
        return [first + field * step for field in range(self.fields)]

    def allocate(self, library: Library) -> Array:
        return self.view(library, library.allocate(self.bytes, self.device))

    def view(self, library: Library, memory: Array) -> Array:
        return library.view(memory, self.dtype, self.offset if self._volume else 0, self.shape, self.strides)

    def address(self, library: Library, array: Array, written: bool) -> int | None:
        """Where the buffer starts that the array lies in, or None if the array does not have this form."""
        found = library.describe(array, written)
        if found is None:
            return None
        if found[1] not in self._fitting:
            if self._difference(library, array) or not self._has_strides(library, array):
                return None
            self._fitting.add(found[1])
        if self._volume == 0:
            return 0
        if self._volume == self.size:
            return found[0]
        address = found[0] - self.offset * self.dtype.itemsize
        start, size, rounding = library.allocation_of(array)
        if address < start or address + self.bytes > start + size:
            return None
        if not self.in_place:
            return address
        # The plan writes to the padding, which must not be part of another array. So the memory must be a batch.
        step = self.bytes // self.fields
        is_batch = size % step < rounding and size - step * self.batch < rounding
        return address if is_batch and (address - start) % step == 0 else None

    def refuse_copy(self, library: Library, array: Array, role: str, written: bool) -> None:
        """Raises the Error of a plan with `copy=False`, for an array that has no address in this form."""
        if self._volume:
            raise Error(
                f"the {role} would have to be copied, since {self._why_copied(library, array, written)}. The plan has"
                f" copy=False. Give it an array from plan.{self.space}, or make it with copy=True."
            )

    def _why_copied(self, library: Library, array: Array, written: bool) -> str:
        if difference := self._difference(library, array):
            return f"it {difference}"
        if library.describe(array, False) is None:
            return "its memory is not aligned, or does not hold its values as they are"
        if not self._has_strides(library, array):
            steps = ", ".join(f"{step:.15g}" for step in library.steps_of(array))
            return f"it has the strides ({steps}) in elements, but the plan needs {self.strides}"
        if library.describe(array, written) is None:
            return "it is read-only, and the plan may overwrite it"
        if self.address(library, array, written) is None:
            return "its memory lacks the ghost cells or the padding that the plan needs"
        return "it is both read and written"

    def check(self, library: Library, array: Array, role: str) -> None:
        """Raises an Error unless the array differs from this form in its strides at most."""
        if difference := self._difference(library, array):
            raise Error(f"the {role} {difference}.")

    def _has_strides(self, library: Library, array: Array) -> bool:
        """A stride that no index multiplies may be anything."""
        axes = zip(self.shape, library.steps_of(array), self.strides, strict=True)
        return self._volume == 0 or all(n == 1 or given == needed for n, given, needed in axes)

    def _difference(self, library: Library, array: Array) -> str | None:
        for what, given, needed in (
            ("is on the device", library.device_of(array), self.device),
            ("has the type", library.type_of(array), self.dtype.name),
            ("has the shape", tuple(array.shape), self.shape),
        ):
            if given != needed:
                return f"{what} {given}, but {self.space} space needs {needed} on this rank"
        return None
