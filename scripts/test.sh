#!/usr/bin/env bash
set -euo pipefail

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  cat <<'END'
Usage: scripts/test.sh [PRESET] [options of ctest]

Installs what is missing from apt, builds dtfft with its tests, and runs them. PRESET is test (the default),
strict (warnings as errors, and the benchmarks) or sanitize (AddressSanitizer and UndefinedBehaviorSanitizer).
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
  packages+=(libhdf5-openmpi-dev python3-matplotlib)
elif [[ $preset == sanitize ]]; then
  packages+=(clang libclang-rt-dev lld llvm)
fi
install_packages "${packages[@]}"

cmake --preset "$preset"
cmake --build --preset "$preset"
ctest --preset "$preset" "$@"
