find_package(GTest 1.12 CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)
enable_language(C)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-std=c89;-pedantic;-Wall;-Wextra;-Werror>")

set(BSP_TEST_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
    "Real inputs; the tests that need them skip where it is absent")

set(seconds_to_fail 5)
set(seconds_to_pass 180)
if(BSP_SANITIZE)
  set(seconds_to_fail 20)
  set(seconds_to_pass 600)
endif()
add_library(bsp_test_support STATIC support/command.cpp support/files.cpp)
target_include_directories(bsp_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/bsp/src)
target_link_libraries(bsp_test_support
  PUBLIC bsp::bsp fmt::fmt nlohmann_json::nlohmann_json GTest::gmock)
target_compile_definitions(bsp_test_support PRIVATE
  BSP_TEST_DATA="${BSP_TEST_DATA}"
  BSP_SOURCES="${PROJECT_SOURCE_DIR}"
  BSP_PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
  BSP_MPIEXEC="${MPIEXEC_EXECUTABLE}"
  BSP_MPI_YIELDS=$<BOOL:${BSP_OPEN_MPI_HEADER}>
  BSP_SECONDS_TO_FAIL=${seconds_to_fail})
# Tests are long to compile and short to run.
target_compile_options(bsp_test_support PUBLIC $<$<CONFIG:Release>:-O1>)

add_library(bsp_test_ranks STATIC support/parallel_main.cpp)
target_link_libraries(bsp_test_ranks PUBLIC bsp_test_support)

# Open MPI refuses root, and more ranks than cores, and takes a second over every failed job.
set(mpi_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  OMPI_MCA_odls_base_sigkill_timeout=0 OMPI_MCA_orte_execute_quiet=1 OMPI_MCA_pml=ob1
  OMPI_MCA_btl=self,vader PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)

function(bsp_add_job name ranks program)
  add_test(NAME ${name}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT ${seconds_to_pass} PROCESSORS ${ranks} ENVIRONMENT "${mpi_environment}")
endfunction()

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE bsp_test_support GTest::gtest_main)
gtest_discover_tests(unit-tests TEST_PREFIX unit. PROPERTIES TIMEOUT 60 LABELS quick)

file(GLOB_RECURSE parallel_sources CONFIGURE_DEPENDS parallel/*.cpp)
add_executable(parallel-tests ${parallel_sources})
target_link_libraries(parallel-tests PRIVATE bsp_test_ranks bsp::boost bsp_app_cg bsp_app_graph bsp_app_heat bsp_app_matmul bsp_app_md)
if(BSP_HAS_BOOST_MPI)
  target_sources(parallel-tests PRIVATE boost/communicator_test.cpp)
endif()
set(own_inputs --gtest_filter=-RealData*)
foreach(ranks 1 2 3 4 7)
  bsp_add_job(parallel.shared-memory.${ranks} ${ranks} parallel-tests ${own_inputs})
  bsp_add_job(parallel.messages.${ranks} ${ranks} parallel-tests ${own_inputs} --messages)
endforeach()
bsp_add_job(parallel.two-nodes.3 3 parallel-tests ${own_inputs} --nodes=2)
bsp_add_job(parallel.three-nodes.7 7 parallel-tests ${own_inputs} --nodes=3)
bsp_add_job(parallel.low-limits.shared-memory.3 3 parallel-tests ${own_inputs} --low-limits)
bsp_add_job(parallel.low-limits.messages.3 3 parallel-tests ${own_inputs} --low-limits --messages)
bsp_add_job(parallel.low-limits.two-nodes.4 4 parallel-tests ${own_inputs} --low-limits --nodes=2)

function(bsp_add_fibers ranks workers)
  set(name parallel.fibers.${ranks}-on-${workers})
  add_test(NAME ${name} COMMAND parallel-tests --fibers=${ranks} --workers=${workers} ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${seconds_to_pass})
endfunction()
bsp_add_fibers(1 1 ${own_inputs})
bsp_add_fibers(2 2 ${own_inputs})
bsp_add_fibers(4 1 ${own_inputs})
bsp_add_fibers(7 3 ${own_inputs})
bsp_add_fibers(11 2)

set(two_gibibytes --gtest_also_run_disabled_tests --gtest_filter=*TwoGibibytes)
foreach(transport IN ITEMS --nodes=1 --messages)
  add_test(NAME two-gibibytes.${transport} CONFIGURATIONS All
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:parallel-tests> ${two_gibibytes} ${transport})
  set_tests_properties(two-gibibytes.${transport} PROPERTIES TIMEOUT 900 ENVIRONMENT "${mpi_environment}")
endforeach()
add_test(NAME two-gibibytes.--fibers CONFIGURATIONS All COMMAND parallel-tests ${two_gibibytes} --fibers=4)
set_tests_properties(two-gibibytes.--fibers PROPERTIES TIMEOUT 900)

add_executable(property-test property/execution.cpp property/main.cpp property/model.cpp property/program.cpp)
target_link_libraries(property-test PRIVATE bsp_test_support ${RAPIDCHECK_LIBRARY})
bsp_add_job(property.3 3 property-test)

# Real MPI over TCP, between uneven nodes.
function(bsp_add_testbed_job name)
  add_test(NAME parallel.testbed.${name}
           COMMAND ${PROJECT_SOURCE_DIR}/scripts/testbed ${ARGN} -- $<TARGET_FILE:parallel-tests> ${own_inputs})
  set_tests_properties(parallel.testbed.${name} PROPERTIES TIMEOUT 300 RUN_SERIAL ON SKIP_RETURN_CODE 77)
endfunction()
bsp_add_testbed_job(2+1 --nodes 2,1)
bsp_add_testbed_job(3+2+1 --nodes 3,2,1)
bsp_add_testbed_job(round-robin.3+2+1 --nodes 3,2,1 --round-robin)

foreach(ranks 1 2 3 7)
  bsp_add_job(parallel.real-data.${ranks} ${ranks} parallel-tests --gtest_filter=RealData*)
  set_tests_properties(parallel.real-data.${ranks} PROPERTIES SKIP_REGULAR_EXPRESSION "is absent")
endforeach()

# On a machine with a GPU these use it; see scripts/gpu-check.
bsp_add_kernels(bsp_test_kernels gpu/kernels.cpp)
bsp_add_kernels(bsp_test_algorithms gpu/algorithm_kernels.cpp)
add_executable(gpu-tests
  gpu/algorithm_test.cpp gpu/application_test.cpp gpu/exchange_test.cpp gpu/grid_test.cpp gpu/launch_test.cpp
  gpu/particles_test.cpp gpu/race_test.cpp gpu/resize_test.cpp)
target_link_libraries(gpu-tests
  PRIVATE bsp_test_ranks bsp_test_kernels bsp_test_algorithms bsp_app_cg bsp_app_heat bsp_app_matmul bsp_app_md)
foreach(ranks 1 2 4)
  bsp_add_job(gpu.shared-memory.${ranks} ${ranks} gpu-tests)
endforeach()
bsp_add_job(gpu.low-limits.messages.3 3 gpu-tests --low-limits --messages)
# The emulated device's memory is the host's, so any MPI can take it.
bsp_add_job(gpu.cuda-aware.two-nodes.4 4 gpu-tests --nodes=2 --gtest_filter=Device*:OnTheGpu.Heat*)
set_property(TEST gpu.cuda-aware.two-nodes.4 APPEND PROPERTY ENVIRONMENT BSP_DEVICE=emulated BSP_CUDA_AWARE_MPI=1)
add_test(NAME gpu.fibers.9-on-2 COMMAND gpu-tests --fibers=9 --workers=2)
set_tests_properties(gpu.fibers.9-on-2 PROPERTIES TIMEOUT ${seconds_to_pass})
if(BSP_HAS_CUDA)
  target_sources(unit-tests PRIVATE gpu/occupancy_test.cpp)
  target_include_directories(unit-tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
# A shared bsp has CUDA's runtime inside, where no stand-in can replace it.
if(BSP_HAS_CUDA AND NOT BUILD_SHARED_LIBS)
  add_executable(cuda-driver-tests gpu/cuda_driver_test.cpp gpu/cuda_stand_in.cpp)
  add_library(cuda_library_stand_in SHARED gpu/cuda_library_stand_in.cpp)
  set_target_properties(cuda_library_stand_in PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
  target_include_directories(cuda_library_stand_in SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  target_include_directories(cuda_library_stand_in PRIVATE .)
  target_link_libraries(cuda-driver-tests PRIVATE cuda_library_stand_in bsp_test_ranks bsp_test_kernels)
  bsp_add_job(gpu.cuda-stand-in.4 4 cuda-driver-tests)
  # Open MPI 4 does not count as CUDA-aware once it has loaded a UCX that is not.
  set_property(TEST gpu.cuda-stand-in.4 APPEND PROPERTY ENVIRONMENT OMPI_MCA_osc=^ucx)
endif()

# Programs that are meant to go wrong. The tests in jobs/ start them, and check how they end.
add_executable(failing-job failure/failing_job.cpp)
target_link_libraries(failing-job PRIVATE bsp::runtime)
add_executable(rehearsed-job failure/rehearsed_job.cpp)
target_link_libraries(rehearsed-job PRIVATE bsp::runtime OpenMP::OpenMP_CXX)
add_executable(registration-job failure/registration_job.cpp)
target_link_libraries(registration-job PRIVATE bsp::runtime)
add_executable(memory-job failure/memory_job.cpp)
target_link_libraries(memory-job PRIVATE bsp::runtime)
add_executable(mistaken-job failure/mistaken_job.cpp)
target_link_libraries(mistaken-job PRIVATE bsp::runtime)
add_executable(host-job failure/host_job.cpp)
target_link_libraries(host-job PRIVATE bsp::runtime OpenMP::OpenMP_CXX)
add_executable(failing-test failure/failing_test.cpp)
target_link_libraries(failing-test PRIVATE bsp_test_ranks)

add_executable(collectives-job programs/collectives_job.cpp)
target_link_libraries(collectives-job PRIVATE bsp::runtime)
add_executable(allocating-job programs/allocating_job.cpp)
target_link_libraries(allocating-job PRIVATE bsp::runtime)
add_executable(allocating-job-asan programs/allocating_job.cpp)
target_link_libraries(allocating-job-asan PRIVATE bsp::runtime)
set_target_properties(allocating-job-asan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
if(NOT BSP_SANITIZE)
  target_link_options(allocating-job-asan PRIVATE -fsanitize=address)
endif()
add_executable(computing-job programs/computing_job.cpp)
target_link_libraries(computing-job PRIVATE bsp::runtime OpenMP::OpenMP_CXX)
add_executable(panel-job programs/panel_job.cpp)
target_link_libraries(panel-job PRIVATE bsp::runtime)
add_executable(shaped-job programs/shaped_job.cpp)
target_link_libraries(shaped-job PRIVATE bsp::runtime)

# Plain MPI programs, for the recorder of MPI calls.
add_executable(mpi-job)
add_executable(mpi-job-linked)
target_link_libraries(mpi-job-linked PRIVATE bsp::record)
add_library(mpi_job_objects OBJECT mpi/patterns.cpp mpi/all_calls.cpp mpi/main.cpp)
target_link_libraries(mpi_job_objects PUBLIC MPI::MPI_CXX OpenMP::OpenMP_CXX)
target_compile_features(mpi_job_objects PRIVATE cxx_std_20)
target_compile_options(mpi_job_objects PRIVATE -g -O1 -fno-inline)
foreach(program mpi-job mpi-job-linked)
  target_link_libraries(${program} PRIVATE mpi_job_objects)
endforeach()
add_executable(mixed-job mpi/mixed_job.cpp)
target_link_libraries(mixed-job PRIVATE bsp::runtime)

# Programs of kinds that bsp does not bundle, on which scripts/validate and scripts/clusters judge predictions.
foreach(program multigrid particles wavefront fft treecode amr finite_elements jacobi conduction)
  add_executable(validation-${program} EXCLUDE_FROM_ALL validation/${program}.cpp)
  target_link_libraries(validation-${program} PRIVATE bsp::gpu)
endforeach()

foreach(program calls sweep)
  add_executable(validation-mpi-${program} EXCLUDE_FROM_ALL validation/mpi/${program}.cpp)
  target_link_libraries(validation-mpi-${program} PRIVATE MPI::MPI_CXX)
  target_compile_features(validation-mpi-${program} PRIVATE cxx_std_20)
endforeach()

add_executable(bsplib-life bsplib/life.c)
add_executable(bsplib-rules bsplib/rules.c)
add_executable(bsplib-rules-mcbsp bsplib/rules.c)
target_compile_definitions(bsplib-rules-mcbsp PRIVATE BSPLIB_MCBSP)
foreach(program life rules rules-mcbsp)
  target_link_libraries(bsplib-${program} PRIVATE bsp::bsplib)
endforeach()

add_library(bsp_fuzzed_readers OBJECT fuzz/readers.cpp)
target_link_libraries(bsp_fuzzed_readers PUBLIC bsp_app_io)
target_compile_definitions(bsp_fuzzed_readers PRIVATE BSP_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
if(BSP_HAS_FUZZERS)
  foreach(reader ledger machine model gpu matrix edges)
    add_executable(fuzz-${reader})
    target_link_libraries(fuzz-${reader} PRIVATE bsp_fuzzed_readers -fsanitize=fuzzer)
    add_test(NAME fuzz.${reader} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/run ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${reader} 20)
    set_tests_properties(fuzz.${reader} PROPERTIES TIMEOUT 120)
  endforeach()
endif()

# The short sets of the presets asan and tsan.
if(BSP_SANITIZE)
  add_executable(transport-tests
    parallel/runtime/direct_test.cpp parallel/runtime/error_test.cpp parallel/runtime/get_test.cpp
    parallel/runtime/group_ledger_test.cpp parallel/runtime/group_test.cpp parallel/runtime/put_test.cpp
    parallel/runtime/neighbourhood_test.cpp parallel/runtime/split_sync_test.cpp
    parallel/distribution/started_halo_test.cpp unit/transport/barrier_tree_test.cpp
    parallel/collectives/reduce_test.cpp unit/transport/fiber_stacks_test.cpp unit/transport/shm_exchange_test.cpp)
  target_link_libraries(transport-tests PRIVATE bsp_test_ranks)
  bsp_compile_by_folder(transport-tests)
  # GCC 12's sanitizers cannot start under the address randomisation of newer kernels.
  set(transport_tests setarch -R $<TARGET_FILE:transport-tests>)
  add_test(NAME sanitizer.shm-between-threads COMMAND ${transport_tests} --fibers=1 --gtest_filter=Shm*:BarrierTree*)
  # Up to 8 ranks read each other's data, and among more the last to arrive routes it.
  foreach(ranks 4 9)
    add_test(NAME sanitizer.fibers.${ranks}-on-3 COMMAND ${transport_tests} --fibers=${ranks} --workers=3 --gtest_filter=-Shm*:BarrierTree*)
  endforeach()
  set(sanitizer_tests sanitizer.shm-between-threads sanitizer.fibers.4-on-3 sanitizer.fibers.9-on-3)
  # ThreadSanitizer cannot see from one process into another.
  if(NOT BSP_SANITIZE MATCHES thread)
    add_test(NAME sanitizer.shm.3 COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${transport_tests} --gtest_filter=-Shm*:BarrierTree*)
    list(APPEND sanitizer_tests sanitizer.shm.3)
  endif()
  # Open MPI leaks, and the tests find their rank by the address of a variable on its stack.
  set_tests_properties(${sanitizer_tests} PROPERTIES TIMEOUT ${seconds_to_pass}
    ENVIRONMENT "${mpi_environment};ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0;TSAN_OPTIONS=halt_on_error=1")
endif()

file(GLOB job_sources CONFIGURE_DEPENDS jobs/*.cpp)
add_executable(job-tests ${job_sources})
target_link_libraries(job-tests PRIVATE bsp_test_support GTest::gtest_main)
list(JOIN mpi_environment " " mpi_assignments)
target_compile_definitions(bsp_test_support PRIVATE BSP_MPI_ENVIRONMENT="${mpi_assignments}")
set(quick_jobs "Bsplib.*:Tool.*:Reporting.*:Applications.*:Examples.*")
# These check how soon a job ends, so they cannot share cores with another job's spinning ranks.
set(job_properties TIMEOUT ${seconds_to_pass} RUN_SERIAL ON)
gtest_discover_tests(job-tests TEST_PREFIX job. TEST_FILTER ${quick_jobs} PROPERTIES ${job_properties} LABELS quick)
gtest_discover_tests(job-tests TEST_PREFIX job. TEST_FILTER -${quick_jobs} PROPERTIES ${job_properties})

foreach(target unit-tests parallel-tests property-test gpu-tests job-tests)
  bsp_compile_by_folder(${target})
endforeach()

# A user's program would need the sanitizers' flags too.
if(NOT BSP_SANITIZE)
  add_subdirectory(docs)
  add_subdirectory(manuals)
  add_subdirectory(package)
  add_subdirectory(released)
  add_subdirectory(slurm)
endif()

add_test(NAME layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers/check ${PROJECT_SOURCE_DIR})
add_test(NAME layers.finds-a-wrong-include
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers/check --prove)
set_tests_properties(layers layers.finds-a-wrong-include PROPERTIES TIMEOUT 60)

# With the unit tests and the quick jobs, these reach every folder of bsp/src and of apps.
set_tests_properties(
  layers parallel.shared-memory.2 parallel.low-limits.two-nodes.4 parallel.fibers.4-on-1 gpu.shared-memory.2
  PROPERTIES LABELS quick)
