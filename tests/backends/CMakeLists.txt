if(DTFFT_HAS_CUDA)
  dtfft_test(pointwise_source SOURCES pointwise_source_test.cpp)
  target_link_libraries(pointwise_source_test PRIVATE dtfft_simulation)
endif()

dtfft_test(cpu_lines SOURCES cpu_lines_test.cpp)
target_link_libraries(cpu_lines_test PRIVATE dtfft_harness)
set_source_files_properties(cpu_lines_test.cpp PROPERTIES COMPILE_OPTIONS -O1) # It compares millions of numbers.

dtfft_test(cpu_programs SOURCES cpu_programs_test.cpp)
target_link_libraries(cpu_programs_test PRIVATE dtfft_harness)
