# "testbed" in the names keeps them out of scripts/test's runs on other MPIs than the system's.
set(cases srun mpirun placement failing-rank killed-rank probe wrong-mpi)
if(BSP_HAS_HDF5)
  list(APPEND cases time-limit header)
endif()
foreach(case IN LISTS cases)
  add_test(NAME slurm.testbed.${case}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${case})
  set_tests_properties(slurm.testbed.${case} PROPERTIES TIMEOUT 300 RUN_SERIAL ON SKIP_RETURN_CODE 77)
endforeach()
