# Precompiled headers and unity builds. Most of the time that a file takes to compile goes to the standard headers.

set(DTFFT_COMMON_HEADERS
    <algorithm> <array> <chrono> <cmath> <complex> <functional> <map> <memory> <mutex> <numeric> <optional> <set> <span>
    <string> <string_view> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)

# Without these, ccache keeps nothing that is compiled with a precompiled header.
if(CMAKE_CXX_COMPILER_LAUNCHER)
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros)
endif()
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# Compiles the targets in and below this folder from unity sources. Two warnings would then be about other files'
# private names.
macro(dtfft_unity_build)
  set(CMAKE_UNITY_BUILD ON)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-shadow>"
                      "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wshadow=local;-Wno-subobject-linkage>")
endmacro()
if(CMAKE_UNITY_BUILD)
  dtfft_unity_build()
endif()

# dtfft_precompile(TARGET headers...) or dtfft_precompile(TARGET REUSE_FROM other)
# Call it in the target's own folder. It also covers sources that the target gets later.
function(dtfft_precompile target)
  if(NOT ARGV1 STREQUAL REUSE_FROM)
    list(PREPEND ARGN PRIVATE)
  endif()
  target_precompile_headers(${target} ${ARGN})
  cmake_language(EVAL CODE "cmake_language(DEFER CALL dtfft_sort_sources ${target})")
endfunction()

# A unity source holds the files in and below a folder such as src/plans, so their private names must differ.
function(dtfft_unity_group source result)
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
  cmake_path(GET source PARENT_PATH folder)
  string(REGEX MATCH "^[^/]*(/[^/]*)?" folder ${folder})
  string(MAKE_C_IDENTIFIER ${folder} group)
  set(${result} ${group} PARENT_SCOPE)
endfunction()

# A file with flags of its own is compiled on its own.
function(dtfft_sort_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    get_property(options SOURCE ${source} PROPERTY COMPILE_OPTIONS)
    if(options OR NOT source MATCHES "\\.cpp$")
      set_property(SOURCE ${source} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    else()
      dtfft_unity_group(${source} group)
      set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()
