"""The machine that the ranks run on."""

import sys
from dataclasses import dataclass

from mpi4py import MPI

from . import _core
from ._errors import collective_on_comm, handle_of


@dataclass(frozen=True)
class Component:
    """A library that dtfft builds on, a GPU, or a back end. `detail` has its version, or why it is not available."""

    name: str
    available: bool
    detail: str


@dataclass(frozen=True)
class RankInfo:
    """Where one rank runs. GPUs go by their UUIDs."""

    host: str
    node: int
    """The lowest rank that shares memory with this one."""
    cpus: list[int]
    gpu: str
    gpus: list[str]
    peer_gpus: list[str]
    ignored_variables: list[str]
    """A sentence for each variable of its environment that looks like an option, such as DTFFT_GIRD, but sets none."""


@dataclass(frozen=True)
class SystemInfo:
    """What this build can do on some ranks."""

    libraries: list[Component]
    gpus: list[Component]
    cpu_backends: list[Component]
    gpu_backends: list[Component]
    rank: RankInfo


def gpu_count() -> int:
    """The GPUs that this process can use: 0 without a driver, or in a build without CUDA."""
    return _core.gpu_count()


@collective_on_comm
def select_gpu(comm: MPI.Comm) -> int:
    """Makes a GPU current, also for CuPy and PyTorch, by this rank's place on its node. Collective."""
    gpu = _core.select_gpu(handle_of(comm))
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():  # It may then remember a device apart from CUDA's.
        torch.cuda.set_device(gpu)
    return gpu


@collective_on_comm
def system_info(comm: MPI.Comm) -> SystemInfo:
    """The libraries, the GPUs and the back ends that can run on the ranks of `comm`. Collective."""
    found = _core.system_info(handle_of(comm))
    rank = RankInfo(**found.pop("rank"))
    return SystemInfo(**{key: [Component(**item) for item in items] for key, items in found.items()}, rank=rank)
