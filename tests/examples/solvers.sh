#!/usr/bin/env bash
# Usage: solvers.sh BIN_FOLDER CHECK device=DEVICE [PLAN_OPTION...]
# Runs the example solvers small, and checks the numbers that they give. CHECK is one of the functions at the end.
set -euo pipefail

bin=$1
check=$2
options=("${@:3}")
mpirun=$(dirname "$0")/../support/mpirun.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# run RANKS PROGRAM ARGUMENTS...
run() { "$mpirun" "$1" "$bin/$2" "${options[@]}" "${@:3}"; }

# expect_near WHAT VALUE EXPECTED TOLERANCE
expect_near() {
  echo "$1: $2 (expected $3 within $4)"
  [[ $2 =~ ^[0-9][0-9.e+-]*$ ]] || fail "$1 is not a number"
  LC_ALL=C awk -v a="$2" -v b="$3" -v within="$4" 'BEGIN { exit !(a - b <= within && b - a <= within) }' || fail "$1"
}

# expect_flow TIME ENERGY ENSTROPHY TOLERANCE: checks the curve's last row.
expect_flow() {
  local time energy enstrophy dissipation
  IFS=, read -r time energy enstrophy dissipation < <(tail -n 1 "$scratch/curve.csv")
  expect_near time "$time" "$1" 1e-12
  expect_near energy "$energy" "$2" "$4"
  expect_near enstrophy "$enstrophy" "$3" "$4"
  expect_near dissipation "$dissipation" "$(LC_ALL=C awk -v z="$3" 'BEGIN { printf "%.15f", z / 800 }')" "$4"
}

# From a NumPy solver at 32^3, and from the 512^3 reference that docs/solvers.md names.
expect_early_flow() { expect_flow 0.1 0.124953117517 0.375249931114 1e-9; }
expect_later_flow() { expect_flow 1 0.124515267367 0.415054960369 1e-6; }

run_vortex() { run "$1" taylor_green n=32 curve="$scratch/curve.csv" "${@:2}" >/dev/null; }

# expect_error TEXT RANKS PROGRAM ARGUMENTS...
expect_error() {
  if run "${@:2}" >/dev/null 2>"$scratch/error"; then
    fail "'${*:3}' was accepted"
  fi
  [[ $(grep -cF "$1" "$scratch/error") == 1 ]] || fail "'${*:3}' did not say '$1' once: $(cat "$scratch/error")"
}

poisson() {
  local setting name
  # One rank is its own neighbour; 8 split every axis; 3 leave a rank without cells.
  for setting in 1:16x12x10 8:21x10x13 3:2x9x8; do
    run "${setting%:*}" channel_poisson dims="${setting#*:}" >"$scratch/errors"
    for name in tridiagonal_residual cosine_residual difference; do
      expect_near "$setting $name" "$(sed -n "s/^$name = //p" "$scratch/errors")" 0 1e-13
    done
  done
}

# The method is of second order. A periodic image would add an error that does not shrink.
free_space() {
  local coarse fine
  coarse=$(run 3 free_space_poisson n=24 | sed -n 's/^error = //p')
  fine=$(run 4 free_space_poisson n=48 grid=2x2 | sed -n 's/^error = //p')
  expect_near error "$fine" 0 2e-4
  expect_near "error ratio" "$(LC_ALL=C awk -v a="$coarse" -v b="$fine" 'BEGIN { print a / b }')" 4 0.1
}

vortex() {
  run_vortex 4 t=0.1 grid=2x2
  expect_early_flow
  run_vortex 1 t=1
  expect_later_flow
}

restart() {
  run_vortex 3 t=0.1 checkpoint="$scratch/flow.h5" every=4
  expect_early_flow
  run_vortex 2 t=1 restart="$scratch/flow.h5"
  expect_later_flow
  # A header, t = 0 to 0.1, and t = 0.1 to 1: the second run did not start over.
  expect_near rows "$(wc -l <"$scratch/curve.csv")" $((1 + 11 + 91)) 0
  expect_error "(3, 32, 32, 32)" 1 taylor_green n=16 restart="$scratch/flow.h5"
}

# Release 2 wrote these with `taylor_green n=N t=0.5 checkpoint=release2_nN.h5`, and kept 6 modes where the 2/3 rule
# keeps 5 and 7. The numbers are those of its own restarts. tests/releases has the checkpoints of each release at n=8.
earlier_checkpoints() {
  local n
  for n in 9 10; do
    run_vortex 2 n=$n t=0.5 restart="$(dirname "$0")/release2_n$n.h5"
    expect_flow 0.5 0.124763830275 0.383914186262 2e-12
  done
  # An even number of modes has one slot that stays empty, so 6 and 5 hold the same waves.
  run_vortex 2 n=9 t=0.55 restart="$(dirname "$0")/release2_n9.h5"
  expect_flow 0.55 0.124739776624 0.385832507517 2e-12
  # With 7 modes the flow is resolved a little better. The enstrophy grows by 2e-3 in this time.
  run_vortex 1 n=10 t=0.55 restart="$(dirname "$0")/release2_n10.h5"
  expect_flow 0.55 0.124739776624 0.385832507517 1e-4
}

# The program compares its results with the known answers. It takes the device alone.
condensate() { "$mpirun" 3 "$bin/gross_pitaevskii" "${options[0]#device=}"; }

bad_input() {
  expect_error "dt needs a number above 0" 1 taylor_green dt=soon
  expect_error "n must be at least 4" 1 taylor_green n=3
  expect_error "blew up" 1 taylor_green n=8 dt=50 t=5000
  expect_error "cannot write" 2 taylor_green n=8 curve="$scratch/missing/curve.csv"
  expect_error "dims needs three sizes" 1 channel_poisson dims=8x8
}

"$check"
