target_sources(dtfft_objects PRIVATE axis_fft.cpp copy.cpp decomposition.cpp layouts.cpp next_pencils.cpp overlap.cpp
                                     rank_map.cpp stage.cpp stage_steps.cpp view.cpp)
