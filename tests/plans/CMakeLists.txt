dtfft_test(
  plans RANKS 1 2 3 4 7 12 TIMEOUT 450
  SOURCES agreement_test.cpp cpu_engines_test.cpp exchanges_test.cpp fork_test.cpp formulas_test.cpp layouts_test.cpp
          memory_orders_test.cpp paper_test.cpp porting_test.cpp property_test.cpp refusals_test.cpp rounds_test.cpp
          same_bits_test.cpp shared_workspace_test.cpp transforms_test.cpp tuning_test.cpp
          waiting_test.cpp wire_test.cpp workspaces_test.cpp)
if(DTFFT_HAS_CUDA)
  target_sources(plans_test PRIVATE gpu/cuda_test.cpp gpu/native_gpu_test.cpp gpu/nccl_test.cpp)
endif()
dtfft_test_on_hosts(plans "*Agreement.*:*Exchanges.*:*Layouts.*:*Property.*:*Tuning.*:*Waiting.*:*Workspaces.*")
dtfft_test(large RANKS 2 SOURCES large_test.cpp)
dtfft_test(resources RANKS 2 3 SOURCES resources_test.cpp)
dtfft_test(clusters RANKS 3 SOURCES clusters_test.cpp failing_trials_test.cpp faulty_mpi.cpp)
if(DTFFT_HAS_CUDA)
  target_sources(clusters_test PRIVATE gpu/hanging_gpu_test.cpp)
endif()
foreach(program plans_test large_test resources_test clusters_test)
  target_link_libraries(${program} PRIVATE dtfft_harness)
endforeach()
# Free GPU memory is compared before and after, so no other test may take any meanwhile.
set_tests_properties(resources.2 resources.3 PROPERTIES RUN_SERIAL ON)

add_executable(endings endings.cpp)
target_link_libraries(endings PRIVATE dtfft_internal)
foreach(device cpu cuda)
  foreach(ending finalize unwind early)
    add_test(NAME endings.${device}.${ending} COMMAND ${DTFFT_MPIRUN} 2 $<TARGET_FILE:endings> ${device} ${ending})
    dtfft_test_settings(endings.${device}.${ending} 60)
    set_tests_properties(endings.${device}.${ending} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endforeach()
add_test(NAME endings.kill COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/killed.sh $<TARGET_FILE:endings>)
dtfft_test_settings(endings.kill 60)

add_custom_target(soak COMMAND ${CMAKE_COMMAND} -E env MPIEXEC=${MPIEXEC_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/soak.sh
                               $<TARGET_FILE:plans_test> USES_TERMINAL)

add_subdirectory(paper)
