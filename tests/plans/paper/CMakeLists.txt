add_library(dtfft_simulation STATIC paper_plan.cpp simulated_check.cpp simulated_formula.cpp
                                    simulated_program.cpp simulation.cpp)
target_link_libraries(dtfft_simulation PUBLIC dtfft_harness)
target_compile_options(dtfft_simulation PRIVATE -O0)
dtfft_precompile(dtfft_simulation REUSE_FROM dtfft_mpi_main)

dtfft_test(schedule SOURCES callers_orders_test.cpp gpu_layouts_test.cpp large_slabs_test.cpp other_machines_test.cpp
                            overlap_test.cpp paper_rounds_test.cpp schedule_test.cpp scratch_field_test.cpp
                            traffic_test.cpp)
target_compile_definitions(schedule_test PRIVATE RELEASES_DIR="${PROJECT_SOURCE_DIR}/tests/releases")
target_link_libraries(schedule_test PRIVATE dtfft_simulation)
