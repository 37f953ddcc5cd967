# "testbed" in the names keeps them out of scripts/test's runs on other MPIs than the system's.
foreach(case srun mpirun placement failing-rank killed-rank probe wrong-mpi time-limit)
  add_test(NAME slurm.testbed.${case}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${case})
  set_tests_properties(slurm.testbed.${case} PROPERTIES TIMEOUT 300 RUN_SERIAL ON SKIP_RETURN_CODE 77)
endforeach()
