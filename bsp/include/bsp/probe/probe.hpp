#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include <bsp/cost/machine.hpp>
#include <bsp/runtime/world.hpp>

namespace bsp {

struct ProbeOptions {
  /// The time to spend on measuring.
  double seconds = 8;
  /// The largest h.
  std::size_t max_words = 32768;
  /// Send each word by a put of its own. Otherwise a rank sends one block to each partner.
  bool scattered = false;
  /// Called on rank 0 with the fraction done.
  std::function<void(double)> on_progress = nullptr;
};

/// Collective: measures r by a DAXPY in the cache, on all ranks at once, and fits g and l to timed
/// h-relations; and, for the refined model, the memory and the links inside and between nodes.
/// Every rank gets the same Machine. The World should not be recording.
[[nodiscard]] Machine probe(World& world, const ProbeOptions& options = {});

}  // namespace bsp
