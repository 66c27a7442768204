add_subdirectory(problem)
add_subdirectory(schedule)
add_subdirectory(choose)
add_subdirectory(run)
