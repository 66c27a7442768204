#!/usr/bin/env bash
# Usage: jax_programs.sh PYTHON [DEVICE]
# Runs whole programs of JAX: the example, the blocks of the manual, and calls that are still under way at the end.
set -euo pipefail

python=$1
device=${2:-cpu}
root=$(cd "$(dirname "$0")/../../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export JAX_PLATFORMS=$device XLA_PYTHON_CLIENT_PREALLOCATE=false

run() { "$root/tests/support/mpirun.sh" "$1" "$python" -B "${@:2}"; }

run 2 -m mpi4py "$root/examples/jax_poisson.py" --device "$device" | tee found
LC_ALL=C awk '$4 == "-0.011111111111," && $NF + 0 < 1e-12 { met = 1 } END { exit !met }' found

"$python" -B "$root/tests/docs/extract_blocks.py" "$root/docs/jax.md" python blocks.py
cat - blocks.py >manual.py <<'END'
import socket
import jax
from mpi4py import MPI

with socket.create_server(("127.0.0.1", 0)) as free:
    address = MPI.COMM_WORLD.bcast(f"127.0.0.1:{free.getsockname()[1]}")
MPI.COMM_WORLD.Barrier()
jax.distributed.initialize(
    address, MPI.COMM_WORLD.size, MPI.COMM_WORLD.rank, [0], "deactivate", coordinator_bind_address=address
)
END
run 2 -m mpi4py manual.py

run 2 "$root/tests/bindings/python/jax_and_mpi.py" finalize 2>&1 | tee ended
if grep -q Traceback ended; then
  exit 1
fi
run 1 "$root/tests/bindings/python/jax_and_mpi.py" serialized
