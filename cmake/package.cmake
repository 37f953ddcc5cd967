include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/bsp)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/bsp-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(EXPORT bsp-targets NAMESPACE bsp:: DESTINATION ${package_directory})
install(FILES cmake/bsp-config.cmake cmake/cuda_standard.cmake ${PROJECT_BINARY_DIR}/bsp-config-version.cmake
        DESTINATION ${package_directory})
