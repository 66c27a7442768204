# The oracle, and the harness that compares plans with it.
add_library(dtfft_harness OBJECT EXCLUDE_FROM_ALL bricks.cpp calling.cpp case.cpp formula_job.cpp job.cpp random_formula.cpp on_device.cpp oracle.cpp
                                                  plane_wave.cpp)
target_link_libraries(dtfft_harness PUBLIC dtfft_test_support)
# Sums in long double take most of the tests' time, so these are optimised in every build.
set_source_files_properties(oracle.cpp plane_wave.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
