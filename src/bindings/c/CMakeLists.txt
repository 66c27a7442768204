target_sources(dtfft_objects PRIVATE advisor.cpp boundary.cpp formula.cpp hdf5.cpp plan.cpp system.cpp)
