add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor -Wold-style-cast
                    -Woverloaded-virtual -Wformat=2)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees an overlapping copy in every "literal" + std::string.
  add_compile_options(-Wno-restrict)
endif()
if(BSP_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
