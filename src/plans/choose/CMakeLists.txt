target_sources(dtfft_objects PRIVATE candidates.cpp cost.cpp paper_plan.cpp planner.cpp report_text.cpp shared_choices.cpp)
