"""Frees one plan after MPI has ended, and leaves two to the interpreter's exit, one in the middle of an operation."""

import sys

import pydtfft
from mpi4py import MPI

plans = [pydtfft.Plan(MPI.COMM_WORLD, (8, 8, 8), device=sys.argv[1], backend=name) for name in ("direct", "p2p", "p2p")]
plans[1].start("forward", plans[1].physical.zeros())
plans[1].test()
u = plans[0].physical.zeros()
plans[0].forward(u)
plans[0].synchronize()
MPI.Finalize()

try:
    plans[0].physical.gather(u)
except pydtfft.Error as error:
    sys.stdout.write(f"{error}\n")
del plans[0]
