if(NOT TARGET dtfft_cli)
  message(FATAL_ERROR "The benchmarks share code with the dtfft command. Set DTFFT_BUILD_TOOLS=ON.")
endif()

# FFTW-MPI is linked statically where it can be, so that the program also runs where only FFTW itself is installed.
find_library(FFTW_MPI_LIBRARY NAMES libfftw3_mpi.a fftw3_mpi HINTS ${FFTW_LIBRARY_DIRS})
find_library(FFTWF_MPI_LIBRARY NAMES libfftw3f_mpi.a fftw3f_mpi HINTS ${FFTW_LIBRARY_DIRS})
if(NOT DTFFT_HAS_FFTW OR NOT FFTW_MPI_LIBRARY OR NOT FFTWF_MPI_LIBRARY)
  message(FATAL_ERROR "The benchmarks need FFTW-MPI. Install libfftw3-mpi-dev and leave DTFFT_FFTW on, "
                      "or set DTFFT_BUILD_BENCHMARKS=OFF.")
endif()

# The library does not export its atomic file.
add_executable(dtfft_benchmark comparison.cpp exchange.cpp features.cpp fftw_mpi.cpp formulas.cpp layouts.cpp main.cpp
                               memory.cpp solver_terms.cpp ${PROJECT_SOURCE_DIR}/src/support/atomic_file.cpp)
set_source_files_properties(comparison.cpp main.cpp PROPERTIES COMPILE_OPTIONS -O0) # They parse flags and write JSON.
set_source_files_properties(solver_terms.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fopenmp-simd") # A baseline's loops.
target_link_libraries(dtfft_benchmark PRIVATE dtfft_cli ${FFTW_MPI_LIBRARY} ${FFTWF_MPI_LIBRARY} PkgConfig::FFTW
                                              MPI::MPI_C)

if(DTFFT_HAS_CUDA AND NOT DEFINED CMAKE_CUDA_COMPILER)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(DTFFT_HAS_CUDA AND CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20) # CMake knows this from 3.25.2 on.
  target_sources(dtfft_benchmark PRIVATE cufft.cpp gpu_patterns.cu hand_kernels.cu)
  target_link_libraries(dtfft_benchmark PRIVATE CUDA::cufft CUDA::cudart_static)
  set_target_properties(dtfft_benchmark PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Shared
                                                   CUDA_ARCHITECTURES "75-virtual;90-real")
else()
  target_sources(dtfft_benchmark PRIVATE cuda_absent.cpp)
endif()

add_compile_options(-O1) # The programs below spend their time in the library.
file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
