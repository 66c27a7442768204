# Checks and times plans on fields with known answers. Programs link this, and get cli/ with it.
add_library(dtfft_cli STATIC field_copy.cpp implementation.cpp pattern.cpp profile.cpp rig.cpp sample_arguments.cpp
                             waves.cpp)
target_link_libraries(dtfft_cli PUBLIC dtfft_cli_text)
if(DTFFT_HAS_CUDA)
  target_sources(dtfft_cli PRIVATE gpu_copy.cpp)
  target_link_libraries(dtfft_cli PRIVATE CUDA::cudart_static)
else()
  target_sources(dtfft_cli PRIVATE gpu_copy_absent.cpp)
endif()
