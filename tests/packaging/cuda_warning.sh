#!/usr/bin/env bash
# Usage: cuda_warning.sh CMAKE
# Configuring says why it cannot use a CUDA toolkit that it finds. The toolkits here are empty files and an nvcc that
# prints a version.
set -euo pipefail
cmake=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
toolkit=$folder/toolkit

cat >"$folder/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.22)
project(probe C)
set(CMAKE_FIND_ROOT_PATH $toolkit) # This machine's own CUDA must not fill the gaps.
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
include($(realpath "$(dirname "$0")/../../cmake/Cuda.cmake"))
message(STATUS "CUDA is '\${DTFFT_HAS_CUDA}'")
END

# expect VERSION PATTERN [FILES THAT ARE MISSING...]
expect() {
  rm -rf "$toolkit" "$folder/build/CMakeCache.txt"
  mkdir -p "$toolkit"/{bin,lib64,include/nvtx3}
  touch "$toolkit"/lib64/lib{cudart,cufft,nvrtc}.so "$toolkit"/lib64/libcudart_static.a
  touch "$toolkit"/include/{cuda,cuda_runtime,cuda_runtime_api,cublas_v2,cufftXt,nvrtc,nvtx3/nvToolsExt}.h
  printf '#!/bin/sh\necho "Cuda compilation tools, release %s, V%s"\n' "${1%.*}" "$1" >"$toolkit/bin/nvcc"
  chmod +x "$toolkit/bin/nvcc"
  (cd "$toolkit" && rm -f "${@:3}")
  local output
  output=$("$cmake" -S "$folder" -B "$folder/build" -DCUDAToolkit_ROOT="$toolkit" 2>&1 | tr -s ' \n' ' ')
  [[ $output =~ $2 ]] || { echo "Expected \"$2\" in: $output"; exit 1; }
}

expect 12.0.140 "CUDA is 'ON'"
expect 11.8.89 "Warning.* it is version 11.8.89, and dtfft needs 12.*CUDA is ''"
expect 12.8.93 "Warning.* it lacks libcufft.so, nvrtc.h\..*CUDA is ''" lib64/libcufft.so include/nvrtc.h
expect 12.8.93 "Warning.* it lacks libcudart_static.a\..*CUDA is ''" lib64/libcudart_static.a
expect 12.8.93 "Warning.* no libcudart.so.*CUDA is ''" lib64/libcudart.so
