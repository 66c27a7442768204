#!/usr/bin/env bash
# Usage: programs.sh PYTHON [DEVICE]
# Runs whole Python programs: the examples, the blocks of the manual, and plans that outlive MPI.
set -euo pipefail

python=$1
device=${2:-cpu}
root=$(cd "$(dirname "$0")/../../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

run() { "$root/tests/support/mpirun.sh" "$1" "$python" -B -m mpi4py "${@:2}"; }

# expect CONDITION takes an awk condition on the one line that comes in.
expect() { LC_ALL=C awk "function near(a, b, by) { return a - b < by && b - a < by } { print } $1 { met = 1 } END { exit !met }"; }

# shellcheck disable=SC2016
{
  run 3 "$root/examples/first_program.py" | expect '/largest error/ && $NF + 0 < 1e-12'
  run 3 "$root/examples/taylor_green.py" --device "$device" --t 0.1 |
    expect 'near($6, 0.124953117517, 1e-9) && near($9, 0.375249931114, 1e-9)'
  run 1 "$root/examples/taylor_green.py" --device "$device" |
    expect 'near($6, 0.124515267367, 1e-6) && near($9, 0.415054960369, 1e-6)'
  run 3 "$root/examples/particle_mesh.py" | expect '$4 + 0 < 0.02 && near($7, 0.004988, 1e-5) && near($10, 0.004988, 1e-6)'
}

for page in python migrating; do
  "$python" -B "$root/tests/docs/extract_blocks.py" "$root/docs/$page.md" python manual.py
  run 3 manual.py
done

run 2 "$root/tests/bindings/python/after_mpi.py" "$device" 2>&1 | tee ended
[[ $(sort -u ended) == "MPI is not running. A plan cannot be used after MPI_Finalize." ]]
