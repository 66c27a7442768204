# A user's project with one language, which builds the first program of that language.
# It finds an installed dtfft, or else fetches the one at DTFFT_URL.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES ${LANGUAGE})

if(DTFFT_URL)
  include(FetchContent)
  FetchContent_Declare(dtfft GIT_REPOSITORY ${DTFFT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(dtfft)
else()
  find_package(dtfft 1.0 REQUIRED)
endif()

add_executable(first_program ${SOURCE})
if(FOR_FFTW_MPI)
  target_link_libraries(first_program PRIVATE dtfft::fftw3_mpi fftw3_mpi fftw3f_mpi m)
elseif(LANGUAGE STREQUAL Fortran)
  target_link_libraries(first_program PRIVATE dtfft::fortran)
else()
  target_link_libraries(first_program PRIVATE dtfft::dtfft m)
endif()
