"""What pydtfft needs of NumPy, CuPy and PyTorch. The last two are imported only once one of their arrays is met."""

import importlib
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from . import _core
from ._errors import Error

Array = Any
"""An array of NumPy or CuPy, or a tensor of PyTorch."""

Shape = tuple[int, ...]
DType = np.dtype[Any]

Allocation = tuple[int, int, int]
"""The address and the bytes of the memory that an array lies in, and what the allocator may have rounded those to."""

Description = tuple[int, object]
"""An array's address, and a key that is equal for arrays with the same shape, strides, type and device."""


def gpu_of(device: str) -> int:
    """The N of "cuda:N", or -1 for "cpu"."""
    return int(device.partition(":")[2] or -1)


class Library(ABC):
    """An array library. A device is "cpu" or a GPU with its number, as in "cuda:0"."""

    def __init__(self, module: ModuleType) -> None:
        self.xp = module

    @abstractmethod
    def describe(self, array: Array, written: bool) -> Description | None:
        """None if the array's memory cannot be used as it is. Every call asks this of every array, so it is brief."""

    @abstractmethod
    def device_of(self, array: Array) -> str: ...

    def working_on(self, device: str) -> AbstractContextManager[object]:
        """Within it, the library can calculate with arrays on that device, whichever GPU was current."""
        return nullcontext()

    def type_of(self, array: Array) -> str:
        return str(array.dtype).removeprefix("torch.")

    def check_plain(self, array: Array) -> None:  # noqa: B027
        """Raises an Error if the array is more than its values, so that using those alone would lose something."""

    def check_writable(self, array: Array, role: str) -> None:
        """Raises an Error unless `assign` will keep every value."""
        steps = zip(array.shape, self.strides_of(array), strict=True)
        if all(array.shape) and any(n > 1 and stride == 0 for n, stride in steps):
            raise Error(f"the {role} is broadcast, so several of its elements share one place. Give a full array.")

    def strides_of(self, array: Array) -> Shape:
        return tuple(array.strides)

    def steps_of(self, array: Array) -> tuple[float, ...]:
        """The strides in elements, which are not always whole."""
        return tuple(stride / array.itemsize for stride in array.strides)

    def assign(self, array: Array, values: Array) -> None:
        array[...] = values

    def copy(self, array: Array) -> Array:
        return array.copy(order="K")

    def cast(self, array: Array, dtype: DType) -> Array:
        """The array itself, if it has that type."""
        return array.astype(dtype, copy=False)

    def overlap(self, one: Array, other: Array) -> bool:
        """On a GPU, and for tensors, this is also true of arrays that only interleave."""
        return bool(self.xp.may_share_memory(one, other))

    def note_written(self, array: Array) -> None:  # noqa: B027
        """Tells the library that an array has changed."""

    @abstractmethod
    def allocate(self, size: int, device: str) -> Array:
        """So many bytes."""

    @abstractmethod
    def allocation_of(self, array: Array) -> Allocation: ...

    @abstractmethod
    def view(self, memory: Array, dtype: DType, offset: int, shape: Shape, strides: Shape) -> Array:
        """An array in the Allocation of `memory`. The offset and the strides count elements."""

    @abstractmethod
    def to_numpy(self, array: Array) -> Array: ...

    @abstractmethod
    def from_numpy(self, array: Array, device: str) -> Array: ...

    def current_stream(self, gpu: int) -> int:
        raise NotImplementedError

    def order(self, gpu: int, earlier: int, later: int) -> None:
        """Makes what is put on one stream from now on wait for what is on another."""
        raise NotImplementedError

    def require(self, device: str, only: str) -> None:
        if not device.startswith(only):
            raise Error(f"the plan's device is {device}, but {self.xp.__name__} has arrays only on {only}.")


class NumPy(Library):
    def describe(self, array: Array, written: bool) -> Description | None:
        flags = array.flags
        if not flags.aligned or (written and not flags.writeable):
            return None
        return _core.address_of(array), (array.shape, array.strides, array.dtype)

    def device_of(self, array: Array) -> str:
        return "cpu"

    def overlap(self, one: Array, other: Array) -> bool:
        return np.shares_memory(one, other)

    def check_writable(self, array: Array, role: str) -> None:
        if not array.flags.writeable:
            raise Error(f"the {role} is read-only.")
        super().check_writable(array, role)

    def allocate(self, size: int, device: str) -> Array:
        self.require(device, "cpu")
        # The kernels are fastest on whole cache lines, and NumPy aligns to a quarter of one.
        memory = np.empty(size + 64, np.uint8)
        return np.frombuffer(memory.data, np.uint8, size, -memory.ctypes.data % 64)

    def allocation_of(self, array: Array) -> Allocation:
        address, size = _core.memory_of(self._owner(array))
        return address, size, 1

    def view(self, memory: Array, dtype: DType, offset: int, shape: Shape, strides: Shape) -> Array:
        size = dtype.itemsize
        return np.ndarray(shape, dtype, self._owner(memory), offset * size, [stride * size for stride in strides])

    def to_numpy(self, array: Array) -> Array:
        self.check_plain(array)
        return np.asarray(array)

    def from_numpy(self, array: Array, device: str) -> Array:
        self.require(device, "cpu")
        return array

    @staticmethod
    def _owner(array: Array) -> Array:
        return array.base if isinstance(array.base, np.ndarray) else array


class MaskedNumPy(NumPy):
    """For the arrays of numpy.ma, so that NumPy's others pay nothing for the check."""

    def describe(self, array: Array, written: bool) -> Description | None:
        self.check_plain(array)
        return super().describe(array, written)

    def check_plain(self, array: Array) -> None:
        if np.ma.is_masked(array):
            raise Error(
                f"a masked array has {np.count_nonzero(array.mask)} masked cells, but dtfft uses every cell."
                " Give them a value first, as array.filled(0) does."
            )


class CuPy(Library):
    def describe(self, array: Array, written: bool) -> Description | None:
        memory = array.data
        return memory.ptr, (array.shape, array.strides, array.dtype, memory.device_id)

    def device_of(self, array: Array) -> str:
        return f"cuda:{array.device.id}"

    def working_on(self, device: str) -> AbstractContextManager[object]:
        self.require(device, "cuda")
        scope: AbstractContextManager[object] = self.xp.cuda.Device(gpu_of(device))
        return scope

    def assign(self, array: Array, values: Array) -> None:
        with array.device:
            array[...] = values

    def allocate(self, size: int, device: str) -> Array:
        with self.working_on(device):
            return self.xp.empty(size, np.uint8)

    def allocation_of(self, array: Array) -> Allocation:
        owner = array.base
        if owner is not None and owner.flags.forc and owner.nbytes > array.nbytes:
            return owner.data.ptr, owner.nbytes, 1
        return array.data.mem.ptr, array.data.mem.size, 512

    def view(self, memory: Array, dtype: DType, offset: int, shape: Shape, strides: Shape) -> Array:
        size = dtype.itemsize
        first = self.xp.cuda.MemoryPointer(memory.data.mem, offset * size)
        return self.xp.ndarray(shape, dtype, first, tuple(stride * size for stride in strides))

    def to_numpy(self, array: Array) -> Array:
        return array.get()

    def from_numpy(self, array: Array, device: str) -> Array:
        with self.working_on(device):
            return self.xp.asarray(array)

    def current_stream(self, gpu: int) -> int:
        return int(self.xp.cuda.get_current_stream(gpu).ptr)

    def order(self, gpu: int, earlier: int, later: int) -> None:
        with self.xp.cuda.Device(gpu):
            event = self.xp.cuda.Event(disable_timing=True)
            self.xp.cuda.runtime.eventRecord(event.ptr, earlier)
            self.xp.cuda.runtime.streamWaitEvent(later, event.ptr)


class Torch(Library):
    def __init__(self, module: ModuleType) -> None:
        super().__init__(module)
        self._forward_ad = importlib.import_module("torch.autograd.forward_ad")
        self._is_wrapped = module._C._functorch.is_functorch_wrapped_tensor
        self._increment_version = module.autograd.graph.increment_version

    def describe(self, array: Array, written: bool) -> Description | None:
        if array.requires_grad or self._forward_ad._current_level >= 0 or self._is_wrapped(array):
            self.check_plain(array)
        address, dtype = array.data_ptr(), array.dtype
        if (dtype.is_complex and array.is_conj()) or array.is_neg() or (not address and array._is_zerotensor()):
            return None
        return address, (array.shape, array.stride(), dtype, array.device)

    def device_of(self, array: Array) -> str:
        return str(array.device)

    def check_plain(self, array: Array) -> None:
        if array.requires_grad and self.xp.is_grad_enabled():
            raise Error("a tensor requires a gradient, which this call would lose. Use pydtfft.torch, or detach it.")
        if self._is_wrapped(array):
            raise Error(
                "a tensor belongs to a transform of torch.func, which this call cannot serve. Use pydtfft.torch."
            )
        # Outside a dual level there are no tangents, and unpack_dual() takes ten times as long to say so.
        if self._forward_ad._current_level >= 0 and self._forward_ad.unpack_dual(array).tangent is not None:
            raise Error(
                "a tensor has a forward-mode gradient, which this call would lose. Use pydtfft.torch, or detach it."
            )

    def strides_of(self, array: Array) -> Shape:
        return tuple(array.stride())

    def steps_of(self, array: Array) -> tuple[float, ...]:
        return self.strides_of(array)

    def assign(self, array: Array, values: Array) -> None:
        with self.xp.inference_mode():  # In this mode any tensor can be written, whatever the mode that made it.
            array[...] = values

    def copy(self, array: Array) -> Array:
        return array.clone()

    def cast(self, array: Array, dtype: DType) -> Array:
        return array.to(getattr(self.xp, dtype.name))

    def overlap(self, one: Array, other: Array) -> bool:
        def end_of(tensor: Array) -> int:
            last = sum((n - 1) * stride for n, stride in zip(tensor.shape, tensor.stride(), strict=True))
            return int(tensor.data_ptr() + (last + 1) * tensor.element_size())

        has_elements = all(one.shape) and all(other.shape)
        return bool(has_elements and one.data_ptr() < end_of(other) and other.data_ptr() < end_of(one))

    def note_written(self, array: Array) -> None:
        if not array.is_inference():
            self._increment_version(array)

    def allocate(self, size: int, device: str) -> Array:
        return self.xp.empty(size, dtype=self.xp.uint8, device=device)

    def allocation_of(self, array: Array) -> Allocation:
        storage = array.untyped_storage()
        return storage.data_ptr(), storage.nbytes(), 1

    def view(self, memory: Array, dtype: DType, offset: int, shape: Shape, strides: Shape) -> Array:
        tensor = self.xp.empty(0, dtype=getattr(self.xp, dtype.name), device=memory.device)
        return tensor.set_(memory.untyped_storage(), offset, shape, strides)

    def to_numpy(self, array: Array) -> Array:
        self.check_plain(array)
        return array.numpy(force=True)

    def from_numpy(self, array: Array, device: str) -> Array:
        return self.xp.as_tensor(array, device=device)

    def current_stream(self, gpu: int) -> int:
        # torch.cuda.current_stream() takes several microseconds to wrap this number.
        return int(self.xp._C._cuda_getCurrentRawStream(gpu))

    def order(self, gpu: int, earlier: int, later: int) -> None:
        self._stream(gpu, later).wait_stream(self._stream(gpu, earlier))

    def _stream(self, gpu: int, handle: int) -> Any:
        return self.xp.cuda.ExternalStream(handle, gpu) if handle else self.xp.cuda.default_stream(gpu)


_LIBRARIES: dict[str, type[Library]] = {"numpy": NumPy, "cupy": CuPy, "torch": Torch}


@cache
def _named(name: str) -> Library:
    return _LIBRARIES[name](importlib.import_module(name))


@cache
def library_of(array_type: type) -> Library:
    """The library that arrays of this type belong to."""
    for base in array_type.__mro__:
        package = base.__module__.partition(".")[0]
        if package == "numpy" and base.__name__ == "MaskedArray":
            return MaskedNumPy(np)
        if "__torch_dispatch__" in vars(base) and base.__name__ != "Tensor":
            raise Error(f"a {array_type.__name__} is more than the values in its memory. Give a plain tensor.")
        if package in ("jax", "jaxlib"):
            raise Error("this call takes no array of JAX. Use pydtfft.jax, or from_dlpack() of NumPy or CuPy.")
        if package in _LIBRARIES and base.__name__ in ("ndarray", "Tensor"):
            return _named(package)
    raise Error(f"a {array_type.__name__} is not an array of NumPy or CuPy, or a tensor of PyTorch.")


def overlap(one: Array, other: Array) -> bool:
    """Whether two arrays of one library share memory."""
    library = library_of(one.__class__)
    return library.xp is library_of(other.__class__).xp and library.overlap(one, other)


def library_for(xp: ModuleType | str | None, device: str) -> Library:
    """The library of the module `xp`. The default is NumPy on the CPU, and CuPy on a GPU."""
    if xp is None:
        return _named("numpy" if device == "cpu" else "cupy")
    name = getattr(xp, "__name__", xp)
    if name not in _LIBRARIES:
        raise Error(f"xp is {xp!r}, but must be the module numpy, cupy or torch.")
    return _named(name)
