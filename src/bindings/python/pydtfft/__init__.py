"""Distributed FFTs and transposes over MPI, on NumPy, CuPy and PyTorch arrays.

Make a `Plan` for the shape of your global array. Shapes, indices and per-axis options are in NumPy's order, (z, y, x).
`pydtfft.torch` and `pydtfft.jax` have operations that can be differentiated, and `pydtfft.hdf5` has checkpoints.
"""

from . import _load  # noqa: F401

# isort: split
from . import _core, hdf5
from ._advice import Advice, Candidate, advise
from ._errors import Error
from ._formula import Formula
from ._fuse.fused import Fused
from ._plan import Plan
from ._reports import KernelCandidate, KernelReport, Machine, Report, StepReport, StepTime, explain
from ._space import Space
from ._system import Component, RankInfo, SystemInfo, gpu_count, select_gpu, system_info

__version__ = _core.version()

__all__ = [
    "Advice",
    "Candidate",
    "Component",
    "Error",
    "Formula",
    "Fused",
    "KernelCandidate",
    "KernelReport",
    "Machine",
    "Plan",
    "RankInfo",
    "Report",
    "Space",
    "StepReport",
    "StepTime",
    "SystemInfo",
    "advise",
    "explain",
    "gpu_count",
    "hdf5",
    "select_gpu",
    "system_info",
]
