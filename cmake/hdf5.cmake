# Sets BSP_HAS_HDF5. A serial library suffices, and a parallel one does no harm. CMake's own module
# would need a C compiler, and would make every user of bsp find HDF5 again.

if(NOT BSP_HDF5)
  return()
endif()
set(hdf5_places HINTS ${HDF5_ROOT} ENV HDF5_ROOT ENV HDF5_DIR)
find_path(BSP_HDF5_HEADERS H5Ppublic.h ${hdf5_places} PATH_SUFFIXES include hdf5/serial DOC "HDF5's headers")
find_library(BSP_HDF5_LIBRARY hdf5 ${hdf5_places} PATH_SUFFIXES lib lib64 hdf5/serial DOC "HDF5's C library")
if(BSP_HDF5_HEADERS AND BSP_HDF5_LIBRARY)
  # It came with 1.10.7 and 1.12.1.
  file(STRINGS ${BSP_HDF5_HEADERS}/H5Ppublic.h is_recent REGEX H5Pset_file_locking LIMIT_COUNT 1)
endif()

if(is_recent)
  set(BSP_HAS_HDF5 ON)
elseif(BSP_HDF5 STREQUAL "AUTO")
  message(STATUS "bsp: without HDF5 1.10.7 or later, there will be no checkpoints")
else()
  message(FATAL_ERROR "BSP_HDF5 is on, but there is no HDF5 1.10.7 or later; HDF5_ROOT says where to look")
endif()
