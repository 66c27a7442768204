dtfft_test(c_api SOURCES c_api_test.cpp RANKS 1 3)
target_compile_definitions(c_api_test PRIVATE HAS_HDF5=$<BOOL:${DTFFT_HAS_HDF5}>)
dtfft_test(c_formula SOURCES c_formula_test.cpp ../runtime/allocation_watch.cpp RANKS 1 3)

# mpi_test(NAME RANKS TARGET [ARGUMENTS...]) runs a program that was linked as a user would link it.
function(mpi_test name ranks target)
  add_test(NAME ${name} COMMAND ${DTFFT_MPIRUN} ${ranks} $<TARGET_FILE:${target}> ${ARGN})
  dtfft_test_settings(${name} 120)
endfunction()

add_executable(c_lifetime_test c_lifetime_test.c)
set_target_properties(c_lifetime_test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(c_lifetime_test PRIVATE -pedantic-errors)
target_link_libraries(c_lifetime_test PRIVATE dtfft::dtfft)
mpi_test(c_lifetime 2 c_lifetime_test)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME fortran_matches_c COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/fortran_matches_c_test.py)

set(languages cpp c)
if(DTFFT_HAS_FORTRAN)
  list(APPEND languages fortran)
  add_library(fortran_expectations STATIC expectations.f90)
  target_link_libraries(fortran_expectations PUBLIC dtfft::fortran)

  add_executable(fortran_test fortran_test.f90)
  target_compile_options(fortran_test PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-O0 -fcheck=bounds>)
  target_link_libraries(fortran_test PRIVATE fortran_expectations)
  mpi_test(fortran.1 1 fortran_test $<$<BOOL:${DTFFT_HAS_HDF5}>:hdf5>)
  mpi_test(fortran.4 4 fortran_test $<$<BOOL:${DTFFT_HAS_HDF5}>:hdf5>)

  add_executable(fortran_formula_test fortran_formula_test.f90)
  target_compile_options(fortran_formula_test PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-O0 -fcheck=bounds>)
  target_link_libraries(fortran_formula_test PRIVATE fortran_expectations)
  mpi_test(fortran.formula.cpu 3 fortran_formula_test)
  mpi_test(fortran.formula.cuda 2 fortran_formula_test cuda)
  set_tests_properties(fortran.formula.cuda PROPERTIES SKIP_REGULAR_EXPRESSION "needs a GPU")

  add_test(NAME fortran.stops COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fortran_stops.sh ${DTFFT_MPIRUN}
                                      $<TARGET_FILE:fortran_test>)
  dtfft_test_settings(fortran.stops 120)
  if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
    add_executable(default_integer_8 default_integer_8.f90)
    target_compile_options(default_integer_8 PRIVATE -fdefault-integer-8)
    target_link_libraries(default_integer_8 PRIVATE dtfft::fortran)
    mpi_test(fortran.default_integer_8 1 default_integer_8)

    add_test(NAME fortran.wrong_type COMMAND ${CMAKE_Fortran_COMPILER} -fsyntax-only -I${DTFFT_MODULE_DIR}
                                             ${CMAKE_CURRENT_SOURCE_DIR}/wrong_type.f90)
    set_tests_properties(fortran.wrong_type PROPERTIES PASS_REGULAR_EXPRESSION
                                                       "GENERIC .+forward.*GENERIC .+backward.*GENERIC .+halo")
  endif()
endif()

if(DTFFT_BUILD_EXAMPLES)
  foreach(language ${languages})
    add_test(NAME first_program.${language} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/first_program.sh 3
                                                    $<TARGET_FILE:first_program_${language}>)
    dtfft_test_settings(first_program.${language} 120)
  endforeach()
  if(DTFFT_HAS_FORTRAN)
    mpi_test(poisson_fortran 3 poisson_fortran)
  endif()
endif()

if(DTFFT_PYTHON)
  add_subdirectory(python)
endif()
