include(CMakePackageConfigHelpers)

set(boost_components context)
if(TARGET Boost::serialization)
  list(APPEND boost_components serialization)
endif()
if(BSP_HAS_BOOST_MPI)
  list(APPEND boost_components mpi)
endif()
configure_file(cmake/bsp-config.cmake.in bsp-config.cmake @ONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/bsp-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/bsp)
install(EXPORT bsp-runtime-targets NAMESPACE bsp:: DESTINATION ${package_directory})
if(NOT BSP_RUNTIME_ONLY)
  install(EXPORT bsp-targets NAMESPACE bsp:: DESTINATION ${package_directory})
endif()
install(FILES ${PROJECT_BINARY_DIR}/bsp-config.cmake ${PROJECT_BINARY_DIR}/bsp-config-version.cmake
              cmake/cuda_standard.cmake
        DESTINATION ${package_directory})

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
include(cmake/without_cmake.cmake)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
# docs/site is the generator of the manual's site. The manual links to ../apps/examples.
install(DIRECTORY docs TYPE DOC PATTERN site EXCLUDE)
install(DIRECTORY apps/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/apps)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The bsp project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What it takes to run a job, and to build a program against the library.
set(debian_packages g++ pkg-config libboost-context-dev libboost-serialization-dev libmuparser-dev
                    libfmt-dev libsimdjson-dev)
if(BSP_OPEN_MPI_HEADER)
  list(APPEND debian_packages openmpi-bin libopenmpi-dev)
else()
  list(APPEND debian_packages mpich libmpich-dev)
endif()
if(BSP_HAS_HDF5)
  list(APPEND debian_packages libhdf5-dev)
endif()
if(BSP_HAS_BOOST_MPI)
  list(APPEND debian_packages libboost-mpi-dev)
endif()
list(JOIN debian_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake, libeigen3-dev")
include(CPack)
