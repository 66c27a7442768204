"""Turns the arguments of a plan, in NumPy's order and Python's types, into the library's."""

import operator
import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from . import _core
from ._errors import Error, one_of
from ._libraries import DType, Shape

_PER_AXIS = ("transforms", "modes", "support", "ghost", "pencil_ghost", "periodic")
_OPERATIONS = ("forward", "backward", "convolve", "transpose", "halo")
_C_ORDER = "x_fastest"


def shape_of(shape: Any, fewest_axes: int = 2) -> Shape:
    try:
        lengths = tuple(map(operator.index, shape))
    except TypeError:
        raise Error(f"the shape is {shape!r}, but must be a sequence of integers, such as (64, 64, 128).") from None
    if not fewest_axes <= len(lengths) <= 3 or not all(0 < length < 2**31 for length in lengths):
        raise Error(f"the shape is {lengths}, but must have {fewest_axes} to 3 lengths, each from 1 to 2**31 - 1.")
    return lengths


def dtype_of(dtype: Any) -> DType:
    """Takes whatever names a type in NumPy, and PyTorch's types."""
    try:
        found = np.dtype(str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else dtype)
    except TypeError:
        found = dtype
    if dtype is None or str(found) not in ("float32", "float64", "complex64", "complex128"):
        raise Error(f"the type is {dtype!r}, but must be float32, float64, complex64 or complex128.")
    return np.dtype(found)


def precision_of(dtype: DType) -> _core.Precision:
    return _core.Precision[np.finfo(dtype).dtype.name]


def integer_of(value: Any, name: str) -> int:
    if not isinstance(value, int | np.integer) or abs(int(value)) >= 2**31:
        raise Error(f"{name} is {value!r}, but must be an integer below 2**31.")
    return int(value)


def _default_kind(dtype: DType, transforms: tuple[str, ...]) -> _core.Kind:
    if dtype.kind == "c":
        return _core.Kind.c2c
    return _core.Kind.r2c if not transforms or "dft" in transforms else _core.Kind.r2r


def kind_of(dtype: DType, kind: str | None, options: "_core.Options | None" = None) -> _core.Kind:
    """By default real data makes a half spectrum, unless none of the transforms in `options` is "dft"."""
    text = "" if options is None else options.get("transforms")
    transforms = value_of("transforms", text) if text else ()
    found = _default_kind(dtype, transforms) if kind is None else one_of(_core.Kind.__members__, kind, "kind")
    if (found == _core.Kind.c2c) != (dtype.kind == "c"):
        raise Error(f"a plan of the kind {found.name} cannot take {dtype}.")
    if found == _core.Kind.r2c and transforms and transforms[-1] != "dft":
        raise Error(
            f"transforms is {transforms}, but in the complex spectrum of real data the last axis is the halved one,"
            " so its transform must be 'dft'. Order the axes so that a 'dft' comes last, or use a complex type."
        )
    return found


def _text_of(value: Any, separator: str) -> str:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Sequence | np.ndarray):
        return separator.join(_text_of(entry, ":") for entry in value)
    return str(value)


def _per_axis_text(key: str, value: Any, ndim: int) -> str:
    """One value stands for all axes."""
    is_size = key in ("modes", "support")
    text = _text_of(value, ",").strip()
    if is_size and text.lower() in ("all", "2/3"):
        return text
    entries = re.split("[,xX×]" if is_size else ",", text)
    if len(entries) == 1 and not isinstance(value, tuple | list):
        entries *= ndim
    if len(entries) != ndim:
        raise Error(f"{key} is {value!r}, but the shape has {ndim} axes. Give a value for each, or one for all.")
    return ("x" if is_size else ",").join(reversed(entries))


def _option_text(key: str, value: Any, ndim: int) -> str:
    if key in _PER_AXIS:
        return _per_axis_text(key, value, ndim)
    if key == "order":
        return one_of({"c": _C_ORDER, _C_ORDER: _C_ORDER, "own": "own"}, value, "memory order")
    return _text_of(value, "x")


def flag_of(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise Error(f"{name} is {value!r}, but must be True or False.")
    return bool(value)


def options_of(given: Mapping[str, Any], ndim: int) -> _core.Options:
    options = _core.Options()
    options.set("normalize", "backward")
    options.set("order", _C_ORDER)
    for key, value in given.items():
        if value is not None:
            options.set(key, _option_text(key.lower(), value, ndim))
    return options


def value_of(key: str, text: str) -> Any:
    """An option of the library as Python's types, in NumPy's order."""
    if key in ("ghost", "pencil_ghost"):
        widths = (entry.split(":") for entry in reversed(text.split(",")))
        return tuple((int(width[0]), int(width[-1])) for width in widths)
    if key in _PER_AXIS and text != "all":
        return tuple(value_of("", entry) for entry in reversed(re.split("[,x]", text)))
    if key in ("tuning_file", "kernel_cache"):
        return text
    if text == _C_ORDER:
        return "C"
    if text in ("true", "false"):
        return text == "true"
    return int(text) if text.isdigit() else text


def ghost_key(space: str) -> str | None:
    """The option that has the ghost cells of a space."""
    if space == "spectral":
        return None
    return "ghost" if space == "physical" else "pencil_ghost"


def stream_of(stream: Any) -> int:
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream or 0))
    if not isinstance(handle, int) or handle < 0:
        raise Error(f"the stream is {stream!r}, but must be a stream of CuPy or PyTorch, or its handle.")
    return handle


def operation_of(name: str, spaces: Sequence[_core.Space] = (), mode: str = "fill") -> _core.Operation:
    physical, spectral = _core.Space.physical, _core.Space.spectral
    types = _core.OperationType
    name = one_of({known: known for known in _OPERATIONS}, name, "kind of operation")
    match name, spaces:
        case "forward", []:
            return _core.Operation(types.forward, physical, spectral)
        case "backward", []:
            return _core.Operation(types.backward, spectral, physical)
        case "convolve", []:
            return _core.Operation(types.convolve, physical, physical)
        case "transpose", [source, target]:
            return _core.Operation(types.transpose, source, target)
        case "halo", [] | [_]:
            space = spaces[0] if spaces else physical
            halo = one_of({"fill": types.halo_fill, "add": types.halo_add}, mode, "halo mode")
            return _core.Operation(halo, space, space)
    raise Error(f"{name} was given {len(spaces)} spaces. A transpose takes two, a halo one, and the others none.")


def side_names(sides: str | Sequence[str] | None) -> str | tuple[str, ...] | None:
    """The same sides, as the key of a dictionary."""
    return sides if sides is None or isinstance(sides, str) else tuple(map(str, sides))


def sides_of(sides: str | Sequence[str] | None, walls: bool) -> _core.Sides:
    if sides is None:
        sides = "all"
    names = sides.replace(",", " ").split() if isinstance(sides, str) else sides
    if not names:
        raise Error("no side is named. Leave `sides` out for all of them.")
    found = _core.Sides.walls if walls else _core.Sides(0)
    for name in names:
        found |= one_of(_core.Sides.__members__, name, "side")
    return found


# Every transpose or halo call needs one of these two, so their results are kept.
@cache
def transpose_of(source: _core.Space, target: _core.Space) -> _core.Operation:
    return operation_of("transpose", (source, target))


@cache
def halo_of(
    space: _core.Space, mode: str, sides: str | tuple[str, ...] | None, walls: bool
) -> tuple[_core.Operation, _core.Sides]:
    return operation_of("halo", (space,), mode), sides_of(sides, walls)
