target_sources(dtfft_objects PRIVATE bluestein_fft.cpp core_fft.cpp factoring.cpp instruction_set.cpp matrix_fft.cpp
                                     radix_fft.cpp tile_transform.cpp)

# The kernels are optimised in every build: without that, their templates take longer to compile and minutes to run.
# They fuse a multiplication with an addition only where the source says so.
function(dtfft_cpu_kernels file)
  target_sources(dtfft_objects PRIVATE ${file})
  set_source_files_properties(${file} TARGET_DIRECTORY dtfft_objects
                              PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=off;${ARGN}")
endfunction()

# With a sanitizer's full checks, each file takes minutes to compile. They are one source, so the portable file alone is
# checked, and only for its addresses.
dtfft_cpu_kernels(portable.cpp -fno-sanitize=undefined)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  dtfft_cpu_kernels(avx2.cpp -mavx2 -mfma -mprfchw -fno-sanitize=all)
  dtfft_cpu_kernels(avx512.cpp -mavx512f -mprfchw -fno-sanitize=all)
endif()
