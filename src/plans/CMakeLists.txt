target_sources(
  dtfft_objects
  PRIVATE problem/agreement.cpp problem/option_text.cpp problem/problem.cpp problem/task.cpp
          schedule/caller_arrays.cpp schedule/chunking.cpp schedule/economy.cpp schedule/global_stages.cpp
          schedule/halo.cpp schedule/local_stage.cpp schedule/placement.cpp schedule/redistribution.cpp
          schedule/rounds.cpp schedule/schedule_builder.cpp schedule/scheduler.cpp schedule/spaces.cpp
          schedule/stage_chain.cpp schedule/tile_store.cpp
          choose/candidates.cpp choose/cost.cpp choose/paper_plan.cpp choose/planner.cpp choose/report_text.cpp
          run/arguments.cpp run/bound_plan.cpp run/bound_schedule.cpp run/graph_cache.cpp run/link_probe.cpp
          run/live_ranks.cpp run/plan_state.cpp run/scratch_field.cpp run/system_info.cpp run/trial.cpp)
