target_sources(dtfft_objects PRIVATE agreement.cpp option_text.cpp problem.cpp task.cpp)
