"""The package's exception, and how it gets to all ranks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from mpi4py import MPI

Value = TypeVar("Value")


class Error(RuntimeError):
    """Something that dtfft refused or could not do.

    `code` is one of "invalid_argument", "unsupported", "mismatch", "out_of_memory", "invalid_state", "mpi", "gpu",
    "io" and "internal".
    """

    __module__ = "pydtfft"

    def __init__(self, message: str, code: str = "invalid_argument") -> None:
        super().__init__(message)
        self.code = code


def one_of(choices: Mapping[str, Value], name: object, what: str) -> Value:
    """The choice of that name, in any letter case."""
    key = str(name).strip().lower()
    if key not in choices:
        raise Error(f"{name!r} is not a {what}. Use one of: {', '.join(choices)}.")
    return choices[key]


def handle_of(comm: MPI.Comm) -> int:
    """A communicator as the compiled module takes it."""
    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise Error("MPI is not running.", "invalid_state")
    if not isinstance(comm, MPI.Comm) or comm == MPI.COMM_NULL or comm.Is_inter():
        raise Error(f"{comm!r} is not a communicator of a group of ranks, such as MPI.COMM_WORLD.")
    return comm.py2f()


@contextmanager
def together(comm: MPI.Comm) -> Iterator[None]:
    """If the block raises an exception on any rank, all ranks raise one. The block must not communicate."""
    handle_of(comm)
    try:
        yield
    except Exception as error:
        comm.allgather((str(error), error.code if isinstance(error, Error) else "invalid_argument"))
        raise
    for rank, failure in enumerate(comm.allgather(None)):
        if failure:
            raise Error(f"on rank {rank}: {failure[0]}", failure[1])
