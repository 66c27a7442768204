#!/usr/bin/env python3
"""Differentiates a field with a distributed FFT. Run it with: mpirun -n 4 python first_program.py"""

import numpy as np
import pydtfft
from mpi4py import MPI

comm = MPI.COMM_WORLD
shape = (32, 48, 64)

with pydtfft.Plan(comm, shape, "float64") as plan:
    # The points of this rank, in a periodic box of side 2 pi.
    z, y, x = (2 * np.pi * index / n for index, n in zip(plan.physical.indices(), shape, strict=True))
    u = plan.physical.full(np.sin(x) * np.sin(3 * y) * np.cos(2 * z))

    kz, ky, kx = plan.spectral.wavenumbers()
    u_hat = plan.forward(u)
    u_hat *= 1j * ky
    du_dy = plan.backward(u_hat)

exact = 3 * np.sin(x) * np.cos(3 * y) * np.cos(2 * z)
error = comm.allreduce(np.abs(du_dy - exact).max(initial=0), MPI.MAX)
if comm.rank == 0:
    print(f"The largest error of du/dy is {error:.1e}")
