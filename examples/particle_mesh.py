#!/usr/bin/env python3
"""Gravity between particles in a periodic box, by the particle-mesh method, and the power spectrum of their density.

The particles are a lattice that a plane wave has displaced. Until their paths cross, the force on each is exactly its
displacement, in units where 4 pi G times the mean density is 1, and the density's first mode is a Bessel function.
"""

import argparse
import itertools
from typing import Any

import numpy as np
import pydtfft
from mpi4py import MPI

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
parser.add_argument("--n", type=int, default=32, help="cells on each axis")
parser.add_argument("--amplitude", type=float, default=0.1, help="of the wave; paths cross at 1")
args = parser.parse_args()

comm = MPI.COMM_WORLD
n, h = args.n, 2 * np.pi / args.n
plan = pydtfft.Plan(comm, [n] * 3, ghost=1, normalize="forward")
kz, ky, kx = plan.spectral.wavenumbers()
wz, wy, wx = (np.sinc(k / n) ** 2 for k in (kz, ky, kx))  # How a cloud in a cell smooths each mode.


@plan.fuse
def forces(density: Any) -> tuple[list[Any], Any]:
    k2, window = kx**2 + ky**2 + kz**2, wx * wy * wz
    modes = plan.forward(density) / window
    power = plan.spectral.bins(np.sqrt(k2) + 0.5, abs(modes) ** 2, n // 2)
    potential = -modes / (np.maximum(k2, 1) * window)
    return [plan.backward(-1j * k * potential) for k in (kz, ky, kx)], power


# Two particles to a cell on each axis. A rank keeps those that come to lie in its own cells.
wave = np.array([1, 1, 1])
lattice = (np.indices([2 * n] * 3).reshape(3, -1).T + 0.5) * h / 2
displacements = np.outer(args.amplitude * np.sin(lattice @ wave), wave / (wave @ wave))
places = (lattice + displacements) / h % n - [part.start for part in plan.physical.slices]
is_mine = ((places >= 0) & (places < plan.physical.shape)).all(axis=1)
places, displacements = places[is_mine], displacements[is_mine]

# Each is shared between the eight points around it. Their indices count the ghost cells.
cells, fractions = np.divmod(places, 1)
clouds = [
    (tuple((cells + corner + 1).astype(int).T), np.where(corner, fractions, 1 - fractions).prod(axis=1))
    for corner in itertools.product((0, 1), repeat=3)
]

density = plan.physical.zeros(ghosts=True)
for points, shares in clouds:
    np.add.at(density, points, shares / 8)
plan.halo(plan.physical, density, mode="add")

field = [plan.physical.zeros(ghosts=True) for _ in range(3)]
_, power = forces(density[plan.physical.interior], out=([part[plan.physical.interior] for part in field], None))
for part in field:
    plan.halo(plan.physical, part)
on_particles = np.stack([sum(part[points] * shares for points, shares in clouds) for part in field], axis=1)

squares = comm.allreduce(np.array([((on_particles - displacements) ** 2).sum(), (displacements**2).sum()]))
angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
exact_power = 2 * np.cos(angles - args.amplitude * np.sin(angles)).mean() ** 2  # Twice the square of J1.
if comm.rank == 0:
    first_power = power[round(np.linalg.norm(wave))]
    print(f"force error = {np.sqrt(squares[0] / squares[1]):.2e}  power = {first_power:.6f}  exact = {exact_power:.6f}")
