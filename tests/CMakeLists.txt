find_package(GTest REQUIRED)
dtfft_unity_build()

set(DTFFT_DATA_DIR ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH "Sample files; tests that read them skip without")
set(DTFFT_MPIRUN ${CMAKE_CURRENT_SOURCE_DIR}/support/mpirun.sh)

add_library(dtfft_test_support INTERFACE)
target_include_directories(dtfft_test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(dtfft_test_support INTERFACE DTFFT_SANITIZED=$<BOOL:${DTFFT_SANITIZED}>)
target_link_libraries(dtfft_test_support INTERFACE dtfft_internal GTest::gtest GTest::gmock)

add_library(dtfft_mpi_main STATIC support/mpi_main.cpp)
target_link_libraries(dtfft_mpi_main PUBLIC dtfft_test_support)
target_compile_options(dtfft_mpi_main PRIVATE -O0)
# Every test program uses this precompiled header.
dtfft_precompile(dtfft_mpi_main ${DTFFT_COMMON_HEADERS} <filesystem> <fstream> <random> <thread> <gmock/gmock.h>)

# dtfft_test(NAME SOURCES files... [RANKS counts...] [TIMEOUT seconds])
# Builds NAME_test. With RANKS it runs under MPI once per count, and without them as a plain program.
function(dtfft_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TIMEOUT" "SOURCES;RANKS")
  add_executable(${name}_test ${arg_SOURCES})
  target_compile_options(${name}_test PRIVATE -O0) # Halves the build; the work is done in the library and the harness.
  dtfft_precompile(${name}_test REUSE_FROM dtfft_mpi_main)
  if(arg_RANKS)
    target_link_libraries(${name}_test PRIVATE dtfft_mpi_main)
    foreach(ranks ${arg_RANKS})
      add_test(NAME ${name}.${ranks} COMMAND ${DTFFT_MPIRUN} ${ranks} $<TARGET_FILE:${name}_test>)
      dtfft_test_settings(${name}.${ranks} ${arg_TIMEOUT})
    endforeach()
  else()
    target_link_libraries(${name}_test PRIVATE dtfft_test_support GTest::gtest_main)
    add_test(NAME ${name} COMMAND ${name}_test)
    dtfft_test_settings(${name} ${arg_TIMEOUT})
  endif()
endfunction()

# Gives a test its time limit, 300 seconds unless one follows the name, and its environment. Sanitizers double it.
function(dtfft_test_settings name)
  list(APPEND ARGN 300)
  list(GET ARGN 0 seconds)
  if(DTFFT_SANITIZED)
    math(EXPR seconds "2 * ${seconds}")
  endif()
  set_tests_properties(${name} PROPERTIES TIMEOUT ${seconds} ENVIRONMENT
                                          "MPIEXEC=${MPIEXEC_EXECUTABLE};DTFFT_DATA_DIR=${DTFFT_DATA_DIR}")
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT DTFFT_SANITIZED=${DTFFT_SANITIZED})
endfunction()

# dtfft_test_on_hosts(NAME FILTER)
# Runs the tests of NAME_test that a GoogleTest filter names on test hosts, which MPI takes for nodes of a cluster.
function(dtfft_test_on_hosts name filter)
  set(even 2 2 none)
  set(uneven 2 2,1 none)
  set(round_robin 2 2 none --map-by node)
  foreach(placement even uneven round_robin)
    set(test ${name}.hosts.${placement})
    add_test(NAME ${test} COMMAND ${PROJECT_SOURCE_DIR}/tests/support/hosts.sh ${${placement}}
                                  $<TARGET_FILE:${name}_test> --gtest_filter=${filter})
    dtfft_test_settings(${test})
    set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT LIMIT=290 DTFFT_TEST_HOSTS=1)
    set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
