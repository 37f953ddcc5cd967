# The recorder of MPI calls, and the program that assembles its traces. Both lie beside the tool in a
# build tree.

# It goes into other people's programs, so it has none of bsp's libraries, exports only what it
# replaces, and needs no sanitizer's runtime.
bsp_sources_in(recorder_sources trace/recorder trace/timing)
add_library(bsp_record SHARED ${recorder_sources} src/core/clock.cpp src/core/system.cpp
  src/core/cpu/compute_clock.cpp src/core/cpu/cpu_time.cpp src/core/cpu/helper_threads.cpp
  src/core/cpu/preemption.cpp)
set_target_properties(bsp_record PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_features(bsp_record PRIVATE cxx_std_20)
target_include_directories(bsp_record PRIVATE src include)
target_compile_options(bsp_record PRIVATE
  -O3 -fno-sanitize=all -ftls-model=initial-exec -ffunction-sections)
target_link_options(bsp_record PRIVATE -fno-sanitize=all LINKER:--gc-sections LINKER:-z,defs
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/src/trace/recorder/exports.map)
target_link_libraries(bsp_record PRIVATE MPI::MPI_CXX Threads::Threads ${CMAKE_DL_LIBS})
# A host's Fortran calls are all taken by the recorder, but it needs MPI's to pass them on.
target_link_options(bsp_record INTERFACE LINKER:--no-as-needed)
bsp_compile_by_folder(bsp_record)
bsp_publish(bsp_record record bsp-targets)

bsp_sources_in(assembler_sources trace/assembler)
add_executable(bsp-assemble ${assembler_sources})
target_include_directories(bsp-assemble PRIVATE src)
target_include_directories(bsp-assemble SYSTEM PRIVATE ${BSP_LIBDW_HEADERS})
target_compile_options(bsp-assemble PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(bsp-assemble PRIVATE bsp fmt::fmt Boost::headers ${BSP_LIBDW})
set_target_properties(bsp-assemble PROPERTIES INSTALL_RPATH "$ORIGIN/..")
bsp_compile_by_folder(bsp-assemble)
add_dependencies(bsp_record bsp-assemble)
install(TARGETS bsp-assemble RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/bsp)

# bsp rehearse preloads it, to learn that a program starts MPI.
add_library(bsp_mpi_detector MODULE src/trace/detector/mpi_detector.cpp)
set_target_properties(bsp_mpi_detector PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_compile_options(bsp_mpi_detector PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(bsp_mpi_detector PRIVATE -fno-sanitize=all LINKER:--as-needed)
install(TARGETS bsp_mpi_detector LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/bsp)

# The tool finds these by their names, which a parent project's CMAKE_DEBUG_POSTFIX would change.
set_target_properties(bsp_heap_counter bsp_mpi_detector bsp_record PROPERTIES DEBUG_POSTFIX "")
