#!/usr/bin/env bash
# Installs dtfft and pydtfft from environment.yml, as docs/install.md shows, and runs the tests with those newer
# compilers and libraries. It needs micromamba, and takes 20 minutes on 2 cores, so CI leaves it out.
set -euo pipefail
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
unset PYTHONPATH

step "the environment"
quietly micromamba create --yes --prefix "$scratch/environment" --file "$root/environment.yml"
set +u # The packages' activation scripts read variables that are not set.
eval "$(micromamba shell hook --shell bash)"
micromamba activate "$scratch/environment"
set -u

step "CMake"
quietly cmake -S "$root" -B build -G Ninja -DCMAKE_INSTALL_PREFIX="$CONDA_PREFIX"
quietly cmake --build build --parallel "$(nproc)"
quietly cmake --install build
if ldd "$CONDA_PREFIX/bin/dtfft" | grep -E 'lib(mpi|fmt|hdf5|stdc\+\+|dtfft)' | grep -v "=> $CONDA_PREFIX/"; then
  fail "the command loads these libraries from outside the environment"
fi
quietly mpi 2 dtfft check
for part in libdtfft_fftw3_mpi libdtfft_fortran; do
  [[ -e $CONDA_PREFIX/lib/$part.so ]] || fail "$part was not built"
done
[[ $(ldd "$CONDA_PREFIX/bin/dtfft") == *libhdf5* ]] || fail "HDF5 was not found"
consume "$CONDA_PREFIX" CXX cpp
consume "$CONDA_PREFIX" Fortran f90
by_pkg_config "$CONDA_PREFIX" dtfft mpicc c

step "pip"
quietly pip install "$root"
[[ $(mpi 3 python first_program.py) == *"error of du/dy is "?.?e-1[345] ]] || fail "the first program is wrong"

step "the tests"
quietly micromamba install --yes --channel conda-forge gtest gmock
quietly cmake -B build -S "$root" -DDTFFT_BUILD_TESTS=ON
quietly cmake --build build --parallel "$(nproc)"
ctest --test-dir build --output-on-failure --no-tests=error --parallel 2
step "passed"
