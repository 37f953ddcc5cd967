# With BSP_SIMULATE, each program NAME also has a target NAME-simulated: a module in simulated/ that
# SimGrid's smpirun loads once for each rank. Only the sources that include mpi.h are compiled again.

find_path(SMPI_INCLUDE_DIR smpi_helpers.h PATH_SUFFIXES smpi REQUIRED)
find_library(SIMGRID_LIBRARY simgrid REQUIRED)

add_library(SimGrid::smpi INTERFACE IMPORTED)
target_include_directories(SimGrid::smpi INTERFACE ${SMPI_INCLUDE_DIR})
target_link_libraries(SimGrid::smpi INTERFACE ${SIMGRID_LIBRARY})
