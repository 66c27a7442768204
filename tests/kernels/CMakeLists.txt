dtfft_test(gpu_kernels SOURCES block_optimizer_test.cpp copy_emulated_test.cpp line_optimizer_test.cpp)
if(DTFFT_HAS_CUDA)
  target_sources(gpu_kernels_test PRIVATE compiler_test.cpp device_copier_test.cpp)
endif()
target_include_directories(gpu_kernels_test PRIVATE ${PROJECT_SOURCE_DIR}/benchmarks)
target_compile_definitions(gpu_kernels_test
                           PRIVATE DTFFT_KERNEL_SWEEP="${PROJECT_SOURCE_DIR}/benchmarks/kernels/sweep.txt"
                                   DTFFT_LINE_SWEEP="${PROJECT_SOURCE_DIR}/benchmarks/kernels/line_sweep.txt"
                                   DTFFT_LENGTH_SWEEP="${PROJECT_SOURCE_DIR}/benchmarks/kernels/length_sweep.txt"
                                   DTFFT_TURN_SWEEP="${PROJECT_SOURCE_DIR}/benchmarks/kernels/turn_sweep.txt")
# It runs millions of threads one after another, so it is optimised in every build.
set_source_files_properties(copy_emulated_test.cpp
                            PROPERTIES COMPILE_OPTIONS "-O1;-fno-sanitize=undefined;-Wno-unknown-pragmas;-Wno-pass-failed")
dtfft_test(host_copy SOURCES host_copy_test.cpp)

dtfft_test(line_emulated SOURCES line_emulated_test.cpp line_emulator.cpp many_peers_test.cpp)
if(DTFFT_HAS_CUDA)
  target_sources(line_emulated_test PRIVATE line_compiled_test.cpp many_peers_gpu_test.cpp)
endif()
target_include_directories(line_emulated_test PRIVATE ${PROJECT_SOURCE_DIR}/benchmarks)
target_link_libraries(line_emulated_test PRIVATE dtfft_simulation ${CMAKE_DL_LIBS})
target_compile_definitions(line_emulated_test PRIVATE HOST_COMPILER="${CMAKE_CXX_COMPILER}"
                                                      PROJECT_FOLDER="${PROJECT_SOURCE_DIR}")
