"""What a traced function gets in place of arrays and numbers, and how each array library hands operations to them."""

import math
import operator
from collections.abc import Callable, Iterator
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from .._errors import Error
from .._handle import tracer
from .._libraries import Array, DType, Library, Shape, Torch
from .graph import Node
from .nests import values_in

if TYPE_CHECKING:
    from .trace import Trace

Cells = Any
"""A NumPy array with a Node for each index of the leading axes. Views share it, and so see each other's changes."""

NUMBERS = (int, float, complex, np.number, np.bool_)

# The special methods of Python's operators, with the names of NumPy's functions.
_ARITHMETIC = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "pow": "power",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "floordiv": "floor_divide (//)",
    "mod": "remainder (%)",
    "matmul": "matmul (@)",
    "lshift": "left_shift (<<)",
    "rshift": "right_shift (>>)",
}
OPERATORS = _ARITHMETIC | {
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "eq": "equal",
    "ne": "not_equal",
    "neg": "negative",
    "pos": "positive",
    "abs": "absolute",
    "invert": "invert",
    "getitem": "indexing",
}

# What needs the values themselves.
_CONVERSIONS = {
    "bool": "if, while, and, or, not, or Python's min or max",
    "float": "float(), or a function of the module math,",
    "complex": "complex()",
    "int": "int()",
    "index": "use as an index or a count",
    "round": "round()",
    "divmod": "divmod()",
    "array": "np.array, np.asarray, or storing into an ordinary array,",
    "dlpack": "export by DLPack",
    "reduce_ex": "pickling, as in a call of mpi4py,",
}


class NeedsValues(BaseException):
    """Ends a trace in which closed-over arrays must be the arrays themselves. No `except Exception` stops it."""


def is_static(value: object) -> bool:
    """Whether an argument is given to the function as it is."""
    return value is None or isinstance(value, str | bool)


def current_trace() -> "Trace":
    trace: Trace | None = tracer.get()
    if trace is None:
        raise Error("a symbol is used after its fused function has been traced. Return the value from the function.")
    return trace


def apply(name: str, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    return current_trace().apply(name, function, arguments, keywords)


def cells_of(function: Callable[..., Node], *operands: Cells) -> Cells:
    """The function of the operands' nodes, which are broadcast."""
    if not any(operand.ndim for operand in operands):
        return np.array(function(*(operand[()] for operand in operands)), object)
    return np.asarray(np.frompyfunc(function, len(operands), 1)(*operands), object)


class Operand:
    """Hands every operation to the trace."""

    __hash__ = None  # type: ignore[assignment]
    __array_priority__ = 1000

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return apply(name, getattr(ufunc, method), *inputs, **keywords)

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        return apply(function.__name__, function, *arguments, **keywords)

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        return apply(function.__name__.strip("_") + _in_place_mark(function), function, *arguments, **(keywords or {}))

    def __cupy_override_elementwise_kernel__(self, kernel: Any, *arguments: Any, **keywords: Any) -> Any:
        return apply(kernel.name.removeprefix("cupy_"), kernel, *arguments, **keywords)

    def __setitem__(self, key: Any, value: Any) -> None:
        apply("assigning to an index", operator.setitem, self, key, value)

    def _attribute(self, name: str, array_type: type) -> Any:
        if name.startswith("_") or not hasattr(array_type, name):
            raise AttributeError(f"a symbol for a {array_type.__name__} has no attribute {name!r}")
        if not callable(getattr(array_type, name)):
            return apply(name, operator.attrgetter(name), self)

        def method(array: Any, *arguments: Any, **keywords: Any) -> Any:
            return getattr(array, name)(*arguments, **keywords)

        return lambda *arguments, **keywords: apply(name, method, self, *arguments, **keywords)


def _in_place_mark(function: Any) -> str:
    """PyTorch's `add_` is not its `add`."""
    return "_" if function.__name__.endswith("_") and not function.__name__.startswith("_") else ""


class Symbol(Operand):
    """Stands for an array or a number. `extents` is its local shape without the leading axes."""

    def __init__(
        self,
        cells: Cells,
        extents: Shape,
        element: DType,
        library: Library | None = None,
        *,
        is_weak: bool = False,
        part: str | None = None,
    ) -> None:
        self.made_by = current_trace()
        self.stored = cells
        self.extents = extents
        self.element = element
        self.library = library
        self.is_weak = is_weak  # One of Python's numbers, which takes the precision of an array.
        self.part = part  # "re" or "im" in a view of complex cells.
        self.array: Array = None  # The closed-over array that it stands for.
        self.is_fixed = False  # An array without axes, which a formula cannot change.

    def __repr__(self) -> str:
        return f"<symbol {self.shape} {self.element}>"

    def __format__(self, specification: str) -> str:
        return repr(self)

    @property
    def cells(self) -> Cells:
        if self.part is None:
            return self.stored
        return cells_of(lambda node: Node(f"{self.part}({{0}})", node), self.stored)

    def with_cells(self, cells: Cells, part: str | None = None) -> "Symbol":
        element = self.element if part is None else np.finfo(self.element).dtype
        return Symbol(cells, self.extents, element, self.library, is_weak=self.is_weak, part=part or self.part)

    def store(self, cells: Cells) -> None:
        if self.part is not None:
            pattern = "{0} + i*im({1})" if self.part == "re" else "re({1}) + i*{0}"
            cells = cells_of(lambda new, old: Node(pattern, new, old), cells, self.stored)
        self.stored[...] = cells

    @property
    def needs_call(self) -> bool:
        return any(node.needs_call for node in self.stored.flat)

    @property
    def shape(self) -> Shape:
        return (*self.stored.shape, *self.extents)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Any:
        if isinstance(self.library, Torch):
            return lambda axis=None: self.shape if axis is None else self.shape[axis]
        return math.prod(self.shape)

    @property
    def dtype(self) -> Any:
        return getattr(self.library.xp, self.element.name) if isinstance(self.library, Torch) else self.element

    @property
    def device(self) -> Any:
        return self.made_by.handle.place

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a number has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["Symbol"]:
        if not self.stored.ndim and self.array is None:
            current_trace().refuse("iterating over an axis of the plan", self)
        return (apply("indexing", operator.getitem, self, index) for index in range(len(self)))

    def __getattr__(self, name: str) -> Any:
        library = None if name.startswith("_") else self.library
        return self._attribute(name, library.xp.Tensor if isinstance(library, Torch) else np.ndarray)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("real", "imag"):
            getattr(self, name)[...] = value
        elif name == "data":
            current_trace().refuse("assigning to data", self, value)
        else:
            super().__setattr__(name, value)

    def __copy__(self, memo: object = None) -> Any:
        return self.copy() if not isinstance(self.library, Torch) else self.clone()

    __deepcopy__ = __copy__


class Deferred(Operand):
    """What is worked out on the host after the formula has run, such as a quotient of bins."""

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
        count: int | None = None,
    ) -> None:
        """`count` is given for the bins themselves."""
        self.function = function
        self.arguments = arguments
        self.keywords = keywords
        self.count = count
        current_trace().deferred.append(self)

    def __repr__(self) -> str:
        return "<symbol for bins>"

    def __iter__(self) -> NoReturn:
        current_trace().refuse("iterating over bins", self)

    def __getattr__(self, name: str) -> Any:
        return self._attribute(name, np.ndarray)


def _add_operator(special: str, name: str) -> None:
    function = getattr(operator, f"__{special}__")

    def in_place(self: Operand, other: Any) -> Any:
        if isinstance(self, Symbol) and (self.shape or self.is_fixed):
            current_trace().apply_in_place(name, function, self, other)
            return self
        return apply(name, getattr(operator, f"__i{special}__"), self, other)

    setattr(Operand, f"__{special}__", lambda self, *others: apply(name, function, self, *others))
    if special in _ARITHMETIC:
        setattr(Operand, f"__r{special}__", lambda self, other: apply(name, function, other, self))
        setattr(Operand, f"__i{special}__", in_place)


def _add_conversion(special: str, name: str) -> None:
    setattr(Operand, f"__{special}__", lambda self, *_, **__: current_trace().refuse(name, self))


for _special, _name in OPERATORS.items():
    _add_operator(_special, _name)
for _special, _name in _CONVERSIONS.items():
    _add_conversion(_special, _name)


def operands_in(nest: Any) -> list[Any]:
    return [value for value in values_in(nest) if isinstance(value, Operand)]


class _CuPyModule(ModuleType):
    """Most functions of CuPy hand nothing to other types, so the traced function gets these in their place."""

    def __init__(self, module: ModuleType) -> None:
        super().__init__(module.__name__)
        self.__wrapped__ = module

    def __getattr__(self, name: str) -> Any:
        return for_cupy(getattr(self.__wrapped__, name))


class _CuPyFunction:
    def __init__(self, function: Any) -> None:
        self.__wrapped__ = function

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        function = self.__wrapped__
        if operands_in((arguments, keywords)):
            return apply(function.__name__.removeprefix("cupy_"), function, *arguments, **keywords)
        result = function(*arguments, **keywords)
        return for_cupy(result) if isinstance(result, ModuleType) else result


_cupy_module = cache(_CuPyModule)


def for_cupy(value: Any) -> Any:
    """What takes symbols in place of a module or a function of CuPy. Any other value is given back."""
    if isinstance(value, _CuPyModule | _CuPyFunction | type):
        return value
    if isinstance(value, ModuleType):
        return _cupy_module(value) if value.__name__.startswith("cupy") else value
    origin = str(getattr(value, "__module__", None) or type(value).__module__)
    is_function = callable(value) and hasattr(value, "__name__")
    return _CuPyFunction(value) if is_function and origin.startswith("cupy") else value
