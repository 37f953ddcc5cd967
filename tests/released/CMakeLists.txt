# The programs, commands and typed files of the manual of 0.1.0, against what that version gave.
add_executable(released-programs fragments.cpp tables.cpp)
target_link_libraries(released-programs PRIVATE bsp::gpu bsp::eigen)
# They run for milliseconds. One file reads the headers once.
target_compile_options(released-programs PRIVATE -O0)
set_target_properties(released-programs PROPERTIES UNITY_BUILD ${BSP_UNITY_BUILD})

add_test(NAME released.0.1.0
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${MPIEXEC_EXECUTABLE})
set_tests_properties(released.0.1.0 PROPERTIES TIMEOUT ${seconds_to_pass} ENVIRONMENT "${mpi_environment}")

# The test builds it with bspcc. This is only so that clang-tidy knows how to read it.
add_library(bsp_released_sources OBJECT EXCLUDE_FROM_ALL program.c)
target_link_libraries(bsp_released_sources PRIVATE bsp::bsplib)
