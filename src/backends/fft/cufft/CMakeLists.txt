target_sources(dtfft_objects PRIVATE call.cpp cost.cpp engine.cpp layout.cpp lowering.cpp)

if(DTFFT_HAS_CUDA)
  target_sources(dtfft_objects PRIVATE bound_call.cpp library.cpp library_calls.cpp)
else()
  target_sources(dtfft_objects PRIVATE library_absent.cpp)
endif()
