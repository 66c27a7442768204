#!/usr/bin/env bash
# Usage: pytorch.sh BUILD
# Runs the tests of PyTorch on the CPU, on the package that scripts/test.sh has built in the folder BUILD.
# PyPI's build of PyTorch brings gigabytes of CUDA with it, so this takes conda-forge's.
set -euo pipefail

build=$(realpath "$1")
source "$(dirname "$0")/../../../scripts/setup.sh"

if ! command -v micromamba >/dev/null; then
  echo "There is no micromamba to install PyTorch with, so its tests are skipped."
  exit
fi

install_python
version=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_python_version())')
environment=$(dirname "$venv")/pytorch-$version
packages=lib/python$version/site-packages
if [[ ! -e $environment/$packages/dtfft.pth ]]; then
  rm -rf "$environment"
  micromamba create --yes --quiet --no-pyc --prefix "$environment" --channel conda-forge "python=$version" pytorch-cpu
  echo "$venv/$packages" >"$environment/$packages/dtfft.pth" # For mpi4py, pytest and SciPy.
fi

cd "$root/tests/bindings/python"
export PYTHONPATH=$build/python OMP_NUM_THREADS=1 PYTHONPYCACHEPREFIX=$environment/pycache
"$environment/bin/python" -c 'import pydtfft.torch' # The tests would skip if this failed.
for ranks in 1 4; do
  "$root/tests/support/mpirun.sh" "$ranks" "$environment/bin/python" -m pytest -q -p no:cacheprovider \
    -k '(torch or test_gradients) and not cuda'
done
