include(CMakeFindDependencyMacro)

set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "MPI's C++ bindings left the standard with MPI 3")
find_dependency(MPI COMPONENTS CXX)
find_dependency(Boost 1.74 CONFIG COMPONENTS context mpi)
find_dependency(Threads)
find_dependency(muparser 2.3 CONFIG)
find_dependency(fmt 9 CONFIG)
find_dependency(simdjson CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/cuda_standard.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/bsp-targets.cmake)
