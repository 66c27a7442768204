"""What a plan chose and does, for real plans and for plans on paper."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from . import _core, _options
from ._errors import one_of


@dataclass(frozen=True)
class Machine:
    """A machine on paper. Rates are per second and per rank; one that is left at 0 takes a typical value."""

    ranks: int = 1
    ranks_per_node: int = 0
    """0 puts all ranks on one node."""
    gpu: str = ""
    """The GPU of each rank, such as "a100" or "h100", or empty for CPUs."""
    memory_bandwidth: float = 0
    node_bandwidth: float = 0
    network_bandwidth: float = 0
    """Bytes per second from one whole node to the others."""
    latency: float = 0
    """Seconds per message."""
    flops: float = 0


@dataclass(frozen=True)
class StepReport:
    """One step of an operation, on one rank."""

    name: str
    memory_bytes: int
    node_bytes: int
    network_bytes: int
    messages: int
    predicted_seconds: float


@dataclass(frozen=True)
class KernelCandidate:
    """A configuration of a GPU kernel. A higher score is better."""

    kernel: str
    score: float
    terms: list[tuple[str, float]]


@dataclass(frozen=True)
class KernelReport:
    """The block optimizer's ranking for one step, best first."""

    step: str
    candidates: list[KernelCandidate]


@dataclass(frozen=True)
class Report:
    """What a plan chose, and what one operation of it does. `str(report)` is a table."""

    grid: tuple[int, int]
    backend: str
    engine: str
    fusion: str
    chunks: int
    graph: bool
    batch_parts: int
    rounds: int
    field_bytes: int
    workspace_bytes: int
    engine_bytes: int
    backend_bytes: int
    steps: list[StepReport]
    kernels: list[KernelReport]
    predicted_seconds: float
    machine: Machine
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


class StepTime(NamedTuple):
    """The measured time of one step, on this rank."""

    name: str
    seconds: float


def report_of(found: dict[str, Any]) -> Report:
    found["steps"] = [StepReport(**step) for step in found["steps"]]
    found["kernels"] = [
        KernelReport(ranking["step"], [KernelCandidate(**candidate) for candidate in ranking["candidates"]])
        for ranking in found["kernels"]
    ]
    found["machine"] = Machine(**found["machine"])
    return Report(**found)


def explain(
    machine: Machine,
    shape: Sequence[int],
    dtype: Any = "float64",
    *,
    operation: str = "forward",
    spaces: Sequence[str] = (),
    kind: str | None = None,
    **options: Any,
) -> Report:
    """The report of the largest rank of a plan on paper, which takes a machine where `Plan` takes a communicator.

    It needs no GPU. Its times are predictions. A transpose or a halo also takes the names of its `spaces`.
    """
    shape, dtype = _options.shape_of(shape), _options.dtype_of(dtype)
    options.pop("copy", None)
    given = _options.options_of(options, len(shape))
    chosen = _options.operation_of(operation, [one_of(_core.Space.__members__, name, "space") for name in spaces])
    plan_kind = _options.kind_of(dtype, kind, given)
    return report_of(_core.explain(shape[::-1], plan_kind, _options.precision_of(dtype), given, machine, chosen))
