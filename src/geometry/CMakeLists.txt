target_sources(dtfft_objects PRIVATE axis_fft.cpp copy.cpp decomposition.cpp interleaved_stage.cpp layouts.cpp
                                     next_pencils.cpp overlap.cpp rank_map.cpp stage.cpp stage_steps.cpp view.cpp)
target_sources(
  dtfft_objects
  PRIVATE formula/call_numbers.cpp formula/complex_arithmetic.cpp formula/expressions.cpp formula/instruction.cpp
          formula/parser.cpp formula/phases.cpp formula/program_writer.cpp formula/timetable.cpp formula/tokens.cpp
          formula/value_graph.cpp)
