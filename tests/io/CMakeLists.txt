if(NOT DTFFT_HAS_HDF5)
  dtfft_test(io SOURCES absent_test.cpp)
  return()
endif()

add_library(dtfft_plain_hdf5 OBJECT plain_hdf5.cpp)
target_link_libraries(dtfft_plain_hdf5 PUBLIC dtfft_test_support)

dtfft_test(io SOURCES fields_test.cpp RANKS 1 2 3 4 7 12)
dtfft_test(io_files SOURCES attributes_test.cpp calls_test.cpp cost_test.cpp existing_test.cpp files_test.cpp
                            netcdf_test.cpp selection_runs_test.cpp sources_test.cpp versions_test.cpp RANKS 1 4)
dtfft_test_on_hosts(io "*")
dtfft_test_on_hosts(io_files "Files.*:Versions.*:CallsOnFiles.*")
foreach(program io_test io_files_test)
  target_link_libraries(${program} PRIVATE dtfft_harness dtfft_plain_hdf5)
endforeach()

add_executable(finalize_test finalize_test.cpp)
target_link_libraries(finalize_test PRIVATE dtfft::dtfft)
add_test(NAME io_finalize COMMAND ${DTFFT_MPIRUN} 3 $<TARGET_FILE:finalize_test>)
dtfft_test_settings(io_finalize 120)

if(TARGET dtfft_command)
  dtfft_test(fft_command SOURCES fft_command_test.cpp)
  target_link_libraries(fft_command_test PRIVATE dtfft_plain_hdf5)
  target_compile_definitions(fft_command_test PRIVATE DTFFT_MPIRUN="${DTFFT_MPIRUN}")
  add_dependencies(fft_command_test dtfft_command)
endif()
