#!/usr/bin/env python3
"""Differentiates the energy of a charge density through a screened Poisson solve, with JAX.

The potential solves (screening - Laplacian) potential = density in a periodic box, and the energy is half the mean of
density * potential. Run it with: mpirun -n 4 python -m mpi4py jax_poisson.py
"""

import argparse
import math

import jax
import jax.numpy as jnp
import pydtfft
import pydtfft.jax
from mpi4py import MPI

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
device = parser.parse_args().device

comm = MPI.COMM_WORLD
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_platforms", device)
if device == "cuda":
    jax.config.update("jax_cuda_visible_devices", str(pydtfft.select_gpu(comm)))

plan = pydtfft.Plan(comm, (32, 48, 64), "float64", device=device, multiplier="real")
points = math.prod(plan.shape)
kz, ky, kx = plan.spectral.wavenumbers(jnp)


def energy(density: jax.Array, screening: float) -> jax.Array:
    """This rank's share. The gradient is that of the sum of all shares."""
    potential = pydtfft.jax.convolve(plan, 1 / (screening + kx**2 + ky**2 + kz**2), density)
    return 0.5 * jnp.sum(density * potential) / points


# The two waves have squared wavenumbers of 14 and 4.
z, y, x = (2 * jnp.pi * index / n for index, n in zip(plan.physical.indices(jnp), plan.shape, strict=True))
first, second = jnp.cos(x + 2 * y + 3 * z), jnp.sin(2 * z)
screening = 1.0

by_density, by_screening = jax.jit(jax.grad(energy, argnums=(0, 1)))(first + second, screening)

# All ranks have the same screening, so its derivative is the sum of theirs.
derivative = comm.allreduce(float(by_screening))
exact = -0.25 / (screening + 14) ** 2 - 0.25 / (screening + 4) ** 2

# The derivative by the density is the potential.
potential = first / (screening + 14) + second / (screening + 4)
error = comm.allreduce(float(jnp.abs(points * by_density - potential).max(initial=0)), MPI.MAX)

if comm.rank == 0:
    print(f"By the screening: {derivative:.12f}, exactly {exact:.12f}. By the density, the error is {error:.1e}")
