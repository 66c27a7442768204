#!/usr/bin/env bash
# Usage: scripts/lint.sh
# Runs every linter on every file that git knows or would add, and fails if any of them finds something.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
cd "$root"

install_packages "${build_packages[@]}" libgtest-dev libgmock-dev libfftw3-mpi-dev libhdf5-openmpi-dev git \
  clang-format clang-tidy-22 shellcheck
install_python

# clang-tidy takes longest, so the others run beside it. cmake/Lint.cmake makes its sources. Version 22 is the first
# that skips system headers, and so takes a third of the time.
cmake --preset strict "${with_python[@]}" >/dev/null
run-clang-tidy-22 -quiet -p build-strict /dtfft_lint.dir/ &>build-strict/tidy.log &
tidy=$!

failed=()

# lint PATTERNS COMMAND... appends the files that match to the command.
lint() {
  local patterns
  read -ra patterns <<<"$1"
  shift
  git ls-files -z --cached --others --exclude-standard "${patterns[@]}" | xargs -0 "$@" || failed+=("${1##*/}")
}

sources='*.c *.h *.cpp *.hpp *.cu *.cuh'
lint "$sources" clang-format --dry-run --Werror
lint "$sources" scripts/check_includes.py
lint 'src/*.cpp src/*.hpp src/*.cuh' scripts/check_type_names.py
lint '*.sh .ci/run' shellcheck --external-sources --source-path=scripts
lint '*.py *.pyi' "$venv/bin/ruff" check --quiet
lint '*.py *.pyi' "$venv/bin/ruff" format --diff --quiet
lint '*.py :!packaging/spack :!tests/bindings/python :!tests/releases/*/programs/*' "$venv/bin/mypy"
if ! wait "$tidy"; then
  cat build-strict/tidy.log
  failed+=(clang-tidy)
fi

if ((${#failed[@]})); then
  echo "Findings by: ${failed[*]}" >&2
  exit 1
fi
