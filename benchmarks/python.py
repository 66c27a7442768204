#!/usr/bin/env python3
"""Times pydtfft: what a call costs on top of the library, and a real transform beside mpi4py-fft's."""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pydtfft
from mpi4py import MPI

comm = MPI.COMM_WORLD


def median_seconds(contenders: list[Callable[[], object]], calls: int, rounds: int = 9) -> list[float]:
    """The time of one call of each on the slowest rank, from rounds in which they take turns."""
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds):
        for contender, own in zip(contenders, times, strict=True):
            comm.Barrier()
            start = time.perf_counter()
            for _ in range(calls):
                contender()
            own.append(comm.allreduce(time.perf_counter() - start, MPI.MAX) / calls)
    return [statistics.median(own) for own in times]


def overhead(library: str, device: str) -> None:
    """The baseline hands the library arguments that are ready, and so is C++ and one call of the compiled module."""
    xp = importlib.import_module(library)
    with pydtfft.Plan(comm, (8, 8, 8), device=device, pencil_ghost=1, periodic=True) as plan:
        u, u_hat, multiplier = plan.physical.zeros(xp), plan.spectral.zeros(xp), plan.multiplier.zeros(xp)
        x, y = plan.x_pencil, plan.y_pencil
        operations: dict[str, tuple[object, ...]] = {
            "forward": (u, u_hat),
            "convolve": (multiplier, u, plan.physical.zeros(xp)),
            "transpose": (x, y, x.zeros(xp), y.zeros(xp)),
            "halo": (x, x.zeros(xp, ghosts=True)),
        }
        for name, arguments in operations.items():
            call = plan._builder(name)(*arguments)
            ready = partial(plan._handle.core.execute, call.operation, call.arguments)
            whole, bare = median_seconds([partial(getattr(plan, name), *arguments), ready], 200, 51)
            plan.synchronize()
            if comm.rank == 0:
                print(f"{name:9} with {library} on {device} takes {1e6 * whole:.2f} µs, which is", end=" ")
                print(f"{1e6 * (whole - bare):.2f} µs more than the library's {1e6 * bare:.2f} µs")


def against_mpi4py_fft(n: int) -> None:
    """Both work on arrays of their own choice. mpi4py-fft measures its FFTW plans, and gets slabs and pencils."""
    from mpi4py_fft import PFFT

    def wave(slices: tuple[slice, ...]) -> np.ndarray:
        z, y, x = np.ogrid[slices]
        return np.asarray(np.cos(2 * np.pi * (x + 2 * y + 3 * z) / n))

    def check(u_hat: np.ndarray, slices: tuple[slice, ...]) -> None:
        z, y, x = np.ogrid[slices]
        np.testing.assert_allclose(u_hat, 0.5 * ((x == 1) & (y == 2) & (z == 3)), atol=1e-12)

    plan = pydtfft.Plan(comm, (n, n, n), normalize="forward")
    u = plan.physical.full(wave(plan.physical.slices))
    u_hat = plan.forward(u)
    check(u_hat, plan.spectral.slices)
    contenders: dict[str, Callable[[], object]] = {"pydtfft": lambda: plan.backward(plan.forward(u, out=u_hat), out=u)}
    for name, grid in (("slabs", (-1,)), ("pencils", None)):
        other = PFFT(comm, (n, n, n), dtype=np.float64, grid=grid, collapse=True, planner_effort="FFTW_MEASURE")
        check(other.forward(wave(other.local_slice(False))), other.local_slice(True))
        contenders[f"mpi4py-fft, {name}"] = lambda fft=other: (fft.backward(), fft.forward())  # type: ignore[misc]

    times = median_seconds(list(contenders.values()), 4)
    for name, seconds in zip(contenders, times, strict=True):
        if comm.rank == 0:
            print(f"{name:20} {1e3 * seconds / 2:8.2f} ms a transform, {seconds / times[0]:.2f} times pydtfft's")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["overhead", "mpi4py-fft"])
    parser.add_argument("--library", choices=["numpy", "cupy", "torch"], default="numpy", help="for overhead")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="for overhead")
    parser.add_argument("--n", type=int, default=256, help="points on each axis, for mpi4py-fft")
    args = parser.parse_args()
    if args.case == "overhead":
        overhead(args.library, args.device)
    else:
        against_mpi4py_fft(args.n)
