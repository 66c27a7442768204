"""Every rank runs every test. One that fails ends the job, since the other ranks may be waiting for it."""

import sys
import tempfile
from pathlib import Path

import pydtfft
import pytest
from mpi4py import MPI

from support import Arrays, comm

collect_ignore = ["test_jax.py"]  # It runs by itself, since JAX starts threads and other tests fork.


@pytest.hookimpl(trylast=True)
def pytest_runtest_logreport(report):
    if report.failed and comm.size > 1:
        print(f"\nRank {comm.rank} failed in {report.nodeid}:\n{report.longreprtext}", file=sys.__stderr__, flush=True)
        MPI.COMM_WORLD.Abort(1)


@pytest.fixture(params=["numpy cpu", "torch cpu", "cupy cuda", "torch cuda"])
def arrays(request):
    library, device = request.param.split()
    if device == "cuda" and pydtfft.gpu_count() == 0:
        pytest.skip("There is no GPU")
    xp = pytest.importorskip(library)
    if request.param == "torch cuda" and not xp.cuda.is_available():
        pytest.skip("This PyTorch has no CUDA")
    return Arrays(xp, device)


@pytest.fixture(params=["cpu", "cuda"])
def tensors(request):
    torch = pytest.importorskip("torch")
    if request.param == "cuda" and not (pydtfft.gpu_count() and torch.cuda.is_available()):
        pytest.skip("There is no GPU")
    return Arrays(torch, request.param)


@pytest.fixture
def folder():
    """The same one on all ranks."""
    with tempfile.TemporaryDirectory() as own:
        yield Path(comm.bcast(own))
        comm.Barrier()
