dtfft_require(Python3 python3 COMPONENTS Interpreter)

function(docs_test language)
  add_test(NAME docs.${language} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/compile_docs.py
                                         ${PROJECT_SOURCE_DIR} ${language} ${ARGN})
  set_tests_properties(docs.${language} PROPERTIES TIMEOUT 300 SKIP_REGULAR_EXPRESSION "^0 ${language} blocks")
endfunction()

set(includes ${PROJECT_SOURCE_DIR}/include ${MPI_C_INCLUDE_DIRS} ${CUDAToolkit_INCLUDE_DIRS})
list(TRANSFORM includes PREPEND -I)
list(TRANSFORM MPI_CXX_COMPILE_DEFINITIONS PREPEND -D OUTPUT_VARIABLE definitions)

docs_test(c ${CMAKE_C_COMPILER} -std=c99 -pedantic-errors -Werror -fsyntax-only ${includes})
docs_test(cpp ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only ${includes} ${definitions})
if(DTFFT_HAS_CUDA AND CUDAToolkit_NVCC_EXECUTABLE)
  docs_test(cuda ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 --extended-lambda -ptx ${includes} ${definitions})
endif()
if(DTFFT_HAS_FORTRAN AND CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  list(TRANSFORM MPI_Fortran_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_modules)
  docs_test(fortran ${CMAKE_Fortran_COMPILER} -std=f2018 -fopenacc -fsyntax-only -I${DTFFT_MODULE_DIR} ${mpi_modules})
endif()

# docs_code(PAGE LANGUAGE FILE [PROGRAM]) takes a page's blocks as they stand, so that what readers see is what is run.
# That happens now and not in the build, since clang-tidy reads them too.
function(docs_code page language file)
  execute_process(COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/extract_blocks.py
                          ${PROJECT_SOURCE_DIR}/docs/${page} ${language} ${CMAKE_CURRENT_BINARY_DIR}/${file}.new ${ARGN}
                  COMMAND_ERROR_IS_FATAL ANY)
  configure_file(${CMAKE_CURRENT_BINARY_DIR}/${file}.new ${file} COPYONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/${page})
endfunction()

foreach(program 1 2 3)
  docs_code(tutorial.md cpp tutorial_${program}.cpp ${program})
  add_executable(tutorial_${program} ${CMAKE_CURRENT_BINARY_DIR}/tutorial_${program}.cpp)
  target_link_libraries(tutorial_${program} PRIVATE dtfft::dtfft)
  foreach(ranks 1 4 5 8)
    add_test(NAME tutorial_${program}.${ranks}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prints_what_the_page_shows.sh ${PROJECT_SOURCE_DIR}/docs/tutorial.md
                     ${DTFFT_MPIRUN} ${ranks} $<TARGET_FILE:tutorial_${program}>)
    dtfft_test_settings(tutorial_${program}.${ranks} 120)
  endforeach()
endforeach()

docs_code(formulas.md text solver.formula)
docs_code(formulas.md cpp solver.inc)
dtfft_test(recipes RANKS 1 3 4 SOURCES recipes_test.cpp formula_solver_test.cpp)
target_include_directories(recipes_test PRIVATE ${PROJECT_SOURCE_DIR}/examples ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(recipes_test PRIVATE SOLVER_FORMULA="${CMAKE_CURRENT_BINARY_DIR}/solver.formula")
target_link_libraries(recipes_test PRIVATE dtfft_harness)

find_library(FFTW_MPI_LIBRARY NAMES libfftw3_mpi.a fftw3_mpi HINTS ${FFTW_LIBRARY_DIRS})
if(DTFFT_HAS_FFTW AND FFTW_MPI_LIBRARY)
  target_sources(recipes_test PRIVATE fftw_recipe_test.cpp)
  target_link_libraries(recipes_test PRIVATE ${FFTW_MPI_LIBRARY} PkgConfig::FFTW)
endif()

if(DTFFT_HAS_FORTRAN)
  add_executable(fortran_recipes_test fortran_recipes_test.f90 ${PROJECT_SOURCE_DIR}/examples/recipes/from_2decomp.f90)
  target_link_libraries(fortran_recipes_test PRIVATE dtfft::fortran)
  foreach(ranks 1 4 6)
    add_test(NAME fortran_recipes.${ranks} COMMAND ${DTFFT_MPIRUN} ${ranks} $<TARGET_FILE:fortran_recipes_test>)
    dtfft_test_settings(fortran_recipes.${ranks} 60)
  endforeach()
endif()
