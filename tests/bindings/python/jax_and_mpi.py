"""Usage: jax_and_mpi.py finalize|serialized. Ends MPI during a compiled call, or starts it without threads."""

import sys
from functools import partial

import mpi4py

if sys.argv[1] == "serialized":
    mpi4py.rc.thread_level = "serialized"

import jax
import jax.numpy as jnp
import pydtfft.jax
from mpi4py import MPI

from support import comm, refused

plan = pydtfft.Plan(comm, (4, 4, 4), "float32", device="cuda" if jax.default_backend() == "gpu" else "cpu")
forward = jax.jit(partial(pydtfft.jax.forward, plan))
u = jnp.ones(plan.physical.shape)

if sys.argv[1] == "serialized":
    with refused("MPI_THREAD_MULTIPLE", code="unsupported"):
        forward(u)
else:
    slowly = jax.jit(lambda u: forward(u * jnp.sort(jnp.cos(jnp.arange(500_000)))[-1]))
    owns_mean = all(part.start == 0 for part in plan.spectral.slices)
    spectrum = slowly(u)
    MPI.Finalize()
    assert jnp.isclose(jnp.abs(spectrum).sum(), 64 if owns_mean else 0, atol=1e-3)
