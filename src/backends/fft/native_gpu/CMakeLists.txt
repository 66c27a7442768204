target_sources(dtfft_objects PRIVATE cost.cpp engine.cpp lowering.cpp)

if(DTFFT_HAS_CUDA)
  target_sources(dtfft_objects PRIVATE binding.cpp)
else()
  target_sources(dtfft_objects PRIVATE binding_absent.cpp)
endif()
