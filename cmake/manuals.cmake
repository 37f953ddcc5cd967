# The target bsp-manuals: man pages and shell completion, made from the programs' own definitions of
# their commands. apps/CMakeLists.txt includes this last; apps/manual/README.md describes the sources.

# The build has to run the programs. GCC 12's sanitizers cannot start under newer kernels' address
# randomisation.
if(CMAKE_CROSSCOMPILING OR BSP_SANITIZE)
  return()
endif()

file(GLOB generator_sources CONFIGURE_DEPENDS manual/*.cpp)
add_executable(bsp-manual-generator ${generator_sources})
target_link_libraries(bsp-manual-generator PRIVATE bsp_app_common)
target_compile_options(bsp-manual-generator PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(bsp-manual-generator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
bsp_compile_by_folder(bsp-manual-generator)

set(definitions "")
set(print_definitions "")
get_property(programs DIRECTORY PROPERTY BSP_INSTALLED_PROGRAMS)
foreach(program IN LISTS programs)
  list(APPEND definitions ${program}.json)
  list(APPEND print_definitions COMMAND ${program} --print-definition > ${program}.json)
endforeach()
# without_cmake.cmake writes these scripts.
if(PROJECT_IS_TOP_LEVEL)
  foreach(script IN ITEMS bspcc bspcxx bspc++ bsprun)
    list(APPEND programs ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${script})
    list(APPEND definitions ${script}.help)
    list(APPEND print_definitions COMMAND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${script} --help > ${script}.help)
  endforeach()
endif()

file(GLOB_RECURSE manual_texts CONFIGURE_DEPENDS *.md)
set(share ${PROJECT_BINARY_DIR}/share)
# For a reproducible build, CMake takes this from SOURCE_DATE_EPOCH.
string(TIMESTAMP manual_date %Y-%m-%d UTC)
add_custom_command(OUTPUT manuals.stamp
  ${print_definitions}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}/man ${share}/commands ${share}/bash-completion ${share}/zsh
  COMMAND bsp-manual-generator ${CMAKE_CURRENT_SOURCE_DIR} ${share} ${manual_date} ${definitions}
  COMMAND ${CMAKE_COMMAND} -E touch manuals.stamp
  DEPENDS bsp-manual-generator ${programs} ${manual_texts}
  COMMENT "Generating man pages and shell completion"
  VERBATIM)
add_custom_target(bsp-manuals ALL DEPENDS manuals.stamp)

install(DIRECTORY ${share}/man/man1 TYPE MAN)
install(DIRECTORY ${share}/bash-completion ${share}/zsh TYPE DATA)
# Under /usr, Debian's zsh looks only here.
if(EXISTS /etc/debian_version)
  install(DIRECTORY ${share}/zsh/site-functions/ DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
endif()
