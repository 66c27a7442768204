#!/usr/bin/env bash
# The other configuration: clang, MPICH, static, and no FFTW, CUDA, HDF5 or Fortran module. A project that enables C
# alone fetches it from a git URL. Needs Debian's clang, mpich, libmpich-dev, libhdf5-openmpi-dev and ninja-build.
set -euo pipefail
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
export CC=clang CXX=clang++ MPIEXEC=mpiexec.mpich
export UCX_TLS=self,sm UCX_LOG_LEVEL=error # All ranks are on this machine.
export CCACHE_BASEDIR=$scratch CCACHE_NOHASHDIR=1
switches=(-DMPI_EXECUTABLE_SUFFIX=.mpich -DDTFFT_FFTW=OFF -DDTFFT_CUDA=OFF -DDTFFT_HDF5=OFF -DDTFFT_FORTRAN=OFF)

step "a missing dependency names its package"
if output=$(cmake -S "$root" -B missing "${switches[@]}" -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON 2>&1); then
  fail "it was configured without MPI"
fi
[[ $output == *libopenmpi-dev* ]] || fail "$output"

step "a parallel HDF5 of another MPI is refused"
if output=$(cmake -S "$root" -B missing "${switches[@]}" -DCMAKE_DISABLE_FIND_PACKAGE_MPI=OFF -DDTFFT_HDF5=ON 2>&1); then
  fail "it was configured with Open MPI's HDF5"
fi
[[ $output == *HDF5_PREFER_PARALLEL=OFF* ]] || fail "$output"

step "FetchContent from C alone"
make_repository
quietly cmake -S consumer -B fetched -DLANGUAGE=C -DSOURCE="$scratch/first_program.c" \
  -DDTFFT_URL="file://$scratch/dtfft.git" "${switches[@]}" -DBUILD_SHARED_LIBS=OFF -DDTFFT_WERROR=ON \
  -DDTFFT_INSTALL=ON -DDTFFT_BUILD_TOOLS=ON -DDTFFT_BUILD_TESTS=ON -DDTFFT_BUILD_EXAMPLES=OFF \
  -DCMAKE_UNITY_BUILD=ON -G Ninja
quietly cmake --build fetched --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
  --target first_program dtfft_command c_api_test c_lifetime_test plans_test
[[ $(ldd fetched/first_program) == *libmpich* ]] || fail "the program does not use MPICH"
[[ $(ldd fetched/first_program) != *fftw* ]] || fail "the program uses FFTW"

step "the main job and the tests"
first_program fetched/first_program
bench fetched/_deps/dtfft-build/bin/dtfft
# MPICH spins while it waits, so more ranks than cores are very slow.
ctest --test-dir fetched/_deps/dtfft-build --output-on-failure --no-tests=error -R '^(c_api\.1|c_lifetime|plans\.2)$'
quietly mpi 2 fetched/_deps/dtfft-build/bin/c_api_test

step "install"
quietly cmake --install fetched --prefix "$scratch/prefix"
rm -rf fetched
bench prefix/bin/dtfft
consume "$scratch/prefix" C c
by_pkg_config "$scratch/prefix" dtfft clang c
step "passed"
