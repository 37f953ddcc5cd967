# For users without CMake: files for pkg-config, and bspcc, bspcxx and bsprun. The installed ones find
# the prefix from where they lie, so it can move.

# Sets `variable` to what a link needs after bsp's own libraries.
function(bsp_link_flags variable)
  set(flags ${MPI_CXX_LINK_FLAGS} ${MPI_CXX_LIBRARIES})
  if(NOT BUILD_SHARED_LIBS)
    foreach(library IN LISTS ARGN BSP_RUNTIME_LIBRARIES BSP_BOOST_MPI_LIBRARIES)
      list(PREPEND flags $<TARGET_LINKER_FILE:${library}>)
    endforeach()
  endif()
  string(JOIN " " flags ${flags} -lstdc++ -lm -ldl -pthread)
  set(${variable} "${flags}" PARENT_SCOPE)
endfunction()
bsp_link_flags(dependencies)

# Fills in @variables@ now, and generator expressions later.
function(bsp_generate template output)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${template})
  file(READ ${template} text)
  string(CONFIGURE "${text}" text @ONLY)
  file(GENERATE OUTPUT ${output} CONTENT "${text}" ${ARGN})
endfunction()

set(executable FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
               WORLD_READ WORLD_EXECUTE)
set(wrappers ${PROJECT_SOURCE_DIR}/apps/wrappers)
set(for_install ${PROJECT_BINARY_DIR}/for_install)

function(bsp_add_compiler wrapper compiler_variable compiler)
  set(includedir ${PROJECT_SOURCE_DIR}/bsp/include)
  set(libdir ${PROJECT_BINARY_DIR}/bsp)
  bsp_generate(${wrappers}/bspcc.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${wrapper} ${executable})
  file(RELATIVE_PATH includedir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  file(RELATIVE_PATH libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  bsp_generate(${wrappers}/bspcc.in ${for_install}/${wrapper})
  install(PROGRAMS ${for_install}/${wrapper} TYPE BIN)
endfunction()

function(bsp_add_pkg_config name description cflags libs)
  file(RELATIVE_PATH includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  bsp_generate(${PROJECT_SOURCE_DIR}/cmake/bsp.pc.in ${for_install}/${name}.pc)
  install(FILES ${for_install}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

bsp_add_compiler(bspcc BSPLIB_CC cc)
bsp_add_compiler(bspcxx BSPLIB_CXX c++)
bsp_add_compiler(bspc++ BSPLIB_CXX c++)
bsp_generate(${wrappers}/bsprun.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bsprun ${executable})
install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bsprun TYPE BIN)

list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
list(TRANSFORM MPI_CXX_COMPILE_DEFINITIONS PREPEND -D OUTPUT_VARIABLE mpi_definitions)
string(JOIN " " cxx_flags -std=c++20 -fstack-clash-protection ${mpi_includes} ${mpi_definitions})
bsp_add_pkg_config(bsp-runtime "The bsp runtime, without prediction" "${cxx_flags}" "-lbsp_runtime ${dependencies}")
bsp_add_pkg_config(bsp-bsplib "BSPlib on the bsp runtime" "" "-lbsp_bsplib -lbsp_runtime ${dependencies}")
if(BSP_HAS_HDF5 AND NOT BUILD_SHARED_LIBS)
  cmake_path(GET BSP_HDF5_LIBRARY PARENT_PATH hdf5_folder)
  set(hdf5_flags "${BSP_HDF5_LIBRARY} -Wl,-rpath,${hdf5_folder}")
endif()
bsp_add_pkg_config(bsp-checkpoint "The bsp runtime, with checkpoints" "${cxx_flags}"
                   "-lbsp_checkpoint -lbsp_runtime ${hdf5_flags} ${dependencies}")
if(NOT BSP_RUNTIME_ONLY)
  bsp_link_flags(all_dependencies ${BSP_COST_LIBRARIES})
  bsp_add_pkg_config(bsp "${PROJECT_DESCRIPTION}" "${cxx_flags}" "-lbsp -lbsp_checkpoint -lbsp_runtime ${hdf5_flags} ${all_dependencies}")
  if(BSP_HAS_CUDA AND NOT BUILD_SHARED_LIBS)
    set(cuda_flags "${CUDA_cudart_static_LIBRARY} -lrt")
  endif()
  bsp_add_pkg_config(bsp-gpu "bsp, with kernels on a GPU or its emulation" "${cxx_flags}"
                     "-lbsp_gpu -lbsp -lbsp_checkpoint -lbsp_runtime ${cuda_flags} ${hdf5_flags} ${all_dependencies}")
endif()
