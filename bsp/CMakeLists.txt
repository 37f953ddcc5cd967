add_library(bsp
  src/collectives/broadcast.cpp
  src/collectives/exchange.cpp
  src/collectives/parts.cpp
  src/collectives/reduce.cpp
  src/collectives/scan.cpp
  src/collectives/shipping.cpp
  src/core/buffer.cpp
  src/core/clock.cpp
  src/core/input_file.cpp
  src/core/output_file.cpp
  src/core/settings.cpp
  src/core/system.cpp
  src/core/version.cpp
  src/cost/clocks.cpp
  src/cost/fitting.cpp
  src/cost/json_fields.cpp
  src/cost/ledger.cpp
  src/cost/ledger_file.cpp
  src/cost/ledger_lines.cpp
  src/cost/ledger_records.cpp
  src/cost/machine.cpp
  src/cost/prediction.cpp
  src/cost/profile.cpp
  src/cost/units.cpp
  src/distribution/distributed_array.cpp
  src/distribution/distribution.cpp
  src/distribution/halo.cpp
  src/interop/mpi.cpp
  src/probe/probe.cpp
  src/report/json.cpp
  src/report/table.cpp
  src/report/text.cpp
  src/runtime/array_access.cpp
  src/runtime/array_handle.cpp
  src/runtime/channel.cpp
  src/runtime/container.cpp
  src/runtime/context.cpp
  src/runtime/engine.cpp
  src/runtime/environment.cpp
  src/runtime/family.cpp
  src/runtime/flow.cpp
  src/runtime/handle.cpp
  src/runtime/inbox.cpp
  src/runtime/outbox.cpp
  src/runtime/queue_handle.cpp
  src/runtime/record_block.cpp
  src/runtime/recorder.cpp
  src/runtime/registry.cpp
  src/runtime/sendable.cpp
  src/runtime/session.cpp
  src/runtime/site_table.cpp
  src/runtime/split.cpp
  src/runtime/stream.cpp
  src/runtime/wording.cpp
  src/runtime/world.cpp
  src/transport/mpi/cluster_transport.cpp
  src/transport/mpi/communicator.cpp
  src/transport/mpi/communicator_boost.cpp
  src/transport/mpi/courier.cpp
  src/transport/mpi/fabric.cpp
  src/transport/mpi/mpi_job.cpp
  src/transport/mpi/node_map.cpp
  src/transport/mpi/node_transport.cpp
  src/transport/mpi/requests.cpp
  src/transport/mpi/rounds.cpp
  src/transport/shared_segment.cpp
  src/transport/subtrees.cpp
)
add_library(bsp::bsp ALIAS bsp)

set_target_properties(bsp PROPERTIES POSITION_INDEPENDENT_CODE ON VERSION ${PROJECT_VERSION})
target_compile_features(bsp PUBLIC cxx_std_20)
# Without it, position-independent code may not inline calls to the library's own functions.
target_compile_options(bsp PRIVATE -fno-semantic-interposition)
# A tight loop that straddles two fetch blocks can take half as long again.
target_compile_options(bsp PRIVATE -falign-loops=32)
target_include_directories(bsp
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_link_libraries(bsp
  PUBLIC MPI::MPI_CXX
  PRIVATE Boost::mpi fmt::fmt
          $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_source_files_properties(src/core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS BSP_VERSION="${PROJECT_VERSION}")

install(TARGETS bsp EXPORT bsp-targets)
install(DIRECTORY include/bsp TYPE INCLUDE)
