target_sources(dtfft_objects PRIVATE advise.cpp any_plan.cpp formula.cpp options.cpp report.cpp system.cpp)
