# installed.sh and small.sh configure projects of their own, so CI runs them and CTest does not.
if(BUILD_SHARED_LIBS)
  add_test(NAME exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh $<TARGET_FILE:dtfft>)
endif()
add_test(NAME cuda_warning COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cuda_warning.sh ${CMAKE_COMMAND})

list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
add_test(NAME one_error_without_cxx20
         COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include ${mpi_includes}
                 -include dtfft/dtfft.hpp -xc++ /dev/null)
set_tests_properties(one_error_without_cxx20 PROPERTIES PASS_REGULAR_EXPRESSION "error: .?dtfft needs C..20"
                                                        FAIL_REGULAR_EXPRESSION "error:.*error:")
