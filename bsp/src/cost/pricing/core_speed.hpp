#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/ledger.hpp>
#include <bsp/cost/machine.hpp>
#include <bsp/cost/recording.hpp>

// Rescales compute times from the machine that recorded them to the target machine.

namespace bsp::detail {

/// The flop rate and the memory bandwidth that one rank gets.
struct CoreSpeed {
  double r;
  double bytes_per_second;
  /// How much more the other busy cores slow a DAXPY than they slow ordinary code.
  double contention = 1;

  /// The speed when `busy_cores` of the node's cores each work on `set_bytes`. `loaded_r` is the
  /// flop rate with all cores busy.
  [[nodiscard]] static CoreSpeed on(double loaded_r, const Node& node, int busy_cores,
                                    double set_bytes);

  [[nodiscard]] double roofline_seconds(double flops, double bytes) const {
    return std::max(flops / r, bytes / bytes_per_second);
  }
  /// Converts `seconds` measured on `recorder` to this core. The part that `bytes` of memory
  /// traffic explains scales with the bandwidth, and the rest with the flop rate, less
  /// `contention`.
  [[nodiscard]] double rescale(double seconds, double bytes, const CoreSpeed& recorder) const;
};

/// The product, or the largest int.
[[nodiscard]] int cores_for(int ranks, int threads);

/// Estimates the memory that a rank accesses repeatedly: the declared bytes of one superstep of
/// each repeated label, limited to the rank's data size. That size alone may include memory used
/// only during set-up.
[[nodiscard]] double working_set_bytes(const Ledger& ledger);

[[nodiscard]] Recording recording_of(const Ledger& ledger);

/// The speed of the recording core. It comes from the target's probe if that ran on the same
/// processor, since the probe measures for longer. Empty if the ledger has no rates.
[[nodiscard]] std::optional<CoreSpeed> recorder_speed(const Recording& recording,
                                                      const Machine& target, const Node& node);

/// The time of a rank with `target_threads`, as a fraction of that of one thread doing all its
/// work. By Amdahl's law, with the serial part that `busy_threads` shows; a recording with one
/// thread is taken to have none.
[[nodiscard]] double threaded_fraction(const Recording& recording, int target_threads);

/// A warning, unless the compute was timed on the processor of `target`.
[[nodiscard]] std::optional<std::string> caveat_on_processor(const Recording& recording,
                                                             const Machine& target);

}  // namespace bsp::detail
