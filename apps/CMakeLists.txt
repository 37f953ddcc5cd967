find_package(CLI11 2.1 CONFIG REQUIRED)

add_library(bsp_app_common STATIC common/application.cpp common/command_line.cpp common/result.cpp)
target_include_directories(bsp_app_common PUBLIC .)
target_link_libraries(bsp_app_common
  PUBLIC bsp::bsp fmt::fmt
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

add_library(bsp_app_io STATIC
  io/line_share.cpp io/matrix_market.cpp io/matrix_market_banner.cpp io/numbers.cpp io/output.cpp)
target_link_libraries(bsp_app_io PUBLIC bsp_app_common)

add_library(bsp_app_cg STATIC cg/halo.cpp cg/matrix.cpp cg/problem.cpp cg/solver.cpp)
target_link_libraries(bsp_app_cg PUBLIC bsp_app_io Eigen3::Eigen)

function(bsp_add_program name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
  install(TARGETS ${name})
endfunction()

bsp_add_program(bsp-tool bsp_app_common tool/main.cpp tool/predict.cpp tool/probe.cpp tool/show.cpp)
set_target_properties(bsp-tool PROPERTIES OUTPUT_NAME bsp)
bsp_add_program(bsp-cg bsp_app_cg cg/main.cpp)
bsp_add_program(bsp-bench bsp_app_cg
  bench/main.cpp bench/mpi_exchange.cpp bench/recording.cpp bench/supersteps.cpp bench/timing.cpp)
