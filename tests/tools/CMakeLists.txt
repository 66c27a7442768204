if(NOT TARGET dtfft_command)
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# A command that fails on chosen ranks, on the real frame.
add_executable(failing_command failing_command.cpp)
target_compile_options(failing_command PRIVATE -O0)
target_link_libraries(failing_command PRIVATE dtfft_cli)

# `dtfft check` with planted faults. The shared library hides its hooks, so this has the library's objects itself.
add_executable(faulty_check faulty_check.cpp)
target_compile_options(faulty_check PRIVATE -O0)
target_link_libraries(faulty_check PRIVATE dtfft_check dtfft_objects)

dtfft_test(check_advice SOURCES check_advice_test.cpp)
target_link_libraries(check_advice_test PRIVATE dtfft_check)

set(suites advise check command formula)
if(TARGET dtfft_benchmark)
  list(APPEND suites benchmark)
endif()
foreach(suite ${suites})
  add_test(NAME ${suite} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.py)
  dtfft_test_settings(${suite})
  set_property(TEST ${suite} APPEND PROPERTY ENVIRONMENT BIN=$<TARGET_FILE_DIR:dtfft_command>)
endforeach()
set_property(TEST check APPEND PROPERTY ENVIRONMENT HAS_HDF5=$<BOOL:${DTFFT_HAS_HDF5}>)
