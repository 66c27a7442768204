dtfft_require(CLI11 "libcli11-dev (or set DTFFT_BUILD_TOOLS=OFF)")
dtfft_unity_build()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# The command and the benchmarks share these two rooms. Of src/ they include only the few self-contained headers that
# scripts/check_includes.py lists.
add_subdirectory(cli)
add_subdirectory(measure)

add_subdirectory(check)

add_executable(dtfft_command main.cpp commands/advise.cpp commands/bench.cpp commands/bench_formula.cpp
                             commands/info.cpp commands/plan.cpp commands/tune.cpp fft/fft.cpp fft/findings.cpp
                             fft/job.cpp fft/origin.cpp)
set_target_properties(dtfft_command PROPERTIES OUTPUT_NAME dtfft)
target_compile_options(dtfft_command PRIVATE -O0)
target_link_libraries(dtfft_command PRIVATE dtfft_check dtfft_cli)

# The Python package runs the command from its own folder.
if(SKBUILD)
  set_target_properties(dtfft_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS dtfft_command RUNTIME DESTINATION pydtfft)
elseif(DTFFT_PYTHON)
  file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/dtfft ${PROJECT_BINARY_DIR}/python/pydtfft/dtfft SYMBOLIC)
endif()
