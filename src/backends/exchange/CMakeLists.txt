target_sources(dtfft_objects PRIVATE alltoall.cpp direct/direct.cpp direct/host_signals.cpp direct/host_window.cpp
                                     mpi_exchange.cpp nccl/nccl.cpp p2p.cpp transport.cpp workspace_memory.cpp)

if(DTFFT_HAS_CUDA)
  target_sources(dtfft_objects PRIVATE direct/gpu_driver.cpp direct/gpu_signals.cpp direct/gpu_window.cpp
                                       direct/peer_check.cpp)
else()
  target_sources(dtfft_objects PRIVATE direct/gpu_window_absent.cpp)
endif()

if(DTFFT_HAS_NCCL)
  target_sources(dtfft_objects PRIVATE nccl/communicator.cpp nccl/shutdown.cpp nccl/library.cpp
                                       nccl/library_calls.cpp nccl/blocking_call.cpp)
  target_include_directories(dtfft_objects SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
else()
  target_sources(dtfft_objects PRIVATE nccl/library_absent.cpp)
endif()
