# What scripts/lint.sh gives to run-clang-tidy: unity sources that hold every C++ file, also those that this build
# leaves out. On a single file, most of clang-tidy's time would go to parsing the standard headers.

file(GLOB_RECURSE files RELATIVE ${PROJECT_SOURCE_DIR} src/*.cpp tools/*.cpp tests/*.cpp examples/*.cpp benchmarks/*.cpp)
list(FILTER files EXCLUDE REGEX "^tests/releases/[0-9]+/programs/") # They are never edited.

add_library(dtfft_lint OBJECT EXCLUDE_FROM_ALL ${files}) # Never built.
set_target_properties(
  dtfft_lint
  PROPERTIES UNITY_BUILD ON
             UNITY_BUILD_MODE GROUP
             UNITY_BUILD_UNIQUE_ID main # So that several programs fit in one source.
             UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
set_property(TARGET dtfft_lint PROPERTY COMPILE_OPTIONS -UNDEBUG)
foreach(file ${files})
  dtfft_unity_group(${PROJECT_SOURCE_DIR}/${file} group)
  if(file MATCHES "_absent\\.cpp$")
    set(group absent) # Apart from the files whose functions they stand in for.
  elseif(file MATCHES "faulty_mpi")
    set(group faulty_mpi) # Another test beside it also replaces MPI's functions.
  elseif(file MATCHES "^examples/")
    string(MAKE_C_IDENTIFIER ${file} group) # Each is to be read alone, so they may share names.
  endif()
  set_property(SOURCE ${file} PROPERTY UNITY_GROUP ${group})
endforeach()

# Gives dtfft_lint the include folders and macros of all C++ targets in and below `folder`.
function(dtfft_borrow_flags folder)
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM targets dtfft_lint nanobind-static)
  foreach(target ${targets})
    target_include_directories(dtfft_lint PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
    target_compile_definitions(dtfft_lint PRIVATE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
  endforeach()
  get_property(subfolders DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  foreach(subfolder ${subfolders})
    dtfft_borrow_flags(${subfolder})
  endforeach()
endfunction()
dtfft_borrow_flags(${PROJECT_SOURCE_DIR})
target_link_libraries(dtfft_lint PRIVATE dtfft_objects) # Marks the dependencies' headers as system headers.
