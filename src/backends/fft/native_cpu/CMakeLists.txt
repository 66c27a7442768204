target_sources(
  dtfft_objects
  PRIVATE bundles.cpp cache_blocks.cpp cost.cpp engine.cpp field_fold.cpp in_place.cpp joined_pieces.cpp line_mover.cpp
          program_sides.cpp program_stage.cpp program_sweep.cpp shared_transform.cpp sweep.cpp sweep_layout.cpp
          swept_stage.cpp tiled_plane.cpp)
