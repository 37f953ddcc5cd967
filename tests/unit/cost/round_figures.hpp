#pragma once

#include <bsp/cost/gpu.hpp>
#include <bsp/cost/machine.hpp>

// Hardware on which a test can do the sums by hand.

namespace test {

inline bsp::Gpu round_card() {
  return {.name = "round",
          .memory_bytes = 1e10,
          .sms = 16,
          .fp64 = 1e12,
          .fp32 = 2e12,
          .bandwidth = 1e11,
          .h2d_bandwidth = 1e10,
          .d2h_bandwidth = 5e9,
          .alpha_seconds = 1e-5,
          .launch_seconds = 5e-6};
}

/// Nodes of 40 cores, with 4e10 flop/s and 4e10 bytes per second together. A message takes 1 ns a
/// byte between nodes and a tenth of that inside one, and a barrier takes no time.
inline bsp::Machine round_cluster() {
  bsp::Machine machine{.r = 1e9, .g = 8e-9};
  machine.node = {.ranks = 40, .memory_bytes = 1e12, .bandwidth = {{{1e6, 1e9}}}};
  machine.inside = {.l = {{{40, 0}}}, .message = {{{1, 1e-10}, {1e9, 0.1}}}};
  machine.between = {.l = {{{2, 0}}}, .message = {{{1, 1e-9}, {1e9, 1}}}, .node_bandwidth = 1e9};
  return machine;
}

}  // namespace test
