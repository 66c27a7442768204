target_sources(dtfft_objects PRIVATE communicator.cpp communicators.cpp cuda_aware_mpi.cpp descriptor_passing.cpp gpu.cpp
                                     gpu_profile.cpp gpu_memory.cpp hooks.cpp memory.cpp rank_info.cpp thread_pool.cpp)
target_link_libraries(dtfft_objects PUBLIC ${CMAKE_DL_LIBS})
if(DTFFT_HAS_CUDA)
  target_sources(dtfft_objects PRIVATE cuda.cpp cuda_driver.cpp)
  target_link_libraries(dtfft_objects PUBLIC CUDA::cudart)
else()
  target_sources(dtfft_objects PRIVATE cuda_absent.cpp)
endif()
