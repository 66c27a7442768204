#!/usr/bin/env bash
# What the packaging tests share. It leaves them in a scratch folder outside the checkout, which goes when they end.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
cp -r "$root/tests/packaging/consumer" "$root"/examples/first_program.* .
unset LD_LIBRARY_PATH

fail() {
  echo "FAILED in ${0##*/}: $*" >&2
  exit 1
}

step() { echo "-- ${0##*/}: $* (at $SECONDS s)"; }

# Shows what a command printed only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || fail "$*"$'\n'"$output"
}

mpi() { timeout 120 "$root/tests/support/mpirun.sh" "$@"; }

first_program() { quietly timeout 120 "$root/tests/bindings/first_program.sh" 2 "$1"; }

# Makes dtfft.git, a repository of the files as they are now, so that changes are tested before they are committed.
make_repository() {
  git init --quiet --bare --initial-branch=main dtfft.git
  git --git-dir="$scratch/dtfft.git" --work-tree="$root" -C "$root" add --all
  git --git-dir=dtfft.git --work-tree="$root" -c user.name=test -c user.email=test@localhost commit --quiet -m test
}

# consume PREFIX LANGUAGE SUFFIX builds and runs the first program in a project that enables LANGUAGE alone.
consume() {
  step "find_package from $2 alone"
  quietly cmake -S consumer -B "with-$2" -DCMAKE_PREFIX_PATH="$1" -DLANGUAGE="$2" -DSOURCE="$scratch/first_program.$3"
  quietly cmake --build "with-$2"
  first_program "with-$2/first_program"
}

# by_pkg_config PREFIX PACKAGE COMPILER SUFFIX does the same without CMake, and without MPI's compiler wrapper.
by_pkg_config() {
  step "pkg-config $2"
  local folder flags
  folder=$(dirname "$(find "$1" -name "$2.pc")")
  read -ra flags <<<"$(PKG_CONFIG_PATH=$folder pkg-config --cflags --libs "$2")"
  quietly "$3" "first_program.$4" -o "by-$2" "${flags[@]}" -lm -Wl,-rpath,"$folder/.."
  first_program "./by-$2"
}

# manual FOLDER checks that the folder has the changelog, and every file that its pages link to.
manual() {
  [[ -f $1/README.md && -f $1/CHANGELOG.md ]] || fail "$1 lacks the README or the changelog"
  quietly "$root/tests/packaging/check_links.py" "$1"
}

# bench DTFFT checks a transform against known waves.
bench() { quietly mpi 2 "$1" bench --dims 24x20x18 --kind r2c --device cpu; }
