#!/usr/bin/env python3
"""Times pydtfft: a call over the library's, a plain solver's step, a slice of a batch, and mpi4py-fft's transform."""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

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


def taylor_green_step(plan: pydtfft.Plan, xp: Any) -> Callable[[], object]:
    """A step of the midpoint rule, as one writes it without a thought for the order of the arrays."""
    k = plan.spectral.wavenumbers(xp)[::-1]
    k2 = k[0] ** 2 + k[1] ** 2 + k[2] ** 2
    over_k2 = 1 / k2.clip(1, None)

    def cross(a: Any, b: Any) -> Any:
        return xp.stack([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)])

    def tendency(u_hat: Any) -> Any:
        f_hat = plan.forward(cross(plan.backward(u_hat), plan.backward(1j * cross(k, u_hat))))
        pressure = sum(k[i] * f_hat[i] for i in range(3)) * over_k2
        return f_hat - xp.stack([k[i] * pressure for i in range(3)]) - k2 * u_hat / 1600

    z, y, x = (2 * np.pi * index / plan.shape[0] for index in plan.physical.indices(xp))
    u = plan.physical.zeros(xp)
    u[0], u[1] = xp.sin(x) * xp.cos(y) * xp.cos(z), -xp.cos(x) * xp.sin(y) * xp.cos(z)
    u_hat = plan.forward(u)

    def step() -> Any:
        result = u_hat + 0.01 * tendency(u_hat + 0.005 * tendency(u_hat))
        plan.synchronize()
        return result

    return step


def there_and_back(plan: pydtfft.Plan, xp: Any, fields: int) -> Callable[[], object]:
    u, u_hat = plan.physical.zeros(xp)[:fields], plan.spectral.zeros(xp)[:fields]

    def transforms() -> None:
        plan.backward(plan.forward(u, out=u_hat), out=u)
        plan.synchronize()

    return transforms


def compare(contenders: dict[str, Callable[[], object]]) -> None:
    """The first is the baseline."""
    for contender in contenders.values():
        contender()
    times = median_seconds(list(contenders.values()), 1)
    for name, seconds in zip(contenders, times, strict=True):
        if comm.rank == 0:
            print(f"{name:36} {1e3 * seconds:9.2f} ms, {seconds / times[0]:.2f} times the first")


def orders(library: str, device: str, n: int) -> None:
    """The plan in C order has copy=False, so it would raise an error if the step made a hidden copy."""
    xp = importlib.import_module(library)
    make_plan = partial(pydtfft.Plan, comm, (n, n, n), device=device, batch=3)
    plans = {"C order": make_plan(copy=False), "its own order": make_plan(order="own")}
    compare({f"a step in {name}": taylor_green_step(plan, xp) for name, plan in plans.items()})
    compare({f"there and back in {name}": there_and_back(plan, xp, 3) for name, plan in plans.items()})


def slices(library: str, device: str, n: int) -> None:
    xp = importlib.import_module(library)
    three, six = (pydtfft.Plan(comm, (n, n, n), device=device, batch=batch, copy=False) for batch in (3, 6))
    compare(
        {
            "3 fields of a batch of 3": there_and_back(three, xp, 3),
            "3 fields of a batch of 6": there_and_back(six, xp, 3),
            "6 fields of a batch of 6": there_and_back(six, xp, 6),
        }
    )


def round_trips(package: Any, n: int, options: dict[str, Any]) -> list[Callable[[], object]]:
    """With the caller's arrays, which mpi4py-fft copies, and with the PFFT's own. A wave checks the result first."""
    fft = package.PFFT(comm, (n, n, n), dtype=np.float64, **options)
    u, u_hat = package.newDistArray(fft, False), package.newDistArray(fft, True)
    z, y, x = np.ogrid[fft.local_slice(False)]
    u[...] = np.cos(2 * np.pi * (x + 2 * y + 3 * z) / fft.global_shape(False)[0])
    z, y, x = np.ogrid[fft.local_slice(True)]
    assert np.abs(fft.forward(u, u_hat) - 0.5 * ((x == 1) & (y == 2) & (z == 3))).max() < 1e-12
    own = fft.backward.input_array
    own[...] = u_hat
    return [lambda: fft.backward(fft.forward(u, u_hat), u), lambda: fft.forward(fft.backward(own))]


def against_mpi4py_fft(n: int) -> None:
    """One program with either import. mpi4py-fft measures its FFTW plans, as it does by default."""
    packages = [importlib.import_module(name) for name in ("pydtfft.mpi4py_fft", "mpi4py_fft")]
    cases: dict[str, dict[str, Any]] = {
        "pencils": {},
        "pencils, padded": {"padding": [1.5, 1.5, 1.5]},
        "slabs": {"grid": (-1,)},
        "slabs, padded": {"grid": (-1,), "padding": [1.5, 1.5, 1.5]},
        "slabs, collapsed": {"grid": (-1,), "collapse": True},
    }
    for name, options in cases.items():
        contenders = [trip for package in packages for trip in round_trips(package, n, options)]
        times = median_seconds(contenders, 1)
        for arrays, ours, theirs in zip(("the caller's", "its own"), times[:2], times[2:], strict=True):
            if comm.rank == 0:
                print(f"{name:17} on {arrays:12} arrays: {1e3 * ours / 2:7.2f} ms a transform,", end=" ")
                print(f"and mpi4py-fft {1e3 * theirs / 2:7.2f} ms, or {theirs / ours:.2f} times as long", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["overhead", "orders", "slices", "mpi4py-fft"])
    parser.add_argument("--library", choices=["numpy", "cupy", "torch"], default="numpy")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--n", type=int, default=256, help="points on each axis, but for overhead")
    args = parser.parse_args()
    if args.case == "overhead":
        overhead(args.library, args.device)
    elif args.case == "orders":
        orders(args.library, args.device, args.n)
    elif args.case == "slices":
        slices(args.library, args.device, args.n)
    else:
        against_mpi4py_fft(args.n)
