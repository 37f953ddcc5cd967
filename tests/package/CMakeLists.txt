set(consumer_options -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DMPI_CXX_COMPILER=${MPI_CXX_COMPILER})

function(bsp_add_package_test way)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "OPTIONS;CONFIGURATIONS")
  add_test(NAME package.${way} CONFIGURATIONS ${test_CONFIGURATIONS}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${way} ${PROJECT_BINARY_DIR} ${MPIEXEC_EXECUTABLE}
                   ${consumer_options} ${test_OPTIONS})
  set_tests_properties(package.${way} PROPERTIES TIMEOUT 900 ENVIRONMENT "${mpi_environment}")
endfunction()

bsp_add_package_test(find-package OPTIONS -DWITH_CUDA=${BSP_HAS_CUDA})
bsp_add_package_test(find-runtime)
bsp_add_package_test(without-cmake)
bsp_add_package_test(archives)
# These build the library again.
bsp_add_package_test(fetch-content CONFIGURATIONS All)
bsp_add_package_test(subdirectory CONFIGURATIONS All)
bsp_add_package_test(runtime-only CONFIGURATIONS All)

set(includes "$<TARGET_PROPERTY:MPI::MPI_CXX,INTERFACE_INCLUDE_DIRECTORIES>"
             "$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>")
add_test(NAME package.headers COMMAND_EXPAND_LISTS
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/headers ${CMAKE_CXX_COMPILER} -I. "-isystem$<JOIN:${includes},;-isystem>"
                 -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX -D$<IF:$<BOOL:${BSP_HAS_BOOST_MPI}>,HAS,NO>_BOOST_MPI)
set_tests_properties(package.headers PROPERTIES TIMEOUT 600)

# Only so that clang-tidy knows how to read them.
add_library(bsp_consumer_sources OBJECT EXCLUDE_FROM_ALL
  consumer/interop.cpp consumer/ring.c consumer/shift.cpp consumer/smooth.cpp consumer/sum.c)
target_link_libraries(bsp_consumer_sources PRIVATE bsp::boost bsp::eigen)
