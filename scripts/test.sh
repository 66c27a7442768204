#!/usr/bin/env bash
set -euo pipefail

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  cat <<'END'
Usage: scripts/test.sh [PRESET] [options of ctest]

Installs what is missing from apt and PyPI, builds dtfft and pydtfft with their tests, and runs them. PRESET is test
(the default), strict (warnings as errors, and the benchmarks) or sanitize (AddressSanitizer and
UndefinedBehaviorSanitizer, without Python).
END
  exit
fi

preset='test'
if [[ $# -gt 0 && $1 != -* ]]; then
  preset=$1
  shift
fi

source "$(dirname "$0")/setup.sh"
cd "$root"

packages=("${build_packages[@]}" hdf5-tools iproute2 libfftw3-mpi-dev libgtest-dev libgmock-dev python3)
if [[ $preset == strict ]]; then
  packages+=(libhdf5-openmpi-dev mpb-mpi python3-matplotlib)
elif [[ $preset == sanitize ]]; then
  packages+=(clang libclang-rt-dev lld llvm)
fi
install_packages "${packages[@]}"
with_python=()
[[ $preset == sanitize ]] || install_python

cmake --preset "$preset" "${with_python[@]}"
cmake --build --preset "$preset"
ctest --preset "$preset" "$@"
