target_sources(dtfft_objects PRIVATE gpu.cpp gpu_lowering.cpp host.cpp host_copies.cpp)

if(DTFFT_HAS_CUDA)
  target_sources(dtfft_objects PRIVATE gpu_binding.cpp)
else()
  target_sources(dtfft_objects PRIVATE gpu_binding_absent.cpp)
endif()
