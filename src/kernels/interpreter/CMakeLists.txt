target_sources(dtfft_objects PRIVATE strip_program.cpp tile_program.cpp)
target_include_directories(dtfft_objects SYSTEM PRIVATE ${XSIMD_INCLUDE_DIR})

dtfft_cpu_kernels(portable.cpp -fno-sanitize=undefined)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  dtfft_cpu_kernels(avx2.cpp -mavx2 -mfma -mprfchw -fno-sanitize=all)
  dtfft_cpu_kernels(avx512.cpp -mavx512f -mprfchw -fno-sanitize=all)
endif()
