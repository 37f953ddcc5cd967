# Sets `variable` to the sources in the given folders of src/.
function(bsp_sources_in variable)
  list(TRANSFORM ARGN REPLACE "(.+)" "src/\\1/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  # Each of these has a counterpart, and a target chooses one of the two.
  list(FILTER sources EXCLUDE REGEX "/(clock|simulated_clock|communicator_(boost|plain)|cuda_absent)\\.cpp$")
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

bsp_sources_in(portable_sources
  collectives core cost distribution probe report runtime transport transport/fibers)
bsp_sources_in(mpi_sources interop transport/mpi)
bsp_sources_in(gpu_sources gpu)
bsp_sources_in(bsplib_sources bsplib)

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
  target_link_libraries(${name} PRIVATE ${BSP_PRIVATE_LIBRARIES} Threads::Threads)
  # So that a large local array cannot jump over the gap below a rank's stack, into another's.
  target_compile_options(${name} INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fstack-clash-protection>)
endfunction()

# Makes `target` bsp::NAME, here and when installed.
function(bsp_publish target name)
  add_library(bsp::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH "$ORIGIN")
  install(TARGETS ${target} EXPORT bsp-targets)
endfunction()

# What does not depend on which MPI there is.
bsp_add_part(bsp_portable OBJECT ${portable_sources})
target_link_libraries(bsp_portable PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json)

# Sets `variable` to the files' contents as C++ string literals, with commas between them.
function(bsp_quote_files variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(quoted "")
  set(comma "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} contents)
    string(APPEND quoted "${comma}R\"embedded(${contents})embedded\"")
    set(comma ",\n")
  endforeach()
  set(${variable} "${quoted}" PARENT_SCOPE)
endfunction()

file(GLOB machine_files CONFIGURE_DEPENDS machines/*.json)
bsp_quote_files(machines ${machine_files})
file(CONFIGURE OUTPUT generated/bundled_machines.inc CONTENT "@machines@" @ONLY)

file(GLOB gpu_files CONFIGURE_DEPENDS gpus/*.json)
bsp_quote_files(gpus ${gpu_files})
file(CONFIGURE OUTPUT generated/bundled_gpus.inc CONTENT "@gpus@" @ONLY)

# The script that starts the others comes last.
set(page_scripts format dom chart answer scaling table timeline heat_map efficiency gpu machine main)
list(TRANSFORM page_scripts REPLACE "(.+)" "page/\\1.js")
bsp_quote_files(scripts ${page_scripts})
bsp_quote_files(template page/page.html)
bsp_quote_files(style page/style.css)
file(CONFIGURE OUTPUT generated/page_sources.inc @ONLY CONTENT [[
constexpr const char* page_template = @template@;
constexpr const char* page_style = @style@;
constexpr std::array page_scripts{@scripts@};
]])
set_source_files_properties(src/cost/gpu_file.cpp src/cost/machine.cpp src/report/page.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)

set(features "shared memory, rehearsal, BSPlib, Eigen")
if(TARGET Boost::serialization)
  string(APPEND features ", Boost.Serialization")
endif()
if(BSP_HAS_BOOST_MPI)
  string(APPEND features ", Boost.MPI")
endif()
string(APPEND features ", emulated GPU")
if(BSP_HAS_CUDA)
  string(APPEND features ", CUDA ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}")
endif()
set_source_files_properties(src/core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS "BSP_VERSION=\"${PROJECT_VERSION}\";BSP_FEATURES=\"${features}\"")
if(BSP_HAS_FUZZERS)
  set(reader_sources ${portable_sources})
  list(FILTER reader_sources INCLUDE REGEX "^src/(cost|report)/")
  set_source_files_properties(${reader_sources} PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endif()

bsp_add_part(bsp "" $<TARGET_OBJECTS:bsp_portable> ${mpi_sources} src/core/clock.cpp)
target_link_libraries(bsp PUBLIC MPI::MPI_CXX)
if(BSP_HAS_BOOST_MPI)
  target_sources(bsp PRIVATE src/transport/mpi/communicator_boost.cpp)
  target_link_libraries(bsp PRIVATE Boost::mpi)
else()
  target_sources(bsp PRIVATE src/transport/mpi/communicator_plain.cpp)
endif()
bsp_publish(bsp bsp)

add_library(bsp_eigen INTERFACE)
target_link_libraries(bsp_eigen INTERFACE bsp Eigen3::Eigen)
bsp_publish(bsp_eigen eigen)

if(TARGET Boost::serialization)
  add_library(bsp_boost INTERFACE)
  target_link_libraries(bsp_boost INTERFACE bsp Boost::serialization ${BSP_BOOST_MPI_LIBRARIES})
  bsp_publish(bsp_boost boost)
endif()

bsp_add_part(bsp_bsplib_portable OBJECT ${bsplib_sources})
bsp_add_part(bsp_bsplib "" $<TARGET_OBJECTS:bsp_bsplib_portable>)
target_link_libraries(bsp_bsplib PUBLIC bsp)
bsp_publish(bsp_bsplib bsplib)

bsp_add_part(bsp_gpu_portable OBJECT ${gpu_sources})
bsp_add_part(bsp_cuda_absent OBJECT src/gpu/cuda_absent.cpp)
if(BSP_HAS_CUDA)
  bsp_add_part(bsp_cuda OBJECT src/gpu/cuda_driver.cu src/gpu/cuda_probe.cu)
  bsp_add_part(bsp_gpu "" $<TARGET_OBJECTS:bsp_gpu_portable> $<TARGET_OBJECTS:bsp_cuda>)
  # By its path and not by its target, so that finding bsp does not take the toolkit.
  target_link_libraries(bsp_gpu PRIVATE ${CUDA_cudart_static_LIBRARY} ${CMAKE_DL_LIBS} rt)
else()
  bsp_add_part(bsp_gpu "" $<TARGET_OBJECTS:bsp_gpu_portable> $<TARGET_OBJECTS:bsp_cuda_absent>)
endif()
set_target_properties(bsp_gpu PROPERTIES LINKER_LANGUAGE CXX)
bsp_publish(bsp_gpu gpu)
target_link_libraries(bsp_gpu PUBLIC bsp)
# nvcc makes an empty kernel of one that calls a host function, by default with only a warning.
target_compile_options(bsp_gpu INTERFACE
  "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr;--Werror=cross-execution-space-call>")
set(is_old_nvcc "$<AND:$<COMPILE_LANGUAGE:CUDA>,$<VERSION_LESS:$<CUDA_COMPILER_VERSION>,12.2>>")
target_compile_options(bsp_gpu INTERFACE "$<${is_old_nvcc}:--pre-include=bsp/gpu/detail/nvcc_source_location.cuh>")

if(BSP_SIMULATE)
  bsp_add_part(bsp_simulated_parts OBJECT
    src/transport/mpi/communicator_plain.cpp src/transport/mpi/simulated_clock.cpp)
  bsp_add_part(bsp_simulated STATIC
    $<TARGET_OBJECTS:bsp_portable> $<TARGET_OBJECTS:bsp_simulated_parts> ${mpi_sources}
    $<TARGET_OBJECTS:bsp_gpu_portable> $<TARGET_OBJECTS:bsp_cuda_absent>
    $<TARGET_OBJECTS:bsp_bsplib_portable>)
  target_link_libraries(bsp_simulated_parts PRIVATE SimGrid::smpi)
  target_link_libraries(bsp_simulated PUBLIC SimGrid::smpi)
  set_target_properties(bsp_simulated bsp_simulated_parts PROPERTIES EXCLUDE_FROM_ALL ON)
  # Or clang-tidy would check the same sources twice.
  set_target_properties(bsp_simulated PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

install(DIRECTORY include/ TYPE INCLUDE)
