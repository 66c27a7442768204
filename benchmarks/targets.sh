#!/usr/bin/env bash
# Usage: targets.sh GROUP...
# Runs the library's speed targets, each beside its baseline. The cpu, engines, layouts, layer and features groups need 16 cores.
#   cpu       against FFTW-MPI, and estimate against patient
#   engines   the native CPU engine against engine=fftw. mkl.py compares it with MKL
#   layouts   the layouts of other libraries, against the default ones and FFTW-MPI
#   layer     libdtfft_fftw3_mpi against the real FFTW-MPI, whose planning takes minutes
#   gpu       against cuFFT and in passes, with 1 and 2 ranks on one GPU; interleaved fields
#   lengths   large primes, cosine and sine transforms of type 1, and long lines, on a GPU
#   features  dealiasing, batches, convolution, zero padding and little memory, on the CPU
#   formulas  a solver's step as a formula, on the CPU; gpu_formulas is the same on a GPU
#   checks    what the agreement on each call costs, on the CPU
#   planning  with estimate, with measure, and from a stored table and kernel cache
# Settings, from the environment:
#   BIN           the folder of dtfft_benchmark [build/bin]
#   OUT           the folder for the JSON results [results]
#   LAUNCH        starts a program on as many ranks as its first argument says [mpiexec -n]
#   FFTW_WISDOM   where FFTW-MPI keeps its measurements, which spares a later run on this machine its planning [nowhere]
#   SECONDS_EACH  about how long each contender is timed [0.3]
set -uo pipefail

bin=${BIN:-build/bin}
out=${OUT:-results}
read -ra launch <<<"${LAUNCH:-mpiexec -n}"
fftw=(fftw --kind c2c --kind r2c ${FFTW_WISDOM:+--fftw-wisdom "$FFTW_WISDOM"})
status=0

# run NAME TARGET RANKS ARGUMENTS...
run() {
  local name=$1 target=$2 ranks=$3
  shift 3
  echo "=== [${SECONDS} s] Target: $target"
  "${launch[@]}" "$ranks" "$bin/dtfft_benchmark" "$@" --seconds "${SECONDS_EACH:-0.3}" --output "$out/$name.json" ||
    status=1
}

cpu() {
  run cpu_2 "a speed-up of 1.5" 2 "${fftw[@]}" --dims 192x192x192 --dims 256x256x256
  run cpu_8 "a speed-up of 1" 8 "${fftw[@]}" --dims 32x32x32 --dims 64x64x64
  run cpu_16 "a mean speed-up of 3.2, and of 1.2 with p2p; a workspace of 2 fields, and of 1 for c2c with direct" 16 \
    "${fftw[@]}" --dims 256x256x256 --dims 384x384x384 --dims 512x512x512 --variant default --variant backend=p2p
  run cpu_patient "a speed-up of at most 1.10 from patient" 16 \
    variants --device cpu --dims 256x256x256 --variant effort=patient
}

engines() {
  local native=(variants --device cpu --set engine=fftw --variant engine=native)
  local both=("${native[@]}" --kind c2c --kind r2c) precisions=(--precision double --precision single)
  local large=(--dims 256x256x256 --dims 384x384x384 --dims 512x512x512)
  run engines_double "a mean speed-up of 1.4" 16 "${both[@]}" "${large[@]}"
  run engines_single "a mean speed-up of 1.6" 16 "${both[@]}" "${large[@]}" --precision single
  run engines_cosine "a speed-up of 2" 16 "${native[@]}" --dims 256x256x256 --kind r2r
  run engines_small "a speed-up of 1" 8 "${both[@]}" "${precisions[@]}" --dims 32x32x32 --dims 64x64x64
  run engines_5_7 "a speed-up of 1" 16 "${both[@]}" --dims 250x250x250 --dims 280x280x280
  DTFFT_INSTRUCTIONS=avx2 run engines_avx2 "a speed-up of 1" 16 "${both[@]}" "${precisions[@]}" --dims 256x256x256
  run engines_primes "a time ratio of at most 1.5" 1 "${both[@]}" --dims 127x127x127 --dims 509x509x8 --dims 16087x8
  run engines_planning "planning under 20 ms" 16 planning --device cpu --dims 512x512x512 --set workspace=caller
}

layouts() {
  local all=(layouts --device cpu --kind c2c --kind r2c --no-fftw) ranks
  local transposed=(layouts --device cpu --layout fftw_transposed)
  local sizes=(--dims 128x128x128 --dims 256x256x256 --dims 384x384x384)
  for ranks in 16 2; do
    run "layouts_$ranks" "a time ratio of 1.10 in the geometric mean, and 1.25 at worst" "$ranks" \
      "${all[@]}" "${sizes[@]}" --dims 512x512x512 --dims 250x270x198
  done
  run layouts_fftw "a speed-up over the rival of 1.5, 2 and 3" 16 \
    "${transposed[@]}" "${sizes[@]}" ${FFTW_WISDOM:+--fftw-wisdom "$FFTW_WISDOM"}
  run layouts_memory "a time ratio of at most 1.25" 16 "${transposed[@]}" "${sizes[@]}" --no-fftw --fields 0.3
}

# against_cufft NAME TARGET RANKS DIMS...: complex in double precision, and real in both.
against_cufft() {
  local name=$1 target=$2 ranks=$3 size dims=()
  shift 3
  for size; do dims+=(--dims "$size"); done
  run "${name}_complex" "$target" "$ranks" cufft "${dims[@]}"
  run "${name}_real" "$target" "$ranks" cufft "${dims[@]}" --kind r2c --precision double --precision single
}

layer() {
  local ranks
  for ranks in 2 16; do
    echo "=== [${SECONDS} s] Target: no speed-up below 1 on $ranks ranks, and on 16 a mean of 1.8 from 256x256x256 up"
    "${launch[@]}" "$ranks" "$bin/fftw_mpi_layer_benchmark" --sizes 64x64x64,128x128x128,256x256x256 \
      --seconds "${SECONDS_EACH:-0.3}" | tee "$out/layer_$ranks.txt" || status=1
  done
}

gpu() {
  against_cufft gpu_usual "3.5 passes in the geometric mean, and 4.1 at worst" 1 \
    256x256x256 384x384x384 500x500x500 512x512x512 640x640x640 768x768x768 360x400x448 1024x384x288
  against_cufft gpu_uneven "3.9 passes in the geometric mean" 1 1080x720x180 1040x520x260 660x440x330 336x672x560
  against_cufft gpu_small "a time ratio of at most 1.03" 1 96x96x96
  run gpu_2 "a time ratio of at most 0.62 for real 768³" 2 cufft --dims 512x512x512 --dims 768x768x768 --kind r2c
  local one=(planning --device cuda --dims 512x512x512)
  run gpu_cosines "4.2 passes" 1 "${one[@]}" --kind r2r
  run gpu_cosine_z "3.8 passes" 1 "${one[@]}" --kind r2c --set transforms=dft,dft,dct2
  run gpu_ghost "a time ratio of at most 1.05" 1 variants --device cuda --dims 512x512x512 --kind r2c --variant ghost=1,1,1
  run gpu_modes "2.6 passes" 1 modes --device cuda --dims 768x768x768
  run gpu_convolve_double "6.5 passes" 1 convolve --device cuda --dims 512x512x512
  run gpu_convolve_single "7.0 passes" 1 convolve --device cuda --dims 384x384x384 --precision single
  run gpu_support "a speed-up of 2, in half the memory" 1 support --device cuda --dims 1024x1024x1024
  run gpu_arrays "a time ratio of at most 1.05" 1 arrays --device cuda --dims 256x256x256 --dims 512x512x512 --batch 3
  local many=(layouts --device cuda --layout fftw_many --kind c2c --kind r2c --dims 256x256x256 --dims 384x384x384)
  run gpu_interleaved_3 "a time ratio of at most 1.15" 1 "${many[@]}" --batch 3
  run gpu_interleaved_9 "a time ratio of at most 1.15" 1 "${many[@]}" --batch 9
}

lengths() {
  local ratio="a time ratio of at most 1" real=(cufft --kind r2c) walls=(planning --device cuda --kind r2r)
  run lengths_primes "4.3 passes, and $ratio" 1 "${real[@]}" --dims 544x544x544 --dims 456x456x456 --dims 510x510x510
  run lengths_509 "8 passes for c2c and 10 for r2c, and $ratio" 1 "${real[@]}" --kind c2c --dims 509x509x509
  run lengths_dct1 "4.2 passes at 513x513x513, and 14 at 512x512x512" 1 \
    "${walls[@]}" --set transforms=dct1,dct1,dct1 --dims 513x513x513 --dims 512x512x512
  run lengths_dst1 "7 passes" 1 "${walls[@]}" --set transforms=dst1,dst1,dst1 --dims 512x512x512
  run lengths_long "4.0 passes, and $ratio" 1 \
    "${real[@]}" --precision single --dims 4096x4096x32 --dims 8192x8192x4 --dims 512x64x6144 --dims 2048x2048x128
  run lengths_16384 "$ratio" 1 cufft --precision single --dims 16384x16384
  against_cufft lengths_others "$ratio" 1 4096x4096 8192x8192 3000x5000x6 430x477x413 401x347x599
}

features() {
  run modes_cpu "a speed-up of 1.4" 16 modes --device cpu --dims 384x384x384
  run batch "a speed-up of 1.3" 8 batch --device cpu --dims 32x32x32
  run convolve "a speed-up of 1.15" 8 convolve --device cpu --dims 256x256x256
  run support "a speed-up of 1.8, in half the memory" 16 support --device cpu --dims 512x512x512
  run memory "a speed-up of 1, and growth by 0.3 fields" 4 memory --device cpu --dims 256x256x256
  run arrays "a time ratio of at most 1.05" 16 arrays --device cpu --dims 64x64x64 --dims 256x256x256 --batch 3
}

formulas() {
  run formula_16 "a speed-up of 1.5, and a memory ratio of at most 0.6" 16 formula --device cpu --dims 384x384x384
  DTFFT_INSTRUCTIONS=avx2 run formula_2 "a speed-up of 1" 2 formula --device cpu --dims 384x384x384
  run formula_others "none" 16 formula --device cpu --dims 320x320x320 --term mhd --term split_step
}

gpu_formulas() {
  local scratch both=(formula --device cuda --precision double --precision single)
  scratch=$(mktemp -d) || exit
  CUDA_CACHE_PATH=$scratch/driver run formula_384 "a speed-up of 1.6, 3.5 over the rival, and 6 s to make the formula" 1 \
    "${both[@]}" --dims 384x384x384 --set "kernel_cache=$scratch/kernels"
  run formula_768 "a speed-up of 1.45, 3.5 over the rival, and a memory ratio of at most 0.6" 1 \
    "${both[@]}" --dims 768x768x768 --set workspace=shared
  run formula_gpu_others "none" 1 "${both[@]}" --dims 320x320x320 --dims 512x512x512 --term mhd --term split_step
  rm -r "$scratch"
}

checks() {
  run checks "a time ratio of at most 1.10 at 32x32x32, and of 1.02 at 128x128x128" 8 \
    variants --device cpu --dims 32x32x32 --dims 128x128x128 --kind c2c --kind r2c --set check=false --variant check=true
}

# Each plan has a fresh process, and the driver's own cache of compiled code starts empty.
planning() {
  local scratch plan=(planning --dims 512x512x512)
  scratch=$(mktemp -d) || exit
  local stored=(--set "tuning_file=$scratch/tuned.json" --set "kernel_cache=$scratch/kernels")
  CUDA_CACHE_PATH=$scratch/estimate run planning_estimate "planning under 3 s" 2 \
    "${plan[@]}" --set "kernel_cache=$scratch/estimated"
  CUDA_CACHE_PATH=$scratch/estimate run planning_cached "planning under 0.2 s" 2 \
    "${plan[@]}" --set "kernel_cache=$scratch/estimated"
  CUDA_CACHE_PATH=$scratch/measure run planning_measure "planning under 10 s" 2 \
    "${plan[@]}" "${stored[@]}" --variant effort=measure
  CUDA_CACHE_PATH=$scratch/measure run planning_stored "planning in a quarter of the first time" 2 \
    "${plan[@]}" "${stored[@]}" --variant effort=measure
  rm -r "$scratch"
}

for group in "${@:-none}"; do
  if [[ ! $group =~ ^(cpu|engines|layouts|layer|gpu|lengths|features|formulas|gpu_formulas|checks|planning)$ ]]; then
    sed -n '2,/^set/s/^# //p' "$0" >&2
    exit 2
  fi
done
mkdir -p "$out" || exit
for group in "$@"; do
  case $group in
    cpu) cpu ;;
    engines) engines ;;
    layouts) layouts ;;
    layer) layer ;;
    gpu) gpu ;;
    lengths) lengths ;;
    features) features ;;
    formulas) formulas ;;
    gpu_formulas) gpu_formulas ;;
    checks) checks ;;
    planning) planning ;;
  esac
done
echo "=== [${SECONDS} s] The results are in $out."
exit $status
