#!/usr/bin/env bash
# dtfft.h, the library's layer over MPI and its conversion of communicators compile against MPI 5's ABI.
set -euo pipefail
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

step "against the ABI header of MPICH's wheel"
/usr/bin/python3 -m venv abi
quietly abi/bin/pip install --no-deps 'mpich==5.0.*'
flags=(-fsyntax-only -Wall -Werror -DMPI_ABI -isystem abi/include -I"$root/include" -I"$root/src")
quietly cc -std=c99 "${flags[@]}" first_program.c
printf '#include "%s"\n' "$root"/src/runtime/mpi/*.cpp "$root/src/bindings/c/boundary.cpp" >mpi_facing.cpp
quietly c++ -std=c++20 "${flags[@]}" mpi_facing.cpp
step "passed"
