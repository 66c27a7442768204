# It is shared in every build, since it stands before FFTW in the order in which symbols are looked up.
add_library(dtfft_fftw3_mpi SHARED array_plan.cpp messages.cpp plan.cpp planner.cpp real_fftw.cpp recent_plans.cpp
                                   recipe.cpp request.cpp slabs.cpp symbols.cpp wisdom.cpp workspace_limit.cpp)
add_library(dtfft::fftw3_mpi ALIAS dtfft_fftw3_mpi)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(
  dtfft_fftw3_mpi PROPERTIES EXPORT_NAME fftw3_mpi VERSION ${PROJECT_VERSION} SOVERSION ${DTFFT_SOVERSION}
                             UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 LINK_DEPENDS ${exports})
target_include_directories(dtfft_fftw3_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(
  dtfft_fftw3_mpi
  PRIVATE dtfft::dtfft fmt::fmt ${CMAKE_DL_LIBS}
  PUBLIC $<BUILD_INTERFACE:PkgConfig::FFTW> $<BUILD_INTERFACE:MPI::MPI_CXX>)
# A program that names FFTW-MPI after this library takes no symbol from it, so many linkers would drop it.
target_link_options(dtfft_fftw3_mpi PRIVATE LINKER:--version-script=${exports} INTERFACE LINKER:--no-as-needed)
