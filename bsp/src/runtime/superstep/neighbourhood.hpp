#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/superstep/engine.hpp"

namespace bsp::detail {

struct NeighbourChannel {
  std::shared_ptr<Channel> channel;
  /// The maximum of the ranks' `number`.
  std::uint32_t largest_number;
};

/// Collective, inside the `finish` of a collective on `parent`: makes a channel to `neighbours`.
/// They must be sorted, and each must name this rank too. `scope` is as in Channel::Identity.
[[nodiscard]] NeighbourChannel connect_neighbours(Engine& parent, std::vector<int> neighbours,
                                                  std::string scope, std::uint32_t number = 0);

}  // namespace bsp::detail
