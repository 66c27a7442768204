add_executable(advisor_regret regret.cpp)
target_link_libraries(advisor_regret PRIVATE dtfft::dtfft fmt::fmt)

add_executable(advisor_fit fit.cpp)
target_link_libraries(advisor_fit PRIVATE dtfft_internal)
