target_sources(
  dtfft_objects
  PRIVATE hooks.cpp memory.cpp
          gpu/gpu.cpp gpu/gpu_memory.cpp gpu/gpu_profile.cpp gpu/peer_links.cpp
          host/descriptor_passing.cpp host/fork_watch.cpp host/node_memory.cpp host/shared_library.cpp
          host/thread_pool.cpp
          agreement/agreement.cpp agreement/ballots.cpp agreement/message_ballots.cpp agreement/shared_ballots.cpp
          mpi/all_totals.cpp mpi/communicator.cpp mpi/communicators.cpp mpi/cuda_aware_mpi.cpp mpi/rank_info.cpp
          mpi/retired_communicators.cpp mpi/underlay.cpp mpi/unsettled.cpp mpi/watch.cpp)
target_link_libraries(dtfft_objects PUBLIC ${CMAKE_DL_LIBS})
if(DTFFT_HAS_CUDA)
  target_sources(dtfft_objects PRIVATE gpu/cuda.cpp gpu/cuda_driver.cpp)
  # The runtime is small. Built in, it lets the library start without CUDA, and beside any other runtime.
  target_link_libraries(dtfft_objects PUBLIC CUDA::cudart_static)
else()
  target_sources(dtfft_objects PRIVATE gpu/cuda_absent.cpp)
endif()
