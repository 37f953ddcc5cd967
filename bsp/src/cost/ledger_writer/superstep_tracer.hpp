#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <bsp/core/bytes.hpp>

#include "cost/ledger_writer/traffic_counter.hpp"

namespace bsp::detail {

/// The recorder of MPI calls, as the runtime sees it. The runtime tells it of each superstep, which
/// then stands in the program's ledger in place of the MPI calls that carried it.
class SuperstepTracer {
 public:
  /// The C function, without arguments, that returns this process's tracer, or null if MPI calls
  /// are not being recorded. It is looked up by name, since the recorder may be preloaded.
  static constexpr const char* finder_name = "bsp_superstep_tracer_2";

  /// One rank's part in a superstep. Its ranks are those of MPI_COMM_WORLD.
  struct Superstep {
    std::string_view label;
    std::string_view source;
    std::string_view phase;
    std::string_view collective;
    /// The ranks that synced, or this rank's neighbours.
    std::span<const int> ranks;
    bool is_among_neighbours;
    /// The same on all these ranks, and different for exchanges that may be open at once.
    std::uint64_t channel;
    double flops;
    double memory_bytes;
    Counts counts;
    std::span<const TrafficCounter::Amount> messages;
    std::uint64_t bytes_to_each;
    std::optional<OverlappedWork> overlap;
    bool is_tested;
    /// What `GpuLog::pack` makes of the rank's GPU operations, under the key 0. Empty if it had
    /// none.
    Bytes gpu_log;
    /// The part of its compute that it waited for a GPU.
    Nanoseconds gpu_wait;
  };

  SuperstepTracer() = default;
  SuperstepTracer(const SuperstepTracer&) = delete;
  SuperstepTracer& operator=(const SuperstepTracer&) = delete;
  virtual ~SuperstepTracer() = default;

  /// Includes `set_in_runtime(false)`.
  virtual void add_superstep(const Superstep& step) = 0;
  /// Takes time that was spent on emulating a GPU off the present compute.
  virtual void exclude(Nanoseconds time) = 0;
  /// Whole lines, such as parameters, that go into the ledger as they are.
  virtual void add_lines(Bytes lines) = 0;
};

}  // namespace bsp::detail
