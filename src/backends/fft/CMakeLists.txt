target_sources(dtfft_objects PRIVATE engine.cpp host_rules.cpp)

add_subdirectory(cufft)
add_subdirectory(fftw)
add_subdirectory(native_cpu)
add_subdirectory(native_gpu)
