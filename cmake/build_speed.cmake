# What makes a build quick: unity builds, and ccache.

# Most of a file's compile time goes on the headers and templates that its neighbours use too, so a
# folder is compiled as one file; in bsp/src, a top-level folder with all below it. Names that are
# local to a file must thus differ within such a folder.
function(bsp_compile_by_folder target)
  if(NOT BSP_UNITY_BUILD)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes an included source for a header, in which a type of an unnamed namespace is suspect.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    string(REPLACE "${CMAKE_CURRENT_SOURCE_DIR}/" "" path ${source})
    string(REGEX REPLACE "^src/([^/]+)/.*" "\\1/" path ${path})
    cmake_path(GET path PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  find_program(BSP_CCACHE ccache)
  # ccache fails every compile if it cannot make its folder in the user's home.
  execute_process(COMMAND test -w "$ENV{HOME}" RESULT_VARIABLE home_is_read_only)
  if(BSP_CCACHE AND NOT home_is_read_only)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${BSP_CCACHE})
  endif()
endif()
