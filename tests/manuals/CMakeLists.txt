foreach(part IN ITEMS options roff bash zsh json examples)
  add_test(NAME manuals.${part}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${part} ${PROJECT_BINARY_DIR})
  set_tests_properties(manuals.${part} PROPERTIES
    TIMEOUT ${seconds_to_pass} SKIP_RETURN_CODE 77 ENVIRONMENT "${mpi_environment}")
endforeach()
