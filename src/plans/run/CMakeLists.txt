target_sources(
  dtfft_objects
  PRIVATE bound_numbers.cpp bound_plan.cpp bound_schedule.cpp formulas.cpp graph_cache.cpp
          live_ranks.cpp plan_state.cpp plan_workspace.cpp scratch_field.cpp system_info.cpp trial.cpp workspace_turns.cpp
          calls/arguments.cpp calls/calls.cpp calls/formula_arguments.cpp calls/started_calls.cpp
          calls/started_operations.cpp)
