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

# One call transforms all three components. Only the modes that the 2/3 rule keeps are stored.
plan = pydtfft.Plan(comm, [args.n] * 3, device=args.device, batch=3, modes=2 * args.n // 3, normalize="forward")
kz, ky, kx = plan.spectral.wavenumbers()
k = (kx, ky, kz)
k2 = kx**2 + ky**2 + kz**2
inverse_k2 = 1 / xp.maximum(k2, 1)


def cross(a: Any, b: Any, space: pydtfft.Space) -> Any:
    product = space.empty()
    for i in range(3):
        product[i] = a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2]
    return product


def curl(u_hat: Any) -> Any:
    return cross([1j * component for component in k], u_hat, plan.spectral)


def tendency(u_hat: Any) -> Any:
    """The part of u × curl u that has no divergence, and the viscous term."""
    f_hat = plan.forward(cross(plan.backward(u_hat), plan.backward(curl(u_hat)), plan.physical))
    pressure = sum(k[i] * f_hat[i] for i in range(3)) * inverse_k2
    for i in range(3):
        f_hat[i] -= k[i] * pressure + args.viscosity * k2 * u_hat[i]
    return f_hat


def half_mean_square(f_hat: Any) -> float:
    return float(comm.allreduce(float((plan.spectral.weights() * abs(f_hat) ** 2).sum()))) / 2


z, y, x = (2 * xp.pi * index / args.n for index in plan.physical.indices())
u = plan.physical.zeros()
u[0] = xp.sin(x) * xp.cos(y) * xp.cos(z)
u[1] = -xp.cos(x) * xp.sin(y) * xp.cos(z)
u_hat = plan.forward(u)

steps = round(args.t / args.dt)
for _ in range(steps):
    a = tendency(u_hat)
    b = tendency(u_hat + args.dt / 2 * a)
    c = tendency(u_hat + args.dt / 2 * b)
    d = tendency(u_hat + args.dt * c)
    u_hat += args.dt / 6 * (a + 2 * b + 2 * c + d)

energy, enstrophy = half_mean_square(u_hat), half_mean_square(curl(u_hat))
if comm.rank == 0:
    print(f"t = {steps * args.dt:g}  energy = {energy:.12f}  enstrophy = {enstrophy:.12f}")
