# Flags, output, and how a program runs on several ranks. None of it takes time to run, but optimising it does.
add_library(dtfft_cli_text OBJECT command_line.cpp formula_file.cpp output.cpp parameter_text.cpp ranks.cpp
                                  report_text.cpp spec.cpp system_text.cpp)
target_compile_options(dtfft_cli_text PRIVATE -O0)
target_include_directories(dtfft_cli_text PUBLIC ${PROJECT_SOURCE_DIR}/tools ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dtfft_cli_text PUBLIC dtfft::dtfft fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json)
