find_package(CLI11 2.1 CONFIG REQUIRED)

# The libraries here go into the programs, and into their modules for SimGrid.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
set(is_simulated $<BOOL:$<TARGET_PROPERTY:IS_SIMULATED>>)
set(runtime $<IF:${is_simulated},bsp_simulated,bsp::gpu>)

function(bsp_link_kernels library)
  bsp_add_kernels(${library}_kernels ${ARGN})
  add_library(${library}_for_gpu STATIC $<TARGET_OBJECTS:${library}_kernels>)
  add_library(${library}_for_host STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${library}_kernels_on_host>)
  foreach(variant IN ITEMS gpu host)
    set_target_properties(${library}_for_${variant} PROPERTIES LINKER_LANGUAGE CXX)
    target_link_libraries(${library}_for_${variant} INTERFACE ${library})
  endforeach()
  target_link_libraries(${library} INTERFACE $<IF:${is_simulated},${library}_for_host,${library}_for_gpu>)
endfunction()

file(GLOB common_sources CONFIGURE_DEPENDS common/*.cpp)
add_library(bsp_app_common STATIC ${common_sources})
target_include_directories(bsp_app_common PUBLIC .)
target_link_libraries(bsp_app_common
  PUBLIC ${runtime} fmt::fmt
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

file(GLOB io_sources CONFIGURE_DEPENDS io/*.cpp)
add_library(bsp_app_io STATIC ${io_sources})
target_link_libraries(bsp_app_io PUBLIC bsp_app_common)
if(BSP_HAS_FUZZERS)
  target_compile_options(bsp_app_io PRIVATE -fsanitize=fuzzer-no-link)
endif()

add_library(bsp_app_cg STATIC
  cg/cpu_vectors.cpp cg/iteration.cpp cg/matrix.cpp cg/network.cpp cg/problem.cpp cg/solver.cpp)
bsp_link_kernels(bsp_app_cg cg/gpu_vectors.cpp)
target_link_libraries(bsp_app_cg PUBLIC bsp_app_io Eigen3::Eigen)

add_library(bsp_app_sort STATIC sort/keys.cpp sort/sample_sort.cpp sort/steps.cpp)
target_link_libraries(bsp_app_sort PUBLIC bsp_app_common)

add_library(bsp_app_graph STATIC graph/algorithms.cpp graph/graph.cpp)
target_link_libraries(bsp_app_graph PUBLIC bsp_app_io bsp_app_sort)

add_library(bsp_cublas_absent OBJECT matmul/cublas_absent.cpp)
target_link_libraries(bsp_cublas_absent PRIVATE bsp_app_common)
add_library(bsp_app_matmul STATIC matmul/gpu_product.cpp matmul/summa.cpp)
if(BSP_HAS_CUDA AND TARGET CUDA::cublas)
  add_library(bsp_cublas OBJECT matmul/cublas.cu)
  target_link_libraries(bsp_cublas PRIVATE bsp_app_common)
  target_compile_definitions(bsp_cublas PRIVATE BSP_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
  target_sources(bsp_app_matmul PRIVATE $<TARGET_OBJECTS:bsp_cublas>)
  target_link_libraries(bsp_app_matmul PRIVATE CUDA::cudart_static)
else()
  target_sources(bsp_app_matmul PRIVATE $<TARGET_OBJECTS:bsp_cublas_absent>)
endif()
target_link_libraries(bsp_app_matmul PUBLIC bsp_app_common Eigen3::Eigen)

# Apart from bsp_app_common, so that the other programs do not load HDF5.
add_library(bsp_app_stepping STATIC stepping/time_loop.cpp)
target_link_libraries(bsp_app_stepping PUBLIC bsp_app_common $<IF:${is_simulated},bsp_simulated,bsp::checkpoint>)

add_library(bsp_app_heat STATIC heat/stencil.cpp)
bsp_link_kernels(bsp_app_heat heat/gpu_stepper.cpp)
target_link_libraries(bsp_app_heat PUBLIC bsp_app_stepping)

add_library(bsp_app_md STATIC
  md/cell_list.cpp md/cpu_dynamics.cpp md/dynamics.cpp md/forces.cpp md/lattice.cpp md/neighbour_list.cpp)
bsp_link_kernels(bsp_app_md md/gpu_dynamics.cpp md/gpu_neighbour_list.cpp)
target_link_libraries(bsp_app_md PUBLIC bsp_app_stepping)

# SOURCES are compiled once, and MPI_SOURCES once for each MPI.
function(bsp_add_program target name)
  cmake_parse_arguments(PARSE_ARGV 2 program "" "" "SOURCES;MPI_SOURCES;LIBRARIES")
  add_library(${target}-objects OBJECT ${program_SOURCES})
  target_link_libraries(${target}-objects PUBLIC ${program_LIBRARIES})

  add_executable(${target} ${program_MPI_SOURCES})
  target_link_libraries(${target} PRIVATE ${target}-objects)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
  install(TARGETS ${target})
  set_property(DIRECTORY APPEND PROPERTY BSP_INSTALLED_PROGRAMS ${target})

  if(NOT BSP_SIMULATE)
    return()
  endif()
  add_library(${name}-simulated MODULE ${program_MPI_SOURCES})
  target_link_libraries(${name}-simulated PRIVATE ${target}-objects)
  set_target_properties(${name}-simulated PROPERTIES
    IS_SIMULATED ON PREFIX "" OUTPUT_NAME ${name} EXPORT_COMPILE_COMMANDS OFF
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulated)
  if(NOT BSP_BUILD_TESTS)
    set_target_properties(${name}-simulated PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  file(APPEND ${PROJECT_BINARY_DIR}/simulated/programs.txt "${name}\n")
endfunction()
file(REMOVE ${PROJECT_BINARY_DIR}/simulated/programs.txt)

file(GLOB tool_sources CONFIGURE_DEPENDS tool/*.cpp tool/launching/*.cpp tool/rehearsal/*.cpp)
list(FILTER tool_sources EXCLUDE REGEX "/preinit.cpp$")
bsp_add_program(bsp-tool bsp LIBRARIES bsp_app_common nlohmann_json::nlohmann_json ${BSP_LIBELF}
  SOURCES ${tool_sources})
# Only an executable may have a .preinit_array, and SimGrid loads the tool as a module.
target_sources(bsp-tool PRIVATE tool/preinit.cpp)
add_dependencies(bsp-tool bsp_heap_counter bsp_mpi_detector bsp_record)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(bsp-tool-objects PRIVATE
  BSP_BIN_TO_LIB="${bin_to_lib}" BSP_MPIEXEC="${MPIEXEC_EXECUTABLE}")
target_include_directories(bsp-tool-objects SYSTEM PRIVATE ${BSP_LIBDW_HEADERS})
foreach(target bsp_app_common bsp_app_io bsp_app_cg bsp_app_md bsp-tool-objects)
  bsp_compile_by_folder(${target})
endforeach()
# These only parse arguments and call the library.
foreach(target bsp_app_common bsp-tool-objects)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
foreach(application cg graph heat matmul md sort)
  bsp_add_program(bsp-${application} bsp-${application}
    LIBRARIES bsp_app_${application} SOURCES ${application}/main.cpp)
endforeach()

bsp_add_program(bsp-steps bsp-steps LIBRARIES bsp_app_common SOURCES bench/steps_main.cpp)
bsp_add_program(bsp-bench bsp-bench LIBRARIES bsp_app_cg bsp_app_heat bsp_app_sort nlohmann_json::nlohmann_json
  SOURCES bench/checkpoints.cpp bench/results.cpp
  MPI_SOURCES bench/blocks.cpp bench/bsplib.cpp bench/collectives.cpp bench/embedding.cpp bench/grids.cpp bench/halos.cpp
    bench/heat.cpp bench/main.cpp bench/overlap.cpp bench/patterns.cpp bench/recording.cpp bench/scattered.cpp bench/solver.cpp bench/sorting.cpp bench/words.cpp
    bench/harness/messenger.cpp bench/harness/mpi_ghosts.cpp bench/harness/mpi_halo.cpp bench/harness/setting.cpp bench/harness/timing.cpp
    bench/harness/window.cpp)
# Otherwise the times of bsp and of its baseline would depend on where their loops happen to lie.
target_compile_options(bsp-bench PRIVATE -falign-loops=64)
target_link_libraries(bsp-bench PRIVATE bsp::bsplib)
if(BSP_HAS_BOOST_MPI)
  target_sources(bsp-bench PRIVATE bench/harness/messenger_boost.cpp)
  target_link_libraries(bsp-bench PRIVATE Boost::mpi)
else()
  target_sources(bsp-bench PRIVATE bench/harness/messenger_without_boost.cpp)
endif()
if(BSP_SIMULATE)
  # A target of its own, so that clang-tidy sees it.
  add_library(bsp_bench_without_boost OBJECT EXCLUDE_FROM_ALL bench/harness/messenger_without_boost.cpp)
  target_include_directories(bsp_bench_without_boost PRIVATE .)
  target_link_libraries(bsp_bench_without_boost PRIVATE SimGrid::smpi)
  target_sources(bsp-bench-simulated PRIVATE $<TARGET_OBJECTS:bsp_bench_without_boost>)
endif()

foreach(example groups halo hello inner_product particles plate ring smooth word_count)
  add_executable(example-${example} examples/${example}.cpp)
  target_link_libraries(example-${example} PRIVATE bsp::runtime)
endforeach()
foreach(example host host_halo)
  add_executable(example-${example} examples/${example}.cpp)
  target_link_libraries(example-${example} PRIVATE bsp::runtime MPI::MPI_CXX)
endforeach()
add_executable(example-heat_3d examples/heat_3d.cpp)
target_link_libraries(example-heat_3d PRIVATE bsp::checkpoint)
if(BSP_HAS_BOOST_MPI)
  add_executable(example-embedded_solver examples/embedded_solver.cpp)
  target_link_libraries(example-embedded_solver PRIVATE bsp::boost bsp::eigen)
endif()
foreach(example gpu_heat mixed_gpu)
  bsp_add_kernels(bsp_example_${example} examples/${example}.cpp)
  add_executable(example-${example})
  target_link_libraries(example-${example} PRIVATE bsp_example_${example})
endforeach()

if(BSP_HAS_CUDA)
  add_executable(bsp-gpu-bench bench/gpu_main.cu)
  target_link_libraries(bsp-gpu-bench PRIVATE bsp::gpu)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/manuals.cmake)
