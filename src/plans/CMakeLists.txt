target_sources(
  dtfft_objects
  PRIVATE agreement.cpp any_plan.cpp arguments.cpp candidates.cpp cost.cpp executor.cpp explain.cpp halo.cpp hop.cpp
          leg_stage.cpp legs.cpp lowering.cpp option_text.cpp placement.cpp plan_state.cpp planner.cpp problem.cpp
          program.cpp scheduler.cpp scratch_field.cpp spaces.cpp system.cpp trial.cpp)
set_source_files_properties(system.cpp TARGET_DIRECTORY dtfft_objects
                            PROPERTIES COMPILE_DEFINITIONS DTFFT_VERSION="${PROJECT_VERSION}")
