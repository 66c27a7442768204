cmake_minimum_required(VERSION 3.22)

# A project that adds this one as a subdirectory may not use all of its languages.
set(DTFFT_USER_HAS_CXX ${CMAKE_CXX_COMPILER_LOADED})

project(
  dtfft
  VERSION 1.2.0
  DESCRIPTION "Distributed FFTs and transposes on GPUs and CPUs"
  LANGUAGES C CXX)

# Structures may change with each minor release, so each has its own soname.
set(DTFFT_SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_SHARED_LIBS "Build a shared library" ON)
endif()
option(DTFFT_INSTALL "Install and package dtfft" ${PROJECT_IS_TOP_LEVEL})
option(DTFFT_BUILD_TOOLS "Build the dtfft command" ${PROJECT_IS_TOP_LEVEL})
option(DTFFT_BUILD_TESTS "Build the tests" OFF)
option(DTFFT_BUILD_EXAMPLES "Build the examples" ${DTFFT_BUILD_TESTS})
option(DTFFT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(DTFFT_PYTHON "Build the Python package. It needs nanobind" OFF)
option(DTFFT_WERROR "Treat warnings as errors" OFF)
option(DTFFT_LINT "List unity sources for clang-tidy in compile_commands.json" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(DTFFT_MODULE_DIR ${PROJECT_BINARY_DIR}/modules)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>"
                    "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall>")
if(DTFFT_WERROR)
  add_compile_options("$<$<OR:$<COMPILE_LANGUAGE:C,CXX>,$<COMPILE_LANG_AND_ID:Fortran,GNU>>:-Werror>")
endif()

include(cmake/Dependencies.cmake)
include(cmake/BuildTime.cmake)

add_subdirectory(src)
if(DTFFT_BUILD_TOOLS)
  add_subdirectory(tools)
endif()
if(DTFFT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(DTFFT_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(DTFFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(DTFFT_LINT)
  include(cmake/Lint.cmake)
endif()
if(DTFFT_INSTALL)
  include(cmake/Install.cmake)
endif()
