"""What a plan and its spaces share. They do not refer to each other, so a plan is freed as soon as it is dropped."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, NoReturn, TypeVar, cast

from mpi4py import MPI

from . import _core
from ._errors import Error, cause_of, raise_shared, together
from ._libraries import Array, DType, Shape
from ._options import stream_of, value_of

Function = TypeVar("Function", bound=Callable[..., Any])

tracer: ContextVar[Any] = ContextVar("tracer", default=None)
"""While this thread calls a fused function with symbols, the trace. It stands in for all collective calls."""

before_plain_calls: list[Callable[[], None]] = []
"""Each waits for the calls that a compiler such as XLA has yet to make, so that ranks keep one order."""


def wait_for_compiled_calls() -> None:
    for wait in before_plain_calls:
        wait()


class Handle:
    """The library's plan, until it is closed."""

    def __init__(
        self,
        core: _core.Plan,
        shape: Shape,
        dtype: DType,
        kind: _core.Kind,
        stream: Any,
        progress: object,
        may_copy: bool,
    ) -> None:
        self._core: _core.Plan | None = core
        self.before_close: Callable[[], None] | None = None
        self.shape = shape
        self.dtype = dtype
        self.kind = kind
        self.may_copy = may_copy
        self.device: str = self.option("device")
        self.gpu = core.gpu()
        self.place = f"cuda:{self.gpu}" if self.device == "cuda" else "cpu"
        """The device as a Library names it."""
        self.is_checked: bool = self.option("check")
        self.stream = stream_of(stream) if self.device == "cuda" else None

        # These must outlive the library's plan.
        self.lent_stream = stream
        self.lent_workspace: Array | None = None
        self._progress = progress

    @property
    def core(self) -> _core.Plan:
        if self._core is None:
            raise Error("the plan is closed.", "invalid_state")
        return self._core

    @property
    def comm(self) -> MPI.Comm:
        """The plan's own communicator, for collective calls alone."""
        if MPI.Is_finalized():
            raise Error("MPI is not running.", "invalid_state")
        return MPI.Comm.f2py(self.core.communicator())

    def option(self, key: str) -> Any:
        name = key.strip().lower()
        return self.may_copy if name == "copy" else value_of(name, self.core.option(key))

    def refuse(self, error: BaseException, *, is_start: bool = False) -> NoReturn:
        """Takes this rank's place in the collective call that the others make, so that it fails on all."""
        if not self.is_checked:
            raise error
        message, code = cause_of(error)
        try:
            self.core.refuse(_core.ErrorCode[code], message, is_start)
        except (Error, KeyboardInterrupt) as shared:
            raise_shared(shared, error)

    @contextmanager
    def agreed(self, call: str) -> Iterator[None]:
        """The block, which must not communicate, fails on all ranks or none. With `check=False` they do not agree."""
        try:
            yield
        except BaseException as error:
            self.refuse(error)
        if self.is_checked:
            self.core.agree(call)

    def together(self, call: str) -> AbstractContextManager[None]:
        """As `agreed`, but the ranks agree even with `check=False`."""
        return self.agreed(call) if self.is_checked else together(self.comm, call)

    def close(self) -> None:
        before_close, self.before_close = self.before_close, None
        if before_close is not None:
            before_close()
        self._core = None
        self.lent_workspace = None

    __del__ = close


def _refusing(function: Function, is_start: bool) -> Function:
    @wraps(function)
    def refusing(plan: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if (trace := tracer.get()) is not None:
            return trace.call(function.__name__, plan, arguments, keywords)
        handle = plan._handle
        calls = handle.core.collective_calls
        try:
            wait_for_compiled_calls()
            return function(plan, *arguments, **keywords)
        except BaseException as error:
            if handle.core.collective_calls == calls:  # Otherwise this rank has taken part, and nobody waits for it.
                handle.refuse(error, is_start=is_start)
            raise

    return cast(Function, refusing)


def collective(function: Function) -> Function:
    """Marks a function whose first argument is a plan or a space, and which all ranks of that plan call.

    An exception that keeps one rank from reaching the others, even from a missing argument, is an error on all.
    """
    return _refusing(function, is_start=False)


def collective_start(function: Function) -> Function:
    """As `collective`, but the rank that fails does not wait. The others get the error from `wait` or `test`."""
    return _refusing(function, is_start=True)
