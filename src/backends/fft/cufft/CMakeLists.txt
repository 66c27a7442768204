target_sources(dtfft_objects PRIVATE call.cpp cost.cpp engine.cpp layout.cpp lowering.cpp)

if(DTFFT_HAS_CUDA)
  target_sources(dtfft_objects PRIVATE bound_call.cpp library.cpp)
  target_link_libraries(dtfft_objects PUBLIC CUDA::cufft)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.6.77) # The nvcc of 12.6 Update 2.
    target_sources(dtfft_objects PRIVATE callback.cpp)
  else()
    target_sources(dtfft_objects PRIVATE callback_absent.cpp)
  endif()
else()
  target_sources(dtfft_objects PRIVATE library_absent.cpp)
endif()
