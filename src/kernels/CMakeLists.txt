target_sources(
  dtfft_objects
  PRIVATE copy/copy_launch.cpp copy/kernel_choice.cpp
          fft/common/twiddles.cpp
          fft/gpu/block_table.cpp fft/gpu/core_steps.cpp
          fft/gpu/line_choice.cpp fft/gpu/line_launch.cpp fft/gpu/line_list.cpp fft/gpu/line_program.cpp
          fft/gpu/line_source.cpp fft/gpu/plane_source.cpp fft/gpu/side_source.cpp
          fft/gpu/split_lines.cpp fft/gpu/tile_layout.cpp fft/gpu/twiddle_table.cpp
          pointwise/placed_program.cpp pointwise/point_list.cpp pointwise/program_size.cpp
          pointwise/program_source.cpp pointwise/real_to_real.cpp)
add_subdirectory(optimizer)

if(DTFFT_HAS_CUDA)
  file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.cuh)
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_sources.cpp)
  add_custom_command(
    OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} "-DFILES=${kernel_sources}"
            -P ${CMAKE_CURRENT_SOURCE_DIR}/compile/embed.cmake
    DEPENDS compile/embed.cmake ${kernel_sources}
    VERBATIM)
  # A rule serves only the targets of its own folder.
  add_custom_target(dtfft_embedded_sources DEPENDS ${embedded})
  add_dependencies(dtfft_objects dtfft_embedded_sources)

  target_sources(
    dtfft_objects
    PRIVATE ${embedded} compile/compiler.cpp compile/kernel_cache.cpp compile/nvrtc_calls.cpp
            compile/shared_compiling.cpp
            copy/area_table.cpp copy/copy_kernel.cpp copy/copy_scratch.cpp copy/device_copier.cpp
            fft/gpu/gpu_launch_tables.cpp fft/gpu/line_kernel.cpp fft/gpu/line_scratch.cpp fft/gpu/plane_kernel.cpp
            pointwise/pointwise_kernel.cpp pointwise/pointwise_source.cpp)
endif()

target_sources(dtfft_objects PRIVATE copy/host_convert.cpp copy/host_copy.cpp)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(dtfft_objects PRIVATE copy/host_x86.cpp copy/host_avx2.cpp copy/host_avx512.cpp)
  set_source_files_properties(copy/host_avx2.cpp TARGET_DIRECTORY dtfft_objects
                              PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mprfchw")
  set_source_files_properties(copy/host_avx512.cpp TARGET_DIRECTORY dtfft_objects
                              PROPERTIES COMPILE_OPTIONS "-mavx512f;-mprfchw")
else()
  target_sources(dtfft_objects PRIVATE copy/host_x86_absent.cpp)
endif()

add_subdirectory(fft/cpu)
add_subdirectory(interpreter)
