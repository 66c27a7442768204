#!/usr/bin/env bash
# Usage: pytorch.sh BUILD
# Runs the tests of PyTorch on the CPU, on the package that scripts/test.sh has built in the folder BUILD.
# PyPI's build of PyTorch brings gigabytes of CUDA with it, so this takes conda-forge's.
set -euo pipefail

build=$(realpath "$1")
cd "$(dirname "$0")"

if ! command -v micromamba >/dev/null; then
  echo "There is no micromamba to install PyTorch with, so its tests are skipped."
  exit
fi

python=$(sed -n 's/^Python_EXECUTABLE:[A-Z]*=//p' "$build/CMakeCache.txt")
version=$("$python" -c 'import sysconfig; print(sysconfig.get_python_version())')
environment=${XDG_CACHE_HOME:-$HOME/.cache}/dtfft/pytorch-$version
link=$environment/lib/python$version/site-packages/dtfft.pth
if [[ ! -e $link ]]; then
  rm -rf "$environment"
  micromamba create --yes --quiet --no-pyc --prefix "$environment" --channel conda-forge "python=$version" pytorch-cpu
fi
# mpi4py, pytest and SciPy come from the build's own environment.
"$python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))' >"$link"

export PYTHONPATH=$build/python OMP_NUM_THREADS=1 PYTHONPYCACHEPREFIX=$environment/pycache
"$environment/bin/python" -c 'import pydtfft.torch' # The tests would skip if this failed.
run() { ../../support/mpirun.sh "$1" "$environment/bin/python" -m pytest -q -p no:cacheprovider -k "($2) and not cuda"; }
run 1 'torch or test_gradients'
run 4 'test_torch_func or test_gradients'
