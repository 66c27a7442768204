dtfft_require(CLI11 "libcli11-dev (or set DTFFT_BUILD_TOOLS=OFF)")
dtfft_unity_build()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# These two are what the command and the benchmarks share. Of src/ they include only the few self-contained headers that
# scripts/check_includes.py lists. Parsing flags and writing JSON take no time, but optimising them does.
add_library(dtfft_cli_text OBJECT cli/command_line.cpp cli/output.cpp cli/spec.cpp cli/system_text.cpp)
target_compile_options(dtfft_cli_text PRIVATE -O0)
target_include_directories(dtfft_cli_text PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dtfft_cli_text PUBLIC dtfft::dtfft fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json)

add_library(dtfft_cli STATIC cli/ranks.cpp measure/field_copy.cpp measure/implementation.cpp measure/pattern.cpp
                             measure/rig.cpp measure/waves.cpp)
target_link_libraries(dtfft_cli PUBLIC dtfft_cli_text)
if(DTFFT_HAS_CUDA)
  target_sources(dtfft_cli PRIVATE measure/gpu_copy.cpp)
  target_link_libraries(dtfft_cli PRIVATE CUDA::cudart)
else()
  target_sources(dtfft_cli PRIVATE measure/gpu_copy_absent.cpp)
endif()

add_subdirectory(check)

add_executable(dtfft_command main.cpp commands/advise.cpp commands/bench.cpp commands/info.cpp commands/plan.cpp
                             commands/tune.cpp fft/fft.cpp fft/findings.cpp fft/job.cpp fft/origin.cpp)
set_target_properties(dtfft_command PROPERTIES OUTPUT_NAME dtfft)
target_compile_options(dtfft_command PRIVATE -O0)
target_link_libraries(dtfft_command PRIVATE dtfft_check dtfft_cli)
