find_package(CLI11 2.1 CONFIG REQUIRED)

add_library(bsp_app_common STATIC common/application.cpp common/command_line.cpp common/result.cpp)
target_include_directories(bsp_app_common PUBLIC .)
target_link_libraries(bsp_app_common
  PUBLIC bsp::bsp fmt::fmt
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

add_library(bsp_app_io STATIC
  io/edge_list.cpp io/line_share.cpp io/matrix_market.cpp io/matrix_market_banner.cpp
  io/numbers.cpp io/output.cpp)
target_link_libraries(bsp_app_io PUBLIC bsp_app_common)

add_library(bsp_app_cg STATIC cg/matrix.cpp cg/problem.cpp cg/solver.cpp)
target_link_libraries(bsp_app_cg PUBLIC bsp_app_io Eigen3::Eigen)

add_library(bsp_app_sort STATIC sort/keys.cpp sort/sample_sort.cpp sort/steps.cpp)
target_link_libraries(bsp_app_sort PUBLIC bsp_app_common)

add_library(bsp_app_graph STATIC graph/algorithms.cpp graph/graph.cpp)
target_link_libraries(bsp_app_graph PUBLIC bsp_app_io bsp_app_sort)

add_library(bsp_app_matmul STATIC matmul/summa.cpp)
target_link_libraries(bsp_app_matmul PUBLIC bsp_app_common Eigen3::Eigen)

add_library(bsp_app_heat STATIC heat/plate.cpp)
target_link_libraries(bsp_app_heat PUBLIC bsp_app_common)

function(bsp_add_program name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
  install(TARGETS ${name})
endfunction()

bsp_add_program(bsp-tool bsp_app_common tool/main.cpp tool/predict.cpp tool/probe.cpp tool/show.cpp)
set_target_properties(bsp-tool PROPERTIES OUTPUT_NAME bsp)
foreach(application cg graph heat matmul sort)
  bsp_add_program(bsp-${application} bsp_app_${application} ${application}/main.cpp)
endforeach()
bsp_add_program(bsp-bench "bsp_app_cg;bsp_app_sort"
  bench/collectives.cpp bench/main.cpp bench/mpi_exchange.cpp bench/recording.cpp bench/sorting.cpp
  bench/supersteps.cpp bench/timing.cpp)

foreach(example hello inner_product ring word_count)
  add_executable(example-${example} examples/${example}.cpp)
  target_link_libraries(example-${example} PRIVATE bsp::bsp)
endforeach()
