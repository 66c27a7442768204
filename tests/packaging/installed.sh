#!/usr/bin/env bash
# Usage: installed.sh BUILD_FOLDER
# Installs and packages a finished build with FFTW, HDF5 and Fortran, and uses the results from outside the checkout.
set -euo pipefail
build=$(realpath "${1:?give a build folder}")
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
MPIEXEC=$(sed -n 's/^MPIEXEC_EXECUTABLE:[A-Z]*=//p' "$build/CMakeCache.txt")
export MPIEXEC

# main_job DTFFT transforms a field and restores it.
main_job() {
  quietly mpi 2 "$1" fft field.h5 spectrum.h5 --force
  quietly mpi 3 "$1" fft spectrum.h5 restored.h5 --inverse --force
  quietly h5dump -d /field -y -m %.9g -o restored.txt restored.h5
  [[ $(tr , ' ' <restored.txt | xargs) == "$(xargs <field.txt)" ]] || fail "the field came back as $(<restored.txt)"
  [[ $(h5dump -d /spectrum -s 0,0,0 -c 1,1,1 spectrum.h5) == *" 7260,"* ]] || fail "mode 0 is not the sum of 1 to 120"
}
seq 120 >field.txt
quietly h5import field.txt -d 4,5,6 -p field -t TEXTFP -s 64 -o field.h5

step "install, then move the prefix"
quietly cmake --install "$build" --prefix "$scratch/first"
mv first prefix
if grep -rIl -e "$root" -e "$build" -e "$scratch" prefix; then
  fail "these installed files name the checkout, the build or the prefix"
fi
found=$(ldd prefix/bin/dtfft)
if grep libdtfft <<<"$found" | grep -v "=> $scratch/prefix/" || grep -E 'not found|lib(cuda|cufft|nvrtc|nccl|fftw)' <<<"$found"; then
  fail "the command must load libdtfft from its prefix, and must start without CUDA and FFTW"
fi
main_job prefix/bin/dtfft
manual prefix/share/doc/dtfft

consume "$scratch/prefix" C c
consume "$scratch/prefix" CXX cpp
consume "$scratch/prefix" Fortran f90
by_pkg_config "$scratch/prefix" dtfft cc c
by_pkg_config "$scratch/prefix" dtfft-fortran gfortran f90
step "beside a static FFTW"
library=$(find "$scratch/prefix" -name libdtfft.so)
for exports in -Wl,--no-export-dynamic -Wl,--export-dynamic; do
  quietly mpicc "$root/tests/packaging/with_static_fftw.c" -o with_static_fftw -Iprefix/include "$library" \
    -l:libfftw3.a -lm "$exports" -Wl,-rpath,"${library%/*}"
  quietly mpi 1 env DTFFT_ENGINE=fftw ./with_static_fftw
done

step "in place of FFTW-MPI"
# through_layer COMMAND... runs a program for FFTW-MPI, some of whose plans need the real one.
through_layer() {
  local output
  output=$(mpi 2 env DTFFT_LOG=plan "$@" 2>&1) || fail "$output"
  [[ $output == *"dtfft runs it"* && $output == *"FFTW runs it"* && $output != *NULL* ]] || fail "$output"
}
cp "$root/tests/compat/program.c" for_fftw.c
layer=$(find "$scratch/prefix" -name libdtfft_fftw3_mpi.so)
quietly mpicc for_fftw.c -o unchanged -lfftw3_mpi -lfftw3f_mpi -lfftw3 -lfftw3f -lm
through_layer LD_PRELOAD="$layer" ./unchanged
read -ra flags <<<"$(PKG_CONFIG_PATH=${layer%/*}/pkgconfig pkg-config --cflags --libs dtfft-fftw3-mpi)"
quietly cc for_fftw.c -o relinked "${flags[@]}" -lfftw3_mpi -lfftw3f_mpi -lm -Wl,-rpath,"${layer%/*}"
through_layer ./relinked
quietly cmake -S consumer -B with-layer -DCMAKE_PREFIX_PATH="$scratch/prefix" -DLANGUAGE=C \
  -DSOURCE="$scratch/for_fftw.c" -DFOR_FFTW_MPI=ON
quietly cmake --build with-layer
through_layer with-layer/first_program
rm -r prefix

step "archive"
quietly cpack --config "$build/CPackConfig.cmake" -B packages -G "TGZ;DEB"
tar xf packages/dtfft-*.tar.gz
main_job dtfft-*/bin/dtfft
manual dtfft-*/share/doc/dtfft

step "Debian package"
depends=$(dpkg-deb --field packages/dtfft_*.deb Depends)
[[ $depends == *libfftw3* && $depends == *mpi* ]] || fail "the package depends on $depends"
dpkg-deb --extract packages/dtfft_*.deb unpacked
main_job unpacked/usr/bin/dtfft
manual unpacked/usr/share/doc/dtfft
step "passed"
