dtfft_test(advisor SOURCES advice_test.cpp cost_model_test.cpp)
target_compile_definitions(advisor_test PRIVATE RELEASE2_CHOICES="${CMAKE_CURRENT_SOURCE_DIR}/release2_choices.txt")
dtfft_test(advisor_measure SOURCES measure_test.cpp RANKS 1 3)
