# shellcheck shell=bash disable=SC2034
# What the other scripts share. Sourcing it sets `root` to the checkout.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(g++ gfortran cmake ninja-build pkg-config libfftw3-dev libhdf5-dev libfmt-dev nlohmann-json3-dev
  libxsimd-dev libcli11-dev)
# Any MPI that is there will do, such as a cluster's own.
if ! command -v mpiexec >/dev/null || ! mpicc -E -x c - <<<'#include <mpi.h>' &>/dev/null; then
  build_packages+=(libopenmpi-dev openmpi-bin)
fi

export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Installs those of the Debian packages that are missing. With none missing it needs neither root nor the network.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. The build needs the equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -cx installed) == 0 ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing with apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq || echo "Some package lists were not updated. Trying those at hand."
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=120 "${missing[@]}"
}

# Sets `venv` to a virtual environment with scripts/requirements.txt, and `with_python` to what builds pydtfft for it.
install_python() {
  install_packages python3-dev python3-venv
  venv=${XDG_CACHE_HOME:-$HOME/.cache}/dtfft/python
  with_python=(-DDTFFT_PYTHON=ON -DPython_EXECUTABLE="$venv/bin/python")
  if ! cmp -s "$root/scripts/requirements.txt" "$venv/requirements.txt"; then
    echo "Installing with pip, in $venv: $(xargs <"$root/scripts/requirements.txt")"
    /usr/bin/python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet -r "$root/scripts/requirements.txt"
    cp "$root/scripts/requirements.txt" "$venv"
  fi
}
