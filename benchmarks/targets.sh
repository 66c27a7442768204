#!/usr/bin/env bash
# Usage: targets.sh GROUP...
# Runs the library's speed targets, each beside its baseline. They give the figures of docs/performance.md.
# These groups need a GPU:
#   gpu           against cuFFT and in passes, with 1 and 2 ranks on one GPU; its features, and interleaved fields
#   lengths       large primes, cosine and sine transforms of type 1, and long lines
#   gpu_formulas  a solver's step as a formula
#   gpu_memory    in place, with a field that fills about 70% of the GPU
#   planning      with estimate, with measure, and from a stored table and kernel cache
# These need 16 cores. In the first four, FFTW-MPI's planning takes minutes:
#   cpu           against FFTW-MPI, and estimate against patient
#   scaling       from 1 to 16 ranks, beside FFTW-MPI. plot_scaling.py draws the result
#   layouts       the layouts of other libraries, against the default ones and FFTW-MPI
#   layer         libdtfft_fftw3_mpi against the real FFTW-MPI
#   mkl           against MKL
#   engines       the native CPU engine against engine=fftw
#   choices       pencils, the other back ends and threads, against the defaults; the time to plan
#   features      dealiasing, batches, convolution, zero padding and little memory
#   formulas      a solver's step as a formula
#   checks        what the agreement on each call costs
# These need both:
#   hosts         between test hosts, which need Open MPI 4 and the right to make namespaces
#   python        a call's overhead, plan.fuse and mpi4py-fft. It needs pydtfft, CuPy, PyTorch and mpi4py-fft
# Settings, from the environment:
#   BIN           the folder of the programs [build/bin]
#   OUT           the folder for each run's text and JSON [results]
#   LAUNCH        starts a program on as many ranks as its first argument says [mpiexec -n]. To limit each run, put
#                 `timeout 120` before it: a run keeps the cases that it has finished
#   ONLY, SKIP    regular expressions for the names of the runs to take, and of those to leave out [all, none]
#   SECONDS_EACH  about how long each contender is timed [0.3]
#   FFTW_WISDOM   where FFTW-MPI keeps its measurements, which spares a later run on this machine its planning [nowhere]
#   FFTW_SECONDS  a limit for each of FFTW's plans in the group layer. Reaching it can hang FFTW's planner [none]
#   MKL           a library that exports MKL's DFTI functions, such as PyTorch's libtorch_cpu.so [libmkl_rt.so]
#   PYTHON        [python3]
set -uo pipefail

here=$(dirname "$0")
bin=${BIN:-build/bin}
out=${OUT:-results}
python=${PYTHON:-python3}
seconds=${SECONDS_EACH:-0.3}
read -ra launch <<<"${LAUNCH:-mpiexec -n}"
wisdom=(${FFTW_WISDOM:+--fftw-wisdom "$FFTW_WISDOM"})
failed=()
TIMEFORMAT="It took %1R s."

# record NAME TARGET COMMAND...
record() {
  local name=$1 target=$2
  shift 2
  if [[ ! $name =~ ${ONLY:-.} || $name =~ ${SKIP:-^$} ]]; then
    return
  fi
  echo "=== [${SECONDS} s] $name. Target: $target"
  { time "$@"; } 2>&1 | tee "$out/$name.txt" || failed+=("$name")
}

# record_benchmark NAME TARGET COMMAND...: the command ends in dtfft_benchmark and its arguments.
record_benchmark() {
  record "$@" --seconds "$seconds" --output "$out/$1.json"
}

# run NAME TARGET RANKS ARGUMENTS...
run() {
  record_benchmark "$1" "$2" "${launch[@]}" "$3" "$bin/dtfft_benchmark" "${@:4}"
}

group_cpu() {
  local fftw=(fftw "${wisdom[@]}") backends=(--variant default --variant backend=p2p)
  local both=("${fftw[@]}" --kind c2c --kind r2c)
  local target="a mean speed-up of 3.2, and of 1.2 with p2p; a workspace of 2 fields, and of 1 for c2c with direct"
  run cpu_16 "$target" 16 "${both[@]}" "${backends[@]}" --dims 256x256x256 --dims 384x384x384
  run cpu_512_real "$target" 16 "${fftw[@]}" "${backends[@]}" --dims 512x512x512 --kind r2c
  run cpu_512_complex "$target" 16 "${fftw[@]}" "${backends[@]}" --dims 512x512x512
  run cpu_2 "a speed-up of 1.5" 2 "${both[@]}" --dims 192x192x192 --dims 256x256x256
  run cpu_8 "a speed-up of 1" 8 "${both[@]}" --dims 32x32x32 --dims 64x64x64
  run cpu_patient "a speed-up of at most 1.10 from patient" 16 \
    variants --device cpu --dims 256x256x256 --variant effort=patient
}

group_scaling() {
  run scaling "none" 16 scaling --device cpu --dims 128x128x128 "${wisdom[@]}"
}

group_mkl() {
  record mkl "none" "$python" "$here/mkl.py" "${MKL:-libmkl_rt.so}" \
    --dtfft "$bin/dtfft" --launch "${launch[*]}" --seconds "$seconds"
}

group_engines() {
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
}

group_choices() {
  local variants=(variants --device cpu --dims 256x256x256)
  run choices_exchange "none" 16 "${variants[@]}" --variant grid=4x4 --variant backend=p2p --variant backend=alltoall
  # Open MPI would bind a lone rank, with all its threads, to one core. The variables are those of its versions 4 and 5.
  OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none \
    run choices_threads "none" 1 "${variants[@]}" --variant threads=16
  run choices_planning "planning under 20 ms" 16 planning --device cpu --dims 512x512x512 --set workspace=caller
  record choices_tight_workspace "none" "$bin/dtfft" plan --dims 2048x2048x2048 --kind r2c --ranks 512 \
    --ranks-per-node 64 --set in_place=true --set max_workspace=40000000
}

group_layouts() {
  local all=(layouts --device cpu --kind c2c --kind r2c --no-fftw) ranks
  local transposed=(layouts --device cpu --layout fftw_transposed)
  local sizes=(--dims 128x128x128 --dims 256x256x256 --dims 384x384x384)
  for ranks in 16 2; do
    run "layouts_$ranks" "a time ratio of 1.10 in the geometric mean, and 1.25 at worst" "$ranks" \
      "${all[@]}" "${sizes[@]}" --dims 512x512x512 --dims 250x250x250 --dims 250x270x198
  done
  run layouts_memory "a time ratio of at most 1.25" 16 "${transposed[@]}" "${sizes[@]}" --no-fftw --fields 0.3
  run layouts_fftw "a speed-up over the rival of 1.5, 2 and 3" 16 "${transposed[@]}" "${sizes[@]}" "${wisdom[@]}"
}

# against_cufft NAME TARGET RANKS DIMS...: complex in double precision, and real in both.
against_cufft() {
  local name=$1 target=$2 ranks=$3 size dims=()
  shift 3
  for size; do dims+=(--dims "$size"); done
  run "${name}_complex" "$target" "$ranks" cufft "${dims[@]}"
  run "${name}_real" "$target" "$ranks" cufft "${dims[@]}" --kind r2c --precision double --precision single
}

group_layer() {
  local target="no speed-up below 1, and a mean of 1.8 from 256x256x256 up"
  local benchmark=("$bin/fftw_mpi_layer_benchmark" --seconds "$seconds" "--time-limit=${FFTW_SECONDS:--1}")
  local program=("${launch[@]}" 16 "${benchmark[@]}")
  record layer_256 "$target" "${program[@]}" --sizes 256x256x256 --howmany 1
  record layer_many "$target" "${program[@]}" --sizes 256x256x256 --howmany 3 --kinds real
  record layer_384 "$target" "${program[@]}" --sizes 384x384x384 --howmany 1 --kinds real --orders transposed
  DTFFT_MAX_WORKSPACE=unlimited record layer_unlimited "none" "${program[@]}" --sizes 256x256x256 --howmany 1
  record layer_small "$target" "${program[@]}" --sizes 64x64x64,128x128x128
  record layer_2 "no speed-up below 1" "${launch[@]}" 2 "${benchmark[@]}" --sizes 64x64x64,128x128x128,256x256x256
}

group_gpu() {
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
  run gpu_arrays "a time ratio of at most 1.05" 1 \
    arrays --device cuda --kind c2c --kind r2c --dims 64x64x64 --dims 256x256x256 --dims 512x512x512 --batch 3
  run gpu_host_share "none" 2 exchange --device cuda --dims 512x512x512 --kind r2c
  local many=(layouts --device cuda --layout fftw_many --kind c2c --kind r2c --dims 256x256x256 --dims 384x384x384)
  run gpu_interleaved_3 "a time ratio of at most 1.15" 1 "${many[@]}" --batch 3
  run gpu_interleaved_9 "a time ratio of at most 1.15" 1 "${many[@]}" --batch 9
}

# A real plane of 2560x2560 doubles has 50 MiB. An H200 gets 2,000 of them.
group_gpu_memory() {
  local mebibytes planes
  if ! mebibytes=$(nvidia-smi --id=0 --query-gpu=memory.total --format=csv,noheader,nounits); then
    failed+=(gpu_memory)
    return
  fi
  planes=$((mebibytes * 70 / 100 / 50))
  run gpu_memory "it runs" 2 memory --device cuda --dims "2560x2560x$((planes - planes % 100))"
}

group_lengths() {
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

group_features() {
  run modes_cpu "a speed-up of 1.4" 16 modes --device cpu --dims 384x384x384
  run batch "a speed-up of 1.3" 8 batch --device cpu --dims 32x32x32
  run convolve "a speed-up of 1.15" 8 convolve --device cpu --dims 256x256x256
  run support "a speed-up of 1.8, in half the memory" 16 support --device cpu --dims 512x512x512
  run memory "a speed-up of 1, and growth by 0.3 fields" 4 memory --device cpu --dims 256x256x256
  run arrays "a time ratio of at most 1.05" 16 arrays --device cpu --dims 64x64x64 --dims 256x256x256 --batch 3
}

group_formulas() {
  run formula_16 "a speed-up of 1.5, and a memory ratio of at most 0.6" 16 formula --device cpu --dims 384x384x384
  DTFFT_INSTRUCTIONS=avx2 run formula_2 "a speed-up of 1" 2 formula --device cpu --dims 384x384x384
  run formula_240 "none" 16 formula --device cpu --dims 240x240x240 --precision double --precision single
  run formula_others "none" 16 formula --device cpu --dims 320x320x320 --term mhd --term split_step
}

group_gpu_formulas() {
  local scratch both=(formula --device cuda --precision double --precision single)
  scratch=$(mktemp -d) || exit
  CUDA_CACHE_PATH=$scratch/driver run formula_384 "a speed-up of 1.6, 3.5 over the rival, and 6 s to make the formula" 1 \
    "${both[@]}" --dims 384x384x384 --set "kernel_cache=$scratch/kernels"
  run formula_768 "a speed-up of 1.45, 3.5 over the rival, and a memory ratio of at most 0.6" 1 \
    "${both[@]}" --dims 768x768x768 --set workspace=shared
  run formula_gpu_others "none" 1 "${both[@]}" --dims 384x384x384 --dims 500x500x500 --term mhd --term split_step
  rm -r "$scratch"
}

group_checks() {
  run checks "a time ratio of at most 1.10 at 32x32x32, and of 1.02 at 128x128x128" 8 \
    variants --device cpu --dims 32x32x32 --dims 128x128x128 --kind c2c --kind r2c --set check=false --variant check=true
}

# on_hosts NAME HOSTS RANKS_PER_HOST GIGABITS ARGUMENTS...
on_hosts() {
  record_benchmark "$1" "none" "$here/../tests/support/hosts.sh" "$2" "$3" "${4}gbit" "$bin/dtfft_benchmark" "${@:5}"
}

group_hosts() {
  local exchange=(exchange --dims 256x256x256)
  on_hosts hosts_2x2 2 2 4 "${exchange[@]}" --device cpu --link 4 --variant default --variant wire=single
  on_hosts hosts_4x3 4 3 8 "${exchange[@]}" --device cpu --link 8
  on_hosts hosts_gpu 2 1 4 "${exchange[@]}" --device cuda --link 4
  on_hosts hosts_checks 2 1 4 variants --dims 256x256x256 --device cpu --set check=false --variant check=true
}

# in_python NAME RANKS SCRIPT ARGUMENTS...
in_python() {
  record "$1" "none" "${launch[@]}" "$2" "$python" "$here/$3" "${@:4}"
}

group_python() {
  in_python python_numpy 1 python.py overhead
  in_python python_cupy 1 python.py overhead --library cupy --device cuda
  in_python python_torch_cpu 1 python.py overhead --library torch
  in_python python_torch_gpu 1 python.py overhead --library torch --device cuda
  in_python python_fuse_gpu 1 fuse.py --device cuda
  in_python python_fuse_cpu 16 fuse.py
  in_python python_mpi4py_fft 16 python.py mpi4py-fft
}

# Each plan has a fresh process, and the driver's own cache of compiled code starts empty.
group_planning() {
  local scratch plan=(planning --device cuda --dims 512x512x512)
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
  if ! declare -F "group_$group" >/dev/null; then
    sed -n '2,/^set/s/^# //p' "$0" >&2
    exit 2
  fi
done
mkdir -p "$out" || exit
for group in "$@"; do
  "group_$group"
done
echo "=== [${SECONDS} s] The results are in $out.${failed[*]:+ These runs failed: ${failed[*]}.}"
((${#failed[@]} == 0))
