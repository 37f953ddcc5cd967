#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include <bsp/cost/machine.hpp>
#include <bsp/runtime/world.hpp>

namespace bsp {

/// The settings of `probe`.
///
///     const bsp::ProbeOptions options{.seconds = 2};
///     const bsp::Machine machine = bsp::probe(world, options);
///     if (world.rank() == 0) machine.save("machine.json");
struct ProbeOptions {
  /// The time to spend on sampling. Calibration and warm-up come on top of it.
  double seconds = 8;
  /// The largest h to time, in words of 8 bytes.
  std::size_t max_words = 32768;
  /// If true, each word is sent by a put of its own. Otherwise a rank sends one block to each
  /// partner.
  bool scattered = false;
  /// Called on rank 0 with the fraction done.
  std::function<void(double)> on_progress = nullptr;
};

/// Collective. Measures r by a DAXPY in the cache, on all ranks at once, and fits g and l to timed
/// h-relations. For the refined model it also measures the memory, and the links inside and between
/// nodes. Every rank gets the same Machine. The World should not be recording a ledger. Throws
/// UsageError unless `seconds` and `max_words` are above zero, or if ranks share worker threads.
[[nodiscard]] Machine probe(World& world, const ProbeOptions& options = {});

}  // namespace bsp
