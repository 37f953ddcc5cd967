# Sets `variable` to the sources in the given folders of src/.
function(bsp_sources_in variable)
  list(TRANSFORM ARGN REPLACE "(.+)" "src/\\1/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  # Each of these has a counterpart, and a target chooses one of the two.
  list(FILTER sources EXCLUDE REGEX "/(clock|simulated_clock|communicator_(boost|plain)|(cuda|hdf5)_absent|kernels)\\.cpp$")
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

bsp_sources_in(runtime_sources
  core core/cpu core/files core/memory cost/ledger_writer transport transport/shm transport/fibers
  runtime/channel runtime/requests runtime/containers runtime/delivery runtime/recording
  runtime/superstep runtime/session collectives distribution grid particles)
bsp_sources_in(mpi_sources transport/mpi transport/mpi/links transport/mpi/wrappers interop)
bsp_sources_in(cost_sources
  cost/json cost/ledger_reader cost/machine cost/clocks cost/network cost/pricing cost/laws cost/fit
  cost/model_file cost/extrapolation cost/gpu_loads cost/analysis report report/export cost/import)
bsp_sources_in(probe_sources probe)
bsp_sources_in(gpu_sources gpu gpu/driver gpu/emulation)
bsp_sources_in(gpu_ghost_sources gpu/ghosts)
bsp_sources_in(bsplib_sources bsplib)
bsp_sources_in(checkpoint_sources checkpoint checkpoint/items checkpoint/storage)
bsp_sources_in(hdf5_sources checkpoint/hdf5)

function(bsp_add_part name kind)
  add_library(${name} ${kind} ${ARGN})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_features(${name} PUBLIC cxx_std_20)
  # Without it, position-independent code may not inline calls to the library's own functions.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
  # A tight loop that straddles two fetch blocks can take half as long again.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-falign-loops=32>)
  target_include_directories(${name}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE src)
  target_link_libraries(${name} PRIVATE ${BSP_RUNTIME_LIBRARIES} Threads::Threads ${CMAKE_DL_LIBS})
  bsp_compile_by_folder(${name})
  # So that a large local array cannot jump over the gap below a rank's stack, into another's.
  target_compile_options(${name} INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fstack-clash-protection>)
endfunction()

# Makes `target` bsp::NAME, here and when installed as part of `export_set`.
function(bsp_publish target name export_set)
  add_library(bsp::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH "$ORIGIN")
  install(TARGETS ${target} EXPORT ${export_set})
endfunction()

set(features "shared memory, rehearsal, BSPlib, Eigen")
if(TARGET Boost::serialization)
  string(APPEND features ", Boost.Serialization")
endif()
if(BSP_HAS_BOOST_MPI)
  string(APPEND features ", Boost.MPI")
endif()
if(BSP_HAS_HDF5)
  string(APPEND features ", HDF5")
endif()
if(NOT BSP_RUNTIME_ONLY)
  string(APPEND features ", emulated GPU")
endif()
if(BSP_HAS_CUDA)
  string(APPEND features ", CUDA ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}")
endif()
set_source_files_properties(src/core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS "BSP_VERSION=\"${PROJECT_VERSION}\";BSP_FEATURES=\"${features}\"")

# The parts named _portable do not depend on which MPI there is, and go into bsp_simulated too.
bsp_add_part(bsp_runtime_portable OBJECT ${runtime_sources})
target_link_libraries(bsp_runtime_portable PRIVATE nlohmann_json::nlohmann_json)
bsp_add_part(bsp_runtime "" $<TARGET_OBJECTS:bsp_runtime_portable> ${mpi_sources} src/core/clock.cpp)
target_link_libraries(bsp_runtime PUBLIC MPI::MPI_CXX)
if(BSP_HAS_BOOST_MPI)
  target_sources(bsp_runtime PRIVATE src/transport/mpi/wrappers/communicator_boost.cpp)
  target_link_libraries(bsp_runtime PRIVATE Boost::mpi)
else()
  target_sources(bsp_runtime PRIVATE src/transport/mpi/wrappers/communicator_plain.cpp)
endif()
bsp_publish(bsp_runtime runtime bsp-runtime-targets)

bsp_add_part(bsp_bsplib_portable OBJECT ${bsplib_sources})
# Both compile the same primitives, with different macros.
set_source_files_properties(src/bsplib/int_dialect.cpp src/bsplib/wide_dialect.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
bsp_add_part(bsp_bsplib "" $<TARGET_OBJECTS:bsp_bsplib_portable>)
target_link_libraries(bsp_bsplib PUBLIC bsp_runtime)
bsp_publish(bsp_bsplib bsplib bsp-runtime-targets)

bsp_add_part(bsp_checkpoint_portable OBJECT ${checkpoint_sources})
bsp_add_part(bsp_hdf5_absent OBJECT src/checkpoint/storage/hdf5_absent.cpp)
bsp_add_part(bsp_checkpoint "" $<TARGET_OBJECTS:bsp_checkpoint_portable>)
if(BSP_HAS_HDF5)
  target_sources(bsp_checkpoint PRIVATE ${hdf5_sources})
  bsp_compile_by_folder(bsp_checkpoint)
  target_include_directories(bsp_checkpoint SYSTEM PRIVATE ${BSP_HDF5_HEADERS})
  target_link_libraries(bsp_checkpoint PRIVATE ${BSP_HDF5_LIBRARY})
else()
  target_sources(bsp_checkpoint PRIVATE $<TARGET_OBJECTS:bsp_hdf5_absent>)
endif()
target_link_libraries(bsp_checkpoint PUBLIC bsp_runtime)
bsp_publish(bsp_checkpoint checkpoint bsp-runtime-targets)

install(DIRECTORY include/ TYPE INCLUDE)
if(BSP_RUNTIME_ONLY)
  return()
endif()

# Not linked to anything: bsp rehearse preloads it.
add_library(bsp_heap_counter MODULE src/heap_counter/heap_counter.cpp)
set_target_properties(bsp_heap_counter PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_include_directories(bsp_heap_counter PRIVATE src)
target_compile_options(bsp_heap_counter PRIVATE -O2 -fno-builtin -fno-exceptions -fno-sanitize=all)
target_link_options(bsp_heap_counter PRIVATE -fno-sanitize=all LINKER:--as-needed)
target_link_libraries(bsp_heap_counter PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS bsp_heap_counter LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/bsp)

include(${PROJECT_SOURCE_DIR}/cmake/mpi_recorder.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/embedded_files.cmake)
bsp_add_part(bsp_cost_portable OBJECT ${cost_sources})
target_include_directories(bsp_cost_portable PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(bsp_cost_portable PRIVATE ${BSP_COST_LIBRARIES} Eigen3::Eigen nlohmann_json::nlohmann_json)
# It does not run inside a superstep, and -O3 would make it much slower to compile.
target_compile_options(bsp_cost_portable PRIVATE $<$<CONFIG:Release>:-O2>)
if(BSP_HAS_FUZZERS)
  target_compile_options(bsp_cost_portable PRIVATE -fsanitize=fuzzer-no-link)
endif()
bsp_add_part(bsp_probe_portable OBJECT ${probe_sources})
bsp_add_part(bsp "" $<TARGET_OBJECTS:bsp_cost_portable> $<TARGET_OBJECTS:bsp_probe_portable>)
target_link_libraries(bsp PUBLIC bsp_runtime PRIVATE ${BSP_COST_LIBRARIES})
bsp_publish(bsp bsp bsp-targets)

add_library(bsp_eigen INTERFACE)
target_link_libraries(bsp_eigen INTERFACE bsp Eigen3::Eigen)
bsp_publish(bsp_eigen eigen bsp-targets)

if(TARGET Boost::serialization)
  add_library(bsp_boost INTERFACE)
  target_link_libraries(bsp_boost INTERFACE bsp Boost::serialization ${BSP_BOOST_MPI_LIBRARIES})
  bsp_publish(bsp_boost boost bsp-targets)
endif()

bsp_add_part(bsp_gpu_portable OBJECT ${gpu_sources})
# Apart, so that a program without ghosts on the device links neither them nor CUB.
bsp_add_part(bsp_gpu_ghosts OBJECT ${gpu_ghost_sources})
bsp_add_part(bsp_cuda_absent OBJECT src/gpu/driver/cuda_absent.cpp src/gpu/ghosts/kernels.cpp)
bsp_add_part(bsp_gpu "" $<TARGET_OBJECTS:bsp_gpu_portable> $<TARGET_OBJECTS:bsp_gpu_ghosts>)
# nvcc makes an empty kernel of one that calls a host function, by default with only a warning.
set(is_old_nvcc "$<AND:$<COMPILE_LANGUAGE:CUDA>,$<VERSION_LESS:$<CUDA_COMPILER_VERSION>,12.2>>")
set(kernel_options
  "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda$<SEMICOLON>--expt-relaxed-constexpr>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=cross-execution-space-call>"
  "$<${is_old_nvcc}:--pre-include=bsp/gpu/detail/nvcc_source_location.cuh>")
target_compile_options(bsp_gpu INTERFACE ${kernel_options})
if(BSP_HAS_CUDA)
  bsp_for_nvcc(ghost_kernels src/gpu/ghosts/kernels.cpp)
  file(GLOB cuda_sources CONFIGURE_DEPENDS src/gpu/driver/*.cu)
  bsp_add_part(bsp_cuda OBJECT ${cuda_sources} ${ghost_kernels})
  target_compile_options(bsp_cuda PRIVATE ${kernel_options})
  target_sources(bsp_gpu PRIVATE $<TARGET_OBJECTS:bsp_cuda>)
  # By its path and not by its target, so that finding bsp does not take the toolkit.
  target_link_libraries(bsp_gpu PRIVATE ${CUDA_cudart_static_LIBRARY} ${CMAKE_DL_LIBS} rt)
else()
  target_sources(bsp_gpu PRIVATE $<TARGET_OBJECTS:bsp_cuda_absent>)
endif()
set_target_properties(bsp_gpu PROPERTIES LINKER_LANGUAGE CXX)
bsp_publish(bsp_gpu gpu bsp-targets)
target_link_libraries(bsp_gpu PUBLIC bsp)

if(BSP_SIMULATE)
  bsp_add_part(bsp_simulated_parts OBJECT
    src/transport/mpi/wrappers/communicator_plain.cpp src/transport/mpi/wrappers/simulated_clock.cpp)
  bsp_add_part(bsp_simulated STATIC
    $<TARGET_OBJECTS:bsp_runtime_portable> $<TARGET_OBJECTS:bsp_cost_portable>
    $<TARGET_OBJECTS:bsp_probe_portable> $<TARGET_OBJECTS:bsp_simulated_parts> ${mpi_sources}
    $<TARGET_OBJECTS:bsp_gpu_portable> $<TARGET_OBJECTS:bsp_gpu_ghosts> $<TARGET_OBJECTS:bsp_cuda_absent>
    $<TARGET_OBJECTS:bsp_bsplib_portable>
    $<TARGET_OBJECTS:bsp_checkpoint_portable> $<TARGET_OBJECTS:bsp_hdf5_absent>)
  target_link_libraries(bsp_simulated_parts PRIVATE SimGrid::smpi)
  target_link_libraries(bsp_simulated PUBLIC SimGrid::smpi PRIVATE ${BSP_COST_LIBRARIES})
  set_target_properties(bsp_simulated bsp_simulated_parts PROPERTIES EXCLUDE_FROM_ALL ON)
  # Or clang-tidy would check the same sources twice.
  set_target_properties(bsp_simulated PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
