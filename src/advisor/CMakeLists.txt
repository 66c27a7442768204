target_sources(dtfft_objects PRIVATE advice.cpp lengths.cpp limits.cpp measure.cpp quick_model.cpp search.cpp
                                     size_estimator.cpp size_hint.cpp)
