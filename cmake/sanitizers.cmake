add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${BSP_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
add_link_options(-fsanitize=${BSP_SANITIZE})
# The only fences order memory between processes, which ThreadSanitizer does not look at.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-tsan>)

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND BSP_SANITIZE MATCHES "address")
  set(BSP_HAS_FUZZERS ON)
endif()
