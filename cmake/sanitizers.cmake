add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${BSP_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
add_link_options(-fsanitize=${BSP_SANITIZE})

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND BSP_SANITIZE MATCHES "address")
  set(BSP_HAS_FUZZERS ON)
endif()
