include(generics.cmake)

add_library(dtfft_fortran advisor.f90 array_checks.f90 c_api.f90 constants.f90 dtfft.f90 fields.f90 files.f90
                          formulas.f90 layouts.f90 options.f90 plans.f90 support.f90 system.f90)
add_library(dtfft::fortran ALIAS dtfft_fortran)
set_target_properties(
  dtfft_fortran PROPERTIES EXPORT_NAME fortran VERSION ${PROJECT_VERSION} SOVERSION ${DTFFT_SOVERSION}
                           POSITION_INDEPENDENT_CODE ON Fortran_MODULE_DIRECTORY ${DTFFT_MODULE_DIR})
# The module takes integers of both kinds, so it is the same whatever the program's default is.
target_compile_options(dtfft_fortran PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-fno-default-integer-8>)
target_include_directories(dtfft_fortran PRIVATE ${CMAKE_CURRENT_BINARY_DIR}
                           PUBLIC $<BUILD_INTERFACE:${DTFFT_MODULE_DIR}>)
target_link_libraries(dtfft_fortran PUBLIC dtfft::dtfft $<BUILD_INTERFACE:MPI::MPI_Fortran>)
