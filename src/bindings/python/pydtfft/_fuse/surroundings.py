"""All that a function can reach besides its arguments: globals, closures, defaults, attributes and other functions.

The places are found by the names in the function's code. While it is traced, those with arrays hold symbols, so that
an expression of such arrays is part of the formula. A trace is valid for as long as every place holds the same.
"""

import dis
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, EnumMeta
from functools import cached_property, lru_cache, partial
from pathlib import PurePath
from types import CellType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from mpi4py import MPI

from .._libraries import Array
from .nests import rebuilt, values_in
from .symbols import for_cupy

_MISSING = object()
_MOST_PLACES = 5000  # To check more would take as long as to trace again.

_VALUES = (int, float, complex, str, bytes, range, slice, frozenset, np.generic, np.dtype, Enum, EnumMeta, PurePath)
_ARRAYS = {("numpy", "ndarray"), ("numpy", "memmap"), ("cupy", "ndarray"), ("torch", "Tensor"), ("torch", "Parameter")}

# The functions of these packages depend on their arguments alone, but for those with the names that follow.
_PURE_PACKAGES = {
    *("numpy", "cupy", "cupyx", "torch", "scipy", "pydtfft", "builtins", "math", "cmath", "operator", "_operator"),
    *("functools", "_functools", "itertools", "typing", "types", "abc", "argparse", "numbers", "copy", "warnings"),
}
_IMPURE_NAMES = re.compile(r"rand.*|default_rng|normal|load(txt)?|from(file|txt)|item|__dict__|attrgetter")
_IMPURE_BUILTINS = {"getattr", "hasattr", "setattr", "vars", "globals", "eval", "exec", "open", "input"}
_PURE_TYPES = {"ufunc", "_ArrayFunctionDispatcher", "dtype", "device", "Plan", "Space", "NoneType", "ellipsis"}
_OF_A_COMMUNICATOR = {"rank", "size", "Get_rank", "Get_size"}

# Special methods that a use of an instance does not call.
_UNCALLED = re.compile(
    r"__(init|post_init|new|del|repr|eq|hash|setattr|delattr|replace|init_subclass|getnewargs|[gs]etstate)__"
)

# What follows the name in `log.append`, `count += 1` and `counts[0] += 1`, in the letters of _letter_of.
_ONLY_COUNTS = re.compile(r"a|1\+|[1c]d+s1\+")


class _Names(NamedTuple):
    globals: set[str]
    attributes: set[str]
    imports: set[str]
    counted: set[str]
    read: set[str]


def _letter_of(step: dis.Instruction) -> str:
    if step.opname in ("LOAD_CONST", "LOAD_SMALL_INT"):
        return "1" if step.argrepr == "1" or (step.opname == "LOAD_SMALL_INT" and step.argval == 1) else "c"
    if step.opname == "INPLACE_ADD" or step.argrepr == "+=":
        return "+"
    if step.opname == "BINARY_SUBSCR" or step.argrepr == "[]":
        return "s"
    if step.opname in ("COPY", "DUP_TOP_TWO"):
        return "d"
    return "a" if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval == "append" else "?"


@lru_cache(4096)
def _names_in(code: CodeType) -> _Names:
    names = _Names(set(), set(), set(), set(), set())
    steps = list(dis.get_instructions(code))
    letters = "".join(map(_letter_of, steps))
    for place, step in enumerate(steps):
        action, _, what = step.opname.partition("_")
        if action not in ("LOAD", "STORE", "DELETE", "IMPORT"):
            continue
        if step.opname == "IMPORT_NAME":
            names.imports.update((step.argval, step.argval.partition(".")[0]))
        elif what in ("GLOBAL", "NAME"):
            names.globals.add(step.argval)
        elif what in ("ATTR", "METHOD", "SUPER_ATTR", "FROM"):
            names.attributes.add(step.argval)
        elif what != "DEREF":
            continue
        if action in ("LOAD", "IMPORT"):
            (names.counted if _ONLY_COUNTS.match(letters, place + 1) else names.read).add(step.argval)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            for own, more in zip(names, _names_in(inner), strict=True):
                own.update(more)
    return names


def _package_of(module: object) -> str:
    return str(module).partition(".")[0]


def _is_foreign(package: str) -> bool:
    return package in _PURE_PACKAGES or package in sys.stdlib_module_names


def _is_array(value: object) -> bool:
    return (_package_of(type(value).__module__), type(value).__name__) in _ARRAYS


def _is_same(one: Any, other: Any) -> bool:
    if one is other:
        return True
    if type(one) is not type(other):
        return False
    if isinstance(one, tuple):
        return len(one) == len(other) and all(map(_is_same, one, other))
    return isinstance(one, int | float | complex | str | np.generic) and bool(one == other)


@dataclass
class _Place:
    name: str
    read: Callable[[], Any]
    write: Callable[[Any], object]
    value: Any


def _read_attribute(holder: object, name: str) -> Any:
    try:
        return getattr(holder, name)
    except (AttributeError, ValueError):  # The second is for an empty cell.
        return _MISSING


def _write_attribute(holder: object, name: str, value: Any) -> None:
    base: Any = type if isinstance(holder, type) else object  # A frozen data class would refuse.
    if value is _MISSING:
        base.__delattr__(holder, name)
    else:
        base.__setattr__(holder, name, value)


def _write_entry(entries: dict[str, Any], name: str, value: Any) -> None:
    if value is _MISSING:
        del entries[name]
    else:
        entries[name] = value


def _write_items(entries: dict[Any, Any], items: tuple[Any, ...]) -> None:
    entries.update(items)
    for key in entries.keys() - dict(items).keys():
        del entries[key]


def _stand_in(value: Any, name: str, symbol_of: Callable[[Array, str], Any]) -> Any:
    """The value with symbols for its arrays, and with what takes symbols for CuPy's functions."""
    if _is_array(value):
        return symbol_of(value, name)
    if type(value) is partial:
        function, arguments = parts = _stand_in((value.func, value.args), name, symbol_of)
        if _is_same(parts, (value.func, value.args)):
            return value
        return lambda *more, **keywords: function(*arguments, *more, **value.keywords | keywords)
    if type(value) is MethodType:
        owner = _stand_in(value.__self__, name, symbol_of)
        return value if owner is value.__self__ else MethodType(value.__func__, owner)
    if type(value) is tuple or (isinstance(value, tuple) and hasattr(value, "_make")):
        items = [_stand_in(item, name, symbol_of) for item in value]
        return value if all(new is old for new, old in zip(items, value, strict=True)) else rebuilt(value, items)
    return for_cupy(value) if "cupy" in sys.modules else value


class Surroundings:
    """The places that a function can reach, with what they hold now."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.root = SimpleNamespace(__wrapped__=function)
        """The first place, from which the function is to be called."""
        self.arrays: dict[int, Array] = {}
        self.unknown: str | None = None
        """Something that may change unseen, such as a random generator."""

        self._places: dict[tuple[int, str], _Place] = {}
        self._names = _Names(set(), set(), set(), set(), set())
        self._visited: dict[int, object] = {}
        self._holders: list[Any] = []
        self._globals: set[int] = set()
        self._watch_entry(vars(self.root), "__wrapped__")
        self._watch_attributes()

        counts = self._names.counted - self._names.read
        self._guards = [
            (place.read, place.value)
            for place in self._places.values()
            if place.name not in counts or any(map(_is_array, values_in(place.value)))
        ]

    def are_unchanged(self) -> bool:
        return all((now := read()) is value or _is_same(now, value) for read, value in self._guards)

    def has_other_threads(self) -> bool:
        """Whether another thread runs code that could meet the symbols."""
        innermost = sys._current_frames()
        del innermost[threading.get_ident()]
        frames = (frame for top in innermost.values() for frame, _ in traceback.walk_stack(top))
        return any(id(frame.f_globals) in self._globals for frame in frames)

    @contextmanager
    def substituted(self, symbol_of: Callable[[Array, str], Any]) -> Iterator[Callable[[], list[tuple[str, Any]]]]:
        """Within the block, the places have stand-ins. It is given what lists the places that it has assigned to.

        Those keep their new values, unless the block raises an exception.
        """
        before = [place.read() for place in self._places.values()]
        places = [
            (place, value, _stand_in(value, place.name, symbol_of))
            for place, value in zip(self._places.values(), before, strict=True)
        ]
        has_failed = True
        try:
            for place, value, stand_in in places:
                if stand_in is not value:
                    place.write(stand_in)
            yield lambda: [(place.name, now) for place, _, given in places if not _is_same(now := place.read(), given)]
            has_failed = False
        finally:
            for place, value, stand_in in places:
                now = place.read()
                if not _is_same(now, value) and (has_failed or _is_same(now, stand_in)):
                    place.write(value)

    def _give_up(self, what: str) -> None:
        self.unknown = self.unknown or what

    def _watch(self, holder: object, name: str, read: Callable[[], Any], write: Callable[[Any], object]) -> None:
        if len(self._places) >= _MOST_PLACES:
            self._give_up(f"more than {_MOST_PLACES} objects")
        elif (id(holder), name) not in self._places:
            place = self._places[id(holder), name] = _Place(name, read, write, read())
            self._visit(place.value, name)

    def _watch_entry(self, entries: dict[str, Any], name: str) -> None:
        self._watch(entries, name, partial(entries.get, name, _MISSING), partial(_write_entry, entries, name))

    def _watch_attribute(self, holder: object, attribute: str, name: str) -> None:
        read, write = partial(_read_attribute, holder, attribute), partial(_write_attribute, holder, attribute)
        self._watch(holder, name, read, write)

    def _visit(self, value: Any, name: str) -> None:
        kind = type(value)
        if value is _MISSING or isinstance(value, _VALUES):
            return
        if isinstance(value, tuple):
            self._visit_tuple(value, name)
        elif kind is list:
            self._watch(value, name, partial(tuple, value), partial(value.__setitem__, slice(None)))
        elif kind is dict:
            self._watch(value, name, lambda: tuple(value.items()), partial(_write_items, value))
        elif kind is partial:
            self._visit((value.func, value.args, value.keywords), name)
        elif kind is MethodType:
            self._visit((value.__func__, value.__self__), name)
        elif id(value) not in self._visited:
            self._visited[id(value)] = value
            self._visit_object(value, name)

    def _visit_tuple(self, items: tuple[Any, ...], name: str) -> None:
        if len(items) > _MOST_PLACES or not (type(items) is tuple or hasattr(items, "_make")):
            self._give_up(f"{name}, a {type(items).__name__} of {len(items)} items")
            return
        for item in items:
            self._visit(item, name)
        if type(items) is not tuple:
            self._holders.extend(type(items).__mro__[:-2])

    def _visit_object(self, value: Any, name: str) -> None:
        kind = type(value)
        if _is_array(value):
            self._visit_array(value, name)
        elif isinstance(value, FunctionType) and not _is_foreign(_package_of(value.__globals__.get("__name__"))):
            self._visit_function(value)
        elif isinstance(value, ModuleType):
            self._visit_module(value)
        elif isinstance(value, type):
            self._visit_class(value, name)
        elif isinstance(value, property):
            self._visit((value.fget, value.fset), name)
        elif isinstance(value, cached_property):
            self._visit(value.func, name)
        elif isinstance(value, staticmethod | classmethod):
            self._visit(value.__func__, name)
        elif isinstance(value, MPI.Comm):
            self._holders.append(value)
        elif kind.__name__ in _PURE_TYPES and _package_of(kind.__module__) in _PURE_PACKAGES:
            pass
        elif _package_of(kind.__module__) == "pydtfft" and hasattr(value, "__wrapped__"):
            self._watch_entry(vars(value), "__wrapped__")
        elif callable(value) and hasattr(value, "__name__"):
            self._visit_foreign_function(value, name)
        elif kind.__name__ not in ("member_descriptor", "getset_descriptor", "_tuplegetter"):
            self._visit_instance(value, name)

    def _visit_array(self, array: Array, name: str) -> None:
        if isinstance(array, np.ndarray) and array.dtype.kind not in "biufc":
            self._give_up(f"{name}, an array of {array.dtype}")
        self.arrays[id(array)] = array
        if hasattr(array, "data_ptr"):  # A tensor can be given other memory.
            self._watch(array, name, lambda: (array.data_ptr(), array.requires_grad), lambda _: None)

    def _visit_function(self, function: FunctionType) -> None:
        names = _names_in(function.__code__)
        for own, more in zip(self._names, names, strict=True):
            own.update(more)
        self._globals.add(id(function.__globals__))
        self._holders.append(function)
        for name in sorted(names.globals):
            if name in function.__globals__ or not hasattr(sys.modules["builtins"], name):
                self._watch_entry(function.__globals__, name)
            elif name in _IMPURE_BUILTINS:
                self._give_up(name)
        for name in sorted(names.imports):
            if name in sys.modules and not name.startswith("cupy"):
                self._visit(sys.modules[name], name)
            else:
                self._give_up(f"an import of {name}")
        cells: tuple[CellType, ...] = function.__closure__ or ()
        for name, cell in zip(function.__code__.co_freevars, cells, strict=True):
            if name != "__class__":
                self._watch_attribute(cell, "cell_contents", name)
        for defaults in ("__defaults__", "__kwdefaults__"):
            if getattr(function, defaults):
                self._watch_attribute(function, defaults, defaults)

    def _visit_foreign_function(self, function: Any, name: str) -> None:
        package = _package_of(getattr(function, "__module__", None))
        owner = getattr(function, "__self__", None)
        is_pure = package in _PURE_PACKAGES and not _IMPURE_NAMES.search(f"{function.__module__}.{function.__name__}")
        if not is_pure or not isinstance(owner, ModuleType | None):
            self._give_up(f"{name}, a {type(function).__name__}")
        self._visit(getattr(function, "__wrapped__", None), name)

    def _visit_module(self, module: ModuleType) -> None:
        package = _package_of(module.__name__)
        if not _is_foreign(package):
            self._holders.append(module)
        elif package not in _PURE_PACKAGES or "random" in module.__name__:
            self._give_up(f"the module {module.__name__}")

    def _visit_class(self, kind: type, name: str) -> None:
        for base in kind.__mro__:
            package = _package_of(base.__module__)
            if not _is_foreign(package):
                self._holders.append(base)
                self._visit([vars(base).get(method) for method in ("__new__", "__init__", "__post_init__")], name)
            elif package not in _PURE_PACKAGES:
                self._give_up(f"{name}, the class {kind.__name__}")

    def _visit_instance(self, instance: object, name: str) -> None:
        self._holders.append(instance)
        for base in type(instance).__mro__:
            if _is_foreign(_package_of(base.__module__)):
                if base.__name__ not in (
                    "object",
                    "SimpleNamespace",
                    "Namespace",
                    "_AttributeHolder",
                    "ABC",
                    "Generic",
                ):
                    self._give_up(f"{name}, a {type(instance).__name__}")
            elif "__dict__" in dir(instance) or "__slots__" in vars(base):
                self._holders.append(base)
            else:
                self._give_up(f"{name}, a {type(instance).__name__}")

    def _watch_attributes(self) -> None:
        """Each method that is found brings more names, which any holder may have."""
        done = (0, 0)
        while done != (done := (len(self._holders), len(self._names.attributes))):
            for holder in list(self._holders):
                self._watch_attributes_of(holder, sorted(self._names.attributes))
        for name in filter(_IMPURE_NAMES.fullmatch, sorted(self._names.attributes)):
            if not any(place.name == name and place.value is not _MISSING for place in self._places.values()):
                self._give_up(name)

    def _watch_attributes_of(self, holder: Any, names: list[str]) -> None:
        if isinstance(holder, MPI.Comm):
            if any(hasattr(type(holder), name) for name in set(names) - _OF_A_COMMUNICATOR):
                self._give_up("a call of MPI")
        elif isinstance(holder, type):
            for name, member in list(vars(holder).items()):
                is_special = name.startswith("__") and isinstance(member, FunctionType)
                if name in names or (is_special and not _UNCALLED.fullmatch(name)):
                    read = partial(vars(holder).get, name, _MISSING)
                    self._watch(holder, name, read, partial(_write_attribute, holder, name))
        else:
            entries = getattr(holder, "__dict__", None)
            for name in names:
                if isinstance(getattr(type(holder), name, None), MemberDescriptorType):
                    self._watch_attribute(holder, name, name)
                elif entries is not None and (name in entries or not isinstance(holder, FunctionType)):
                    self._watch_entry(entries, name)
