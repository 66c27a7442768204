#!/usr/bin/env python3
"""Times a real transform that JAX has compiled, beside the plain call."""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pydtfft
import pydtfft.jax
from mpi4py import MPI

comm = MPI.COMM_WORLD


def compare(name: str, plan: pydtfft.Plan, plain: Callable[[], Any], jitted: Callable[[], Any], calls: int) -> None:
    """The two take turns. Each makes its calls one after another, and waits only at the end."""
    times: tuple[list[float], list[float]] = [], []
    for _ in range(10):
        for contender, own in zip((plain, jitted), times, strict=True):
            comm.Barrier()
            start = time.perf_counter()
            for _ in range(calls):
                contender()
            plan.synchronize()
            own.append(comm.allreduce(time.perf_counter() - start, MPI.MAX) / calls)
    of_plain, of_jitted = (statistics.median(own[1:]) for own in times)  # The first round compiles.
    if comm.rank == 0:
        print(f"{name:22} plain {1e3 * of_plain:8.3f} ms, jitted {1e3 * of_jitted:8.3f} ms,", end=" ")
        print(f"{of_jitted / of_plain:.2f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float64")
    parser.add_argument("--n", type=int, default=256, help="points on each axis")
    parser.add_argument("--calls", type=int, default=8, help="calls in a round; take 50 on a GPU")
    args = parser.parse_args()
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", args.device)
    if args.device == "cuda":
        jax.config.update("jax_cuda_visible_devices", str(pydtfft.select_gpu(comm)))
    xp = importlib.import_module("cupy" if args.device == "cuda" else "numpy")

    plan = pydtfft.Plan(comm, (args.n,) * 3, args.dtype, device=args.device)
    values = np.random.default_rng(comm.rank).standard_normal(plan.physical.shape).astype(args.dtype)
    u = plan.physical.full(xp.asarray(values))
    u_hat = plan.forward(u)
    forward, backward = jax.jit(partial(pydtfft.jax.forward, plan)), jax.jit(partial(pydtfft.jax.backward, plan))
    v = jnp.asarray(values)
    v_hat = forward(v)
    assert xp.array_equal(xp.asarray(np.asarray(v_hat)), u_hat)

    compare("forward", plan, lambda: plan.forward(u), lambda: forward(v), args.calls)
    compare("backward", plan, lambda: plan.backward(u_hat), lambda: backward(v_hat), args.calls)

    def round_trips() -> None:
        for _ in range(args.calls):
            plan.backward(plan.forward(u, out=u_hat), out=u)

    loop = jax.jit(lambda v: jax.lax.fori_loop(0, args.calls, lambda _, v: backward(forward(v)), v), donate_argnums=0)

    def jitted_round_trips() -> None:
        nonlocal v
        v = loop(v)

    compare(f"{args.calls} round trips in a loop", plan, round_trips, jitted_round_trips, 1)


if __name__ == "__main__":
    main()
