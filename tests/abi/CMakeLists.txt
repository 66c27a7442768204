# Programs that were compiled with older headers run on today's library. headers/ holds the first headers of
# libdtfft.so.2, and is never edited.
if(NOT (BUILD_SHARED_LIBS AND DTFFT_HAS_HDF5))
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# older_program(NAME HEADERS sources...)
function(older_program name headers)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} BEFORE PRIVATE ${headers})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE dtfft::dtfft m)
endfunction()

# These two notice a call that is gone, and a field that has moved or changed its type.
older_program(abi2_cpp ${CMAKE_CURRENT_SOURCE_DIR}/headers ../releases/1/programs/program.cpp)
older_program(abi2_c ${CMAKE_CURRENT_SOURCE_DIR}/headers ../releases/1/programs/program.c)
add_test(NAME abi COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/abi_test.py)
dtfft_test_settings(abi)
set_property(TEST abi APPEND PROPERTY ENVIRONMENT BIN=$<TARGET_FILE_DIR:abi2_c>
                                      PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools:${PROJECT_SOURCE_DIR}/tests/releases)

# For this one, the library's structures have gained fields.
set(shortened ${CMAKE_CURRENT_BINARY_DIR}/shortened)
execute_process(COMMAND ${Python3_EXECUTABLE} shorten_headers.py headers/dtfft ${shortened}/dtfft
                WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS shorten_headers.py)
add_library(abi_library_sizes OBJECT library_sizes.cpp)
target_link_libraries(abi_library_sizes PRIVATE dtfft::dtfft)
older_program(growth_test ${shortened} growth_test.cpp)
target_link_libraries(growth_test PRIVATE abi_library_sizes GTest::gtest)
add_test(NAME abi.growth COMMAND ${DTFFT_MPIRUN} 2 $<TARGET_FILE:growth_test>)
dtfft_test_settings(abi.growth)
