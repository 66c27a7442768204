dtfft_test(geometry SOURCES geometry_test.cpp overlap_search_test.cpp)
