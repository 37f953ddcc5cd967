set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
add_test(NAME docs.install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
set_tests_properties(docs.install PROPERTIES TIMEOUT 120 FIXTURES_SETUP installed)

set(follow_page python3 ${CMAKE_CURRENT_SOURCE_DIR}/follow_page.py ${PROJECT_SOURCE_DIR} ${prefix})
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  set(command ${follow_page} ${page})
  set(environment ${mpi_environment})
  set(processors 1)
  if(BSP_HAS_CUDA)
    list(APPEND environment BSP_NVCC=${CMAKE_CUDA_COMPILER})
  endif()
  if(name STREQUAL "slurm")
    list(PREPEND command ${PROJECT_SOURCE_DIR}/scripts/testbed --slurm --)
    set(environment "")
    set(processors 4)
  endif()
  add_test(NAME docs.${name} COMMAND ${command})
  set_tests_properties(docs.${name} PROPERTIES
    TIMEOUT 300 PROCESSORS ${processors} FIXTURES_REQUIRED installed SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endforeach()

add_test(NAME docs.site COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_site ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
add_test(NAME docs.checks-can-fail
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prove_checks ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${prefix})
set_tests_properties(docs.site docs.checks-can-fail PROPERTIES TIMEOUT 600 FIXTURES_REQUIRED installed)

# The pages build these. The target only tells clang-tidy how to read them.
add_library(bsp_examples_in_c OBJECT EXCLUDE_FROM_ALL
  ${PROJECT_SOURCE_DIR}/apps/examples/bsplib_ring.c ${PROJECT_SOURCE_DIR}/apps/examples/diffusion.c)
target_link_libraries(bsp_examples_in_c PRIVATE bsp::bsplib)
target_include_directories(bsp_examples_in_c SYSTEM PRIVATE ${MPI_CXX_INCLUDE_DIRS})
