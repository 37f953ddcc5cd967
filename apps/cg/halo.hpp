#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <bsp/runtime/array.hpp>

#include "common/blocks.hpp"

namespace apps::cg {

/// Fetches the same entries of a distributed vector again and again, sending values only.
class Halo {
 public:
  /// Collective. `needed` are other ranks' indices, in rising order.
  Halo(bsp::World& world, const Blocks& blocks, std::span<const std::int64_t> needed);

  /// One superstep. `vector` is this rank's entries, then room for the needed ones.
  void exchange(bsp::Array<double>& vector, bsp::Site site);

 private:
  struct Delivery {
    int rank;
    std::size_t place;
    std::vector<std::int64_t> indices;
  };

  bsp::World* world_;
  std::vector<Delivery> deliveries_;
  std::vector<double> packed_;
};

}  // namespace apps::cg
