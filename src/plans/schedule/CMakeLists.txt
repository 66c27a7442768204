target_sources(
  dtfft_objects
  PRIVATE chain_scheduler.cpp formula_scheduler.cpp schedule_builder.cpp scheduler.cpp
          exchange/chunking.cpp exchange/halo.cpp exchange/inboxes.cpp exchange/messages.cpp
          exchange/placed_blocks.cpp exchange/redistribution.cpp
          memory/affordable_schedule.cpp memory/caller_arrays.cpp memory/placement.cpp memory/returning_rounds.cpp
          memory/round_slices.cpp memory/rounds.cpp memory/savings.cpp memory/tile_store.cpp
          route/formula_stages.cpp route/global_stages.cpp route/local_stage.cpp
          route/slicing.cpp route/spaces.cpp route/split_nyquist.cpp route/stage_chain.cpp)
