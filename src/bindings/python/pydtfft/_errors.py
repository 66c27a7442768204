"""The package's exception, and how it gets to all ranks of a communicator."""

import inspect
import os
import re
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from typing import NoReturn, ParamSpec, TypeVar

from mpi4py import MPI

Value = TypeVar("Value")
Parameters = ParamSpec("Parameters")

# How the library's messages give sizes, an axis, a point or a per-axis option.
_X_FIRST = re.compile(r" \d+(x\d+)+\.?(,| |$)| on [xyz]\b|for one at \(|disagree on (transforms|\w*ghost|periodic)")

_is_fork_of_a_rank = False


class Error(RuntimeError):
    """Something that dtfft refused or could not do.

    `code` is one of "invalid_argument", "unsupported", "mismatch", "out_of_memory", "invalid_state", "mpi", "gpu",
    "io" and "internal".
    """

    __module__ = "pydtfft"

    def __init__(self, message: str, code: str = "invalid_argument") -> None:
        super().__init__(message)
        self.code = code


def _exception_of(message: str, code: str) -> BaseException:
    return KeyboardInterrupt(message) if code == "interrupted" else Error(message, code)


def library_exception(message: str, code: str) -> BaseException:
    """What the compiled module raises for an error of the library."""
    if code in ("invalid_argument", "mismatch") and _X_FIRST.search(message) and "grid" not in message:
        message += " In this message x is the last axis of your shape, and sizes and indices are given x first."
    return _exception_of(message, code)


def cause_of(error: BaseException) -> tuple[str, str]:
    """The message and the code that tell other ranks of an exception."""
    if isinstance(error, Error):
        message, code = str(error), error.code
    else:
        message, code = "".join(traceback.format_exception_only(error)).strip(), "invalid_argument"
    if isinstance(error, MemoryError):
        code = "out_of_memory"
    if not isinstance(error, Exception):
        code = "interrupted"
    return message.encode(errors="replace").decode(), code


def raise_shared(shared: BaseException, own: BaseException | None) -> NoReturn:
    """Raises what all ranks raise, unless this rank's own exception asks it to end, as SystemExit does."""
    if own is not None and not isinstance(own, Exception):
        raise own from None
    raise shared from own


def one_of(choices: Mapping[str, Value], name: object, what: str) -> Value:
    """The choice of that name, in any letter case."""
    key = str(name).strip().lower()
    if key not in choices:
        raise Error(f"{name!r} is not a {what}. Use one of: {', '.join(choices)}.")
    return choices[key]


def _note_fork() -> None:
    global _is_fork_of_a_rank
    _is_fork_of_a_rank = MPI.Is_initialized()


os.register_at_fork(after_in_child=_note_fork)


def handle_of(comm: MPI.Comm) -> int:
    """A communicator as the compiled module takes it."""
    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise Error("MPI is not running.", "invalid_state")
    if not isinstance(comm, MPI.Comm) or comm == MPI.COMM_NULL or comm.Is_inter():
        raise Error(f"{comm!r} is not a communicator of a group of ranks, such as MPI.COMM_WORLD.")
    if _is_fork_of_a_rank and comm.size > 1:
        raise Error("a forked process cannot reach the other ranks. Make this call in its parent.", "invalid_state")
    return comm.py2f()


def _compare(comm: MPI.Comm, call: str, error: BaseException | None) -> None:
    """Returns only if all ranks make the same call, and none has an error."""
    own = call, None if error is None else cause_of(error)
    outcomes = comm.allgather(own) if comm.size > 1 else [own]
    for rank, (_, cause) in enumerate(outcomes):
        if cause is not None:
            message, code = cause
            raise_shared(_exception_of(f"rank {rank}: {message}" if comm.size > 1 else message, code), error)
    first = outcomes[0][0]
    for rank, (other, _) in enumerate(outcomes):
        if other != first:
            raise Error(f"rank 0 calls {first}, but rank {rank} calls {other}. All must make one call.", "mismatch")


@contextmanager
def together(comm: MPI.Comm, call: str = "something else") -> Iterator[None]:
    """If the block raises an exception on any rank, all ranks raise one. The block must not communicate."""
    handle_of(comm)
    try:
        yield
    except BaseException as error:
        _compare(comm, call, error)
    else:
        _compare(comm, call, None)


def collective_on_comm(function: Callable[Parameters, Value]) -> Callable[Parameters, Value]:
    """Makes sure that all ranks of the argument `comm` call this function, and that their arguments fit it."""
    signature = inspect.signature(function)
    name = function.__qualname__.removesuffix(".__init__")

    @wraps(function)
    def agreed(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Value:
        comm = (dict(zip(signature.parameters, arguments, strict=False)) | keywords).get("comm")
        if isinstance(comm, MPI.Comm):
            with together(comm, name):
                signature.bind(*arguments, **keywords)
        return function(*arguments, **keywords)

    return agreed
