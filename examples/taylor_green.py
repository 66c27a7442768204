#!/usr/bin/env python3
"""The Taylor-Green vortex: pseudo-spectral, with the 2/3 rule and classical Runge-Kutta, on NumPy or CuPy."""

import argparse
import importlib
from typing import Any

import pydtfft
from mpi4py import MPI

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
parser.add_argument("--n", type=int, default=32, help="points on each axis")
parser.add_argument("--t", type=float, default=1.0, help="the time to stop at")
parser.add_argument("--dt", type=float, default=0.01, help="the time step")
parser.add_argument("--viscosity", type=float, default=1 / 1600, help="1 over the Reynolds number")
parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="cuda needs CuPy")
args = parser.parse_args()

comm = MPI.COMM_WORLD
xp = importlib.import_module("cupy" if args.device == "cuda" else "numpy")
if args.device == "cuda":
    pydtfft.select_gpu(comm)

# Only the modes that the 2/3 rule keeps are stored.
plan = pydtfft.Plan(comm, [args.n] * 3, device=args.device, batch=3, modes="2/3", normalize="forward")
k = plan.spectral.wavenumbers()[::-1]


def cross(a: Any, b: Any) -> Any:
    return xp.stack([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)])


def tendency(u_hat: Any) -> Any:
    """The part of u × curl u that has no divergence, and the viscous term."""
    f_hat = plan.forward(cross(plan.backward(u_hat), plan.backward(1j * cross(k, u_hat))))
    k2 = sum(k[i] ** 2 for i in range(3))
    pressure = sum(k[i] * f_hat[i] for i in range(3)) / xp.maximum(k2, 1)
    return f_hat - xp.stack([k[i] * pressure for i in range(3)]) - args.viscosity * k2 * u_hat


z, y, x = (2 * xp.pi * index / args.n for index in plan.physical.indices())
u = plan.physical.zeros()
u[0] = xp.sin(x) * xp.cos(y) * xp.cos(z)
u[1] = -xp.cos(x) * xp.sin(y) * xp.cos(z)
u_hat = plan.forward(u)


@plan.fuse
def step(u_hat: Any, dt: float) -> None:
    a = tendency(u_hat)
    b = tendency(u_hat + dt / 2 * a)
    c = tendency(u_hat + dt / 2 * b)
    d = tendency(u_hat + dt * c)
    u_hat += dt / 6 * (a + 2 * b + 2 * c + d)


steps = round(args.t / args.dt)
for _ in range(steps):
    step(u_hat, args.dt)

energy, enstrophy = (plan.spectral.sum(abs(f_hat) ** 2) / 2 for f_hat in (u_hat, cross(k, u_hat)))
if comm.rank == 0:
    print(f"t = {steps * args.dt:g}  energy = {energy:.12f}  enstrophy = {enstrophy:.12f}")
