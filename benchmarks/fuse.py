#!/usr/bin/env python3
"""Times a step of incompressible magnetohydrodynamics with plan.fuse, beside the same function without it.

The step has four Runge-Kutta stages, each of 12 transforms back and 6 forward, with the 2/3 rule.
"""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any

import pydtfft
from mpi4py import MPI

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
parser.add_argument("--n", type=int, default=384, help="points on each axis")
parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="cuda needs CuPy")
parser.add_argument("--dtype", choices=["float32", "float64"], default="float64")
parser.add_argument("--rounds", type=int, default=5, help="in each of which both take a step")
parser.add_argument("--profile", action="store_true", help="also print the steps of a fused stage")
args = parser.parse_args()

comm = MPI.COMM_WORLD
xp = importlib.import_module("cupy" if args.device == "cuda" else "numpy")
if args.device == "cuda":
    pydtfft.select_gpu(comm)

plan = pydtfft.Plan(comm, [args.n] * 3, args.dtype, device=args.device, batch=3, modes="2/3", normalize="forward")
k = plan.spectral.wavenumbers()[::-1]
viscosity, resistivity, dt = 1e-3, 2e-3, 1e-3

Vector = list[Any]
Stage = Callable[[Vector, Vector, Vector, float, float], tuple[Vector, Vector]]


def cross(a: Any, b: Any) -> Vector:
    return [a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)]


def curl(a: Vector) -> Vector:
    return cross([1j * each for each in k], a)


def tendency(state: Vector) -> Vector:
    """Of the velocity and the magnetic field, which are three fields each."""
    u_hat, b_hat = state[:3], state[3:]
    u, vorticity, b, current = (plan.backward(vector) for vector in (u_hat, curl(u_hat), b_hat, curl(b_hat)))
    force = plan.forward([one + other for one, other in zip(cross(u, vorticity), cross(current, b), strict=True)])
    induction = curl(plan.forward(cross(u, b)))
    k2 = k[0] ** 2 + k[1] ** 2 + k[2] ** 2
    pressure = (k[0] * force[0] + k[1] * force[1] + k[2] * force[2]) / xp.maximum(k2, 1)
    of_velocity = [force[i] - k[i] * pressure - viscosity * k2 * u_hat[i] for i in range(3)]
    return of_velocity + [induction[i] - resistivity * k2 * b_hat[i] for i in range(3)]


def stage(start: Vector, now: Vector, total: Vector, weight: float, ahead: float) -> tuple[Vector, Vector]:
    """Gives the state for the next stage, and the sum so far."""
    rates = tendency(now)
    following = [field + ahead * rate for field, rate in zip(start, rates, strict=True)]
    return following, [field + weight * rate for field, rate in zip(total, rates, strict=True)]


def step(run_stage: Stage, state: Vector) -> Vector:
    now = total = state
    for weight, ahead in ((1 / 6, 1 / 2), (1 / 3, 1 / 2), (1 / 3, 1), (1 / 6, 0)):
        now, total = run_stage(state, now, total, weight * dt, ahead * dt)
    return total


def timed(run_stage: Stage, state: Vector) -> tuple[Vector, float]:
    plan.synchronize()
    comm.Barrier()
    begin = time.perf_counter()
    state = step(run_stage, state)
    plan.synchronize()
    return state, comm.allreduce(time.perf_counter() - begin, MPI.MAX)


def largest_difference(one: Vector, other: Vector) -> float:
    return plan.spectral.max([abs(a - b) for a, b in zip(one, other, strict=True)])


# The Orszag-Tang vortex, with a disturbance along z.
z, y, x = (2 * xp.pi * index / args.n for index in plan.physical.indices())
velocity = [-2 * xp.sin(y), 2 * xp.sin(x), 0 * z]
magnetic = [xp.sin(z) - 2 * xp.sin(2 * y), 2 * xp.sin(x) + xp.sin(z), xp.sin(x) + xp.sin(y)]
initial = [plan.forward([plan.physical.full(field, single=True)])[0] for field in velocity + magnetic]

fused = plan.fuse(stage)
plain_state, _ = timed(stage, initial)
fused_state, first_seconds = timed(fused, initial)
plain_times, fused_times = [], []
for _ in range(args.rounds):
    plain_state, seconds = timed(stage, plain_state)
    plain_times.append(seconds)
    fused_state, seconds = timed(fused, fused_state)
    fused_times.append(seconds)

error = largest_difference(fused_state, plain_state) / largest_difference(initial, plain_state)
if not error < 1e5 * xp.finfo(args.dtype).eps:
    raise SystemExit(f"The results differ by {error:.1e} of the change in the state.")
steps = fused.profile(initial, fused_state, plain_state, dt, dt) if args.profile else []
if comm.rank == 0:
    plain_seconds, fused_seconds = statistics.median(plain_times), statistics.median(fused_times)
    print(f"A step takes {1e3 * plain_seconds:.1f} ms, and {1e3 * fused_seconds:.1f} ms fused,", end=" ")
    print(f"which is {plain_seconds / fused_seconds:.2f} times as fast. The first took {first_seconds:.2f} s fused.")
    print(f"The results differ by {error:.1e} of the change in the state.")
    for name, seconds in steps:
        print(f"{1e3 * seconds:9.3f} ms  {name}")
