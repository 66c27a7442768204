target_sources(dtfft_objects PRIVATE stage_binding.cpp stage_runner.cpp)

add_subdirectory(device)
add_subdirectory(exchange)
add_subdirectory(fft)
