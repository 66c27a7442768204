target_sources(
  dtfft_objects
  PRIVATE block_optimizer.cpp block_terms.cpp line_candidates.cpp radix_candidates.cpp line_optimizer.cpp line_traffic.cpp
          plane_optimizer.cpp turn_terms.cpp)
if(DTFFT_HAS_CUDA)
  target_sources(dtfft_objects PRIVATE kernel_timer.cpp)
endif()
