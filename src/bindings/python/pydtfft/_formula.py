"""A formula that is given as text, and the call of any formula."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core
from ._call import Call
from ._errors import Error
from ._form import Form
from ._handle import Handle, collective, collective_start
from ._libraries import Array, Library, library_for, library_of, overlap
from ._reports import Report, StepTime, report_of

if TYPE_CHECKING:
    from ._space import Space


class FormulaCall(Call):
    """It has an address for each declared name. Numbers and bins lie in `doubles`."""

    make_result: Callable[[], Any] | None

    def __init__(self, handle: Handle, formula: _core.Formula, parameters: int, doubles: int) -> None:
        super().__init__(handle)
        self.formula = formula
        self.addresses = [0] * parameters
        self.doubles = np.zeros(doubles)
        self.has_stand_ins = False
        self._first_double = _core.memory_of(self.doubles)[0]

    def address_of_double(self, index: int) -> int:
        return self._first_double + index * self.doubles.itemsize

    def array(self, form: Form, array: Array, role: str, is_written: bool) -> int:
        """The address of an array, or of a copy that has the form, to which it is converted and broadcast."""
        library = self._meet(array)
        address = (form if is_written else form.for_reading).address(library, array, is_written)
        if address is None:
            return self.stand_in(form, array, role, is_written)
        if is_written:
            library.note_written(array)
        return address

    def stand_in(self, form: Form, array: Array, role: str, is_written: bool) -> int:
        library = library_of(array.__class__)
        if library.device_of(array) != form.device:
            raise Error(f"the {role} is on the device {library.device_of(array)}, but the plan is on {form.device}.")
        if not self.may_copy:
            form.refuse_copy(library, array, role, is_written)
        copy, address = self.new_array(form, library)
        library.assign(copy, array)
        if is_written:
            library.check_writable(array, role)
            self._copies.append((array, copy))
        self.has_stand_ins = True
        return address

    def new_array(self, form: Form, library: Library) -> tuple[Array, int]:
        array = form.allocate(library)
        self._meet(array)
        return array, form.address(library, array, True) or 0

    def run(self, handle: Handle) -> Any:
        self.begin()
        handle.core.run_formula(self.formula, self.addresses)
        self.finish()
        return self.result

    def start(self, handle: Handle) -> None:
        self.begin()
        handle.core.start_formula(self.formula, self.addresses, self, (handle.lent_workspace, handle.lent_stream))

    def profile(self, handle: Handle) -> list[StepTime]:
        self.begin()
        steps = handle.core.profile_formula(self.formula, self.addresses)
        self.finish()
        return [StepTime(*step) for step in steps]

    def finish(self) -> None:
        super().finish()
        make, self.make_result = self.make_result, None
        if make is not None:
            self.result = make()

    def give_up(self) -> None:
        self.make_result = None
        super().give_up()


class _Parameter(NamedTuple):
    name: str
    role: str
    space: _core.Space
    is_complex: bool
    size: int
    is_read: bool
    is_written: bool


class Formula:
    """A text in the language of formulas as one operation of a plan, from `plan.formula`. Its calls are collective.

    A call takes a value for each declared name, in order or by that name. A field has no leading axis, and a table may
    have any shape with its number of entries. What the formula does not read may be left out or None. The call gives a
    dictionary of all that the formula stores into: the arrays, which are new unless they were given, floats, and bins
    as NumPy arrays.
    """

    def __init__(self, handle: Handle, spaces: dict[str, "Space"], text: str) -> None:
        """It is made by `plan.formula`."""
        with handle.together("formula"):
            if not isinstance(text, str):
                raise Error(f"a formula is a text, and not a {type(text).__name__}. Give a function to plan.fuse.")
            text.encode()
        self.text = text
        self._handle = handle
        self._formula = handle.core.create_formula(text)
        self._parameters = [_Parameter(*parameter) for parameter in self._formula.parameters()]
        self._forms: dict[str, Form] = {}
        for parameter in self._parameters:
            if parameter.role in ("field", "table"):
                form = spaces[parameter.space.name]._field_forms[parameter.is_complex]
                table = replace(form, shape=(parameter.size,), strides=(1,), offset=0, size=parameter.size)
                self._forms[parameter.name] = form if parameter.role == "field" else table

    @collective
    def __call__(self, /, *arguments: Any, **keywords: Any) -> dict[str, Any]:
        result: dict[str, Any] = self._call(arguments, keywords).run(self._handle)
        return result

    @collective_start
    def start(self, /, *arguments: Any, **keywords: Any) -> None:
        """Begins a call, whose results `plan.wait()` gives, and waits for no other rank."""
        self._call(arguments, keywords).start(self._handle)

    @collective
    def profile(self, /, *arguments: Any, **keywords: Any) -> list[StepTime]:
        """Makes a call, and gives the time of each of its steps on this rank."""
        return self._call(arguments, keywords).profile(self._handle)

    def report(self) -> Report:
        """What the plan chose, and this rank's steps. The name of each shows what is fused in it."""
        return report_of(self._handle.core.report_formula(self._formula))

    def describe(self) -> str:
        """The problem and the report, as text."""
        return self._handle.core.describe_formula(self._formula)

    def _by_name(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        names = [parameter.name for parameter in self._parameters]
        if len(arguments) > len(names) or not keywords.keys() <= set(names[len(arguments) :]):
            raise Error(
                f"the call has {len(arguments)} arguments in order, and {list(keywords)} by name. Give each of"
                f" {', '.join(names)} at most once."
            )
        given = dict(zip(names, arguments, strict=False)) | keywords
        for parameter in self._parameters:
            if parameter.is_read and given.get(parameter.name) is None:
                raise Error(f"the formula reads '{parameter.name}', but the call does not give it.")
        return given

    def _call(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> FormulaCall:
        given = self._by_name(arguments, keywords)
        doubles = sum(parameter.size for parameter in self._parameters if parameter.name not in self._forms)
        call = FormulaCall(self._handle, self._formula, len(self._parameters), doubles)
        arrays = [given[name] for name in self._forms if given.get(name) is not None]
        library = library_of(arrays[0].__class__) if arrays else library_for(None, self._handle.device)
        results: dict[str, Callable[[], Any]] = {}
        first = 0
        for index, parameter in enumerate(self._parameters):
            value = given.get(parameter.name)
            if parameter.name not in self._forms:
                call.addresses[index] = call.address_of_double(first)
                result = _on_host(parameter, value, call.doubles[first : first + parameter.size])
                first += parameter.size
            elif parameter.is_read or parameter.is_written:
                result, call.addresses[index] = self._on_device(call, parameter, value, library)
            if parameter.is_written:
                results[parameter.name] = result
        if call.has_stand_ins:
            self._check_apart(given)
        call.make_result = lambda: {name: result() for name, result in results.items()}
        return call

    def _on_device(
        self, call: FormulaCall, parameter: _Parameter, array: Array, library: Library
    ) -> tuple[Callable[[], Array], int]:
        form, role = self._forms[parameter.name], f"argument '{parameter.name}'"
        if array is None:
            array, address = call.new_array(form, library)
        elif parameter.role == "table" and not parameter.size:
            address = 0
        else:
            library = library_of(array.__class__)
            array = array.reshape(-1) if parameter.role == "table" else array
            form.check(library, array, role)
            address = call.array(form, array, role, parameter.is_written)
        return lambda: array, address

    def _check_apart(self, given: dict[str, Any]) -> None:
        """The library does this too, but sees only the copy of an array with other strides."""
        used = [each for each in self._parameters if each.name in self._forms and (each.is_read or each.is_written)]
        arrays = [(each, given[each.name]) for each in used if given.get(each.name) is not None]
        for one, array in arrays:
            for other, other_array in arrays:
                if one.is_written and other is not one and overlap(array, other_array):
                    raise Error(f"the arguments '{one.name}' and '{other.name}' overlap, and the first is written.")


def _on_host(parameter: _Parameter, value: Any, doubles: Any) -> Callable[[], Any]:
    """Puts a number in its place, and gives what fetches the result from there."""
    if parameter.role == "number":
        if parameter.is_read:
            if np.ndim(value) or isinstance(value, str | complex | np.complexfloating):
                raise Error(f"the argument '{parameter.name}' is a {type(value).__name__}, but must be a real number.")
            if not np.isscalar(value):
                library_of(value.__class__).check_plain(value)
            doubles[0] = float(value)
        return lambda: float(doubles[0])
    bins = np.empty(parameter.size) if value is None else value
    if not (
        isinstance(bins, np.ndarray) and bins.flags.writeable and (bins.shape, bins.dtype) == (doubles.shape, float)
    ):
        raise Error(f"the bins '{parameter.name}' must be a writable NumPy array of {parameter.size} float64, or None.")

    def fetch() -> Any:
        bins[...] = doubles
        return bins

    return fetch
