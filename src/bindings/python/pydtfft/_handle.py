"""What a plan and its spaces share. They do not refer to each other, so a plan is freed as soon as it is dropped."""

from typing import Any

from mpi4py import MPI

from . import _core
from ._errors import Error
from ._libraries import DType, Shape
from ._options import stream_of, value_of


class Handle:
    """The library's plan, until it is closed."""

    def __init__(self, core: _core.Plan, shape: Shape, dtype: DType, kind: _core.Kind, stream: Any) -> None:
        self._core: _core.Plan | None = core
        self.shape = shape
        self.dtype = dtype
        self.kind = kind
        self.device: str = self.option("device")
        self.stream = stream_of(stream) if self.device == "cuda" else None
        self.lent = {"stream": stream}  # What must outlive the library's plan.

    @property
    def core(self) -> _core.Plan:
        if self._core is None:
            raise Error("the plan is closed.", "invalid_state")
        return self._core

    @property
    def comm(self) -> MPI.Comm:
        """The plan's own communicator, for collective calls alone."""
        core = self.core
        if MPI.Is_finalized():
            raise Error("MPI is not running.", "invalid_state")
        return MPI.Comm.f2py(core.communicator())

    def option(self, key: str) -> Any:
        return value_of(key.strip().lower(), self.core.option(key))

    def close(self) -> None:
        self._core = None

    __del__ = close
