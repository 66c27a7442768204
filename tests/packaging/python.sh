#!/usr/bin/env bash
# pydtfft as pip builds it: from a git URL to a source archive, and from that into fresh virtual environments.
# Needs Debian's python3-dev, python3-venv, python3-mpi4py-fft, python3-pytest, python3-scipy, mpich and libmpich-dev.
set -euo pipefail
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
unset PYTHONPATH CMAKE_C_COMPILER_LAUNCHER CMAKE_CXX_COMPILER_LAUNCHER
export PYTHONDONTWRITEBYTECODE=1
/usr/bin/python3 -m venv fresh
make_repository

step "a missing dependency names its package"
if output=$(SKBUILD_CMAKE_DEFINE=CMAKE_DISABLE_FIND_PACKAGE_fmt=ON fresh/bin/pip install "git+file://$scratch/dtfft.git" 2>&1); then
  fail "it was installed without fmt"
fi
[[ $output == *libfmt-dev* ]] || fail "$output"

step "from a source archive, unoptimised to save time"
quietly git clone dtfft.git clone
quietly fresh/bin/pip install build
quietly fresh/bin/python -m build --sdist --outdir . clone
rm -rf clone
mkdir archive
tar xf pydtfft-*.tar.gz -C archive --strip-components=1
manual archive
SKBUILD_CMAKE_BUILD_TYPE=None quietly fresh/bin/pip wheel --no-deps pydtfft-*.tar.gz
quietly fresh/bin/pip install pydtfft-*.whl
[[ $(mpi 3 fresh/bin/python first_program.py) == *"error of du/dy is "?.?e-1[345] ]] || fail "the first program is wrong"
compgen -G 'fresh/lib/*/site-packages/pydtfft/_core.pyi' >/dev/null || fail "the stub is missing"

step "the command"
bench fresh/bin/dtfft
[[ $(mpi 2 fresh/bin/python -m pydtfft info) == *"ranks: 2"* ]] || fail "python -m pydtfft does not run on two ranks"
fresh/bin/dtfft bench --dims 0x0 2>/dev/null && fail "the command's status is lost"

step "NVIDIA's libraries come from the environment, and only when they are needed"
if readelf --dynamic fresh/lib/*/site-packages/pydtfft/{_core*.so,dtfft} | grep -E 'NEEDED.*lib(cu|nv|nccl|fftw)'; then
  fail "the package links these libraries"
fi
if [[ $(fresh/bin/dtfft info) == *libnccl.so* ]]; then
  wheel=$(realpath fresh/lib/*/site-packages)/nvidia/nccl/lib
  mkdir -p "$wheel"
  touch "$wheel/libnccl.so.2"
  [[ $(fresh/bin/dtfft info) == *"$wheel"* ]] || fail "the command passes over the wheel's NCCL"
  output=$(mpi 1 fresh/bin/python -c 'import pydtfft, mpi4py; print(pydtfft.system_info(mpi4py.MPI.COMM_WORLD))')
  [[ $output == *"$wheel"* ]] || fail "the package passes over the wheel's NCCL: $output"
fi

step "mpi4py on another MPI"
# mpi4py's wheel knows MPICH by another name than Debian's.
ln -s "$(gcc -print-file-name=libmpich.so)" libmpi.so.12
with_mpich() { LD_LIBRARY_PATH=$scratch MPI4PY_MPIABI=mpich fresh/bin/python "$@"; }
output=$(with_mpich -c 'import pydtfft' 2>&1) && fail "it was imported"
[[ $output == *"built on the MPI "*"libmpi.so"*"mpi4py uses "*libmpich* ]] || fail "$output"
wrapper=$(with_mpich -P fresh/lib/*/site-packages/pydtfft/_which_mpi.py)
[[ $wrapper == */mpicc.mpich ]] || fail "a build would take '$wrapper'"

step "the tests, with Debian's older NumPy and mpi4py, and mpi4py-fft"
/usr/bin/python3 -m venv --system-site-packages older
quietly older/bin/pip install --no-deps pydtfft-*.whl
older/bin/python -c 'import mpi4py_fft'
for ranks in 1 4; do
  quietly mpi "$ranks" older/bin/python -m pytest -p no:cacheprovider "$root/tests/bindings/python"
done
for ranks in 2 3; do
  quietly mpi "$ranks" older/bin/python -m pytest -p no:cacheprovider "$root/tests/bindings/python/test_mpi4py_fft.py"
done

step "fluidsim, with fluidfft's own method and with ours"
quietly fresh/bin/pip install --no-compile 'fluidsim[fft]'
export FLUIDSIM_PATH=$scratch/fluidsim TRANSONIC_MPI_TIMEOUT=100
fluidsim_runs() {
  output=$(mpi "$1" fresh/bin/python "$root/tests/bindings/python/fluidsim_runs.py" "$2" fluidsim.npz 2>&1) || fail "$output"
  [[ $output == *"All runs have passed."* ]] || fail "$output"
}
fluidsim_runs 1 with_pyfftw
fluidsim_runs 4 mpi_with_dtfft
step "passed"
