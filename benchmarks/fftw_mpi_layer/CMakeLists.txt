find_library(FFTW_MPI_SHARED libfftw3_mpi.so HINTS ${FFTW_LIBRARY_DIRS})
if(DTFFT_HAS_FFTW3_MPI AND FFTW_MPI_SHARED)
  dtfft_require(CLI11 libcli11-dev)
  add_executable(fftw_mpi_layer_benchmark layer_benchmark.cpp)
  target_compile_options(fftw_mpi_layer_benchmark PRIVATE -O0) # It parses flags, and the libraries do the work.
  target_link_libraries(fftw_mpi_layer_benchmark PRIVATE dtfft::fftw3_mpi ${FFTW_MPI_SHARED} dtfft::dtfft CLI11::CLI11
                                                         fmt::fmt ${CMAKE_DL_LIBS})
endif()
