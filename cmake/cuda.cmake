# Sets BSP_HAS_CUDA, and enables the language if so.

include(${CMAKE_CURRENT_LIST_DIR}/cuda_standard.cmake)

set(BSP_HAS_CUDA OFF)
# A project that includes this one has to enable the language itself, or could not link to it.
if(BSP_CUDA AND (PROJECT_IS_TOP_LEVEL OR CMAKE_CUDA_COMPILER_LOADED OR NOT BSP_CUDA STREQUAL "AUTO"))
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    # nvcc 12.0 miscompiles designated initialisers.
    find_package(CUDAToolkit 12.1 QUIET)
  endif()
  if(CMAKE_CUDA_COMPILER AND CUDAToolkit_FOUND)
    set(BSP_HAS_CUDA ON)
  elseif(NOT BSP_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "BSP_CUDA is on, but there is no CUDA toolkit of version 12.1 or later")
  elseif(CMAKE_CUDA_COMPILER)
    message(WARNING "bsp is built without CUDA, since ${CMAKE_CUDA_COMPILER} is not of a toolkit of version 12.1 or later")
  endif()
endif()

if(BSP_HAS_CUDA)
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # T4, A100 and H100, with PTX of the last for later cards. CUDA 13 has dropped the V100.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
    if(CUDAToolkit_VERSION VERSION_LESS 13)
      list(PREPEND CMAKE_CUDA_ARCHITECTURES 70-real)
    endif()
  endif()
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 20)
  if(BSP_WARNINGS_AS_ERRORS)
    add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:SHELL:-Werror all-warnings>")
  endif()
endif()

# Sets `variable` to a generated .cu file that includes the C++ `source`.
function(bsp_for_nvcc variable source)
  file(CONFIGURE OUTPUT for_nvcc/${source}.cu CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"\n")
  set(${variable} ${CMAKE_CURRENT_BINARY_DIR}/for_nvcc/${source}.cu PARENT_SCOPE)
endfunction()

# A library of kernels, written as C++ sources that compile with nvcc or without. With the toolkit,
# NAME_on_host is the same from the host compiler, for SimGrid and clang-tidy.
function(bsp_add_kernels name)
  add_library(${name} OBJECT)
  set(variants ${name})
  if(BSP_HAS_CUDA)
    foreach(source IN LISTS ARGN)
      bsp_for_nvcc(for_nvcc ${source})
      target_sources(${name} PRIVATE ${for_nvcc})
    endforeach()
    add_library(${name}_on_host OBJECT EXCLUDE_FROM_ALL ${ARGN})
    list(APPEND variants ${name}_on_host)
  else()
    target_sources(${name} PRIVATE ${ARGN})
    add_library(${name}_on_host ALIAS ${name})
  endif()
  foreach(variant IN LISTS variants)
    target_include_directories(${variant} PRIVATE .)
    target_link_libraries(${variant} PUBLIC bsp::gpu)
  endforeach()
endfunction()
