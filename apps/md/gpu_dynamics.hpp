#pragma once

#include <memory>

#include "md/dynamics.hpp"

namespace apps::md {

/// Dynamics on a GPU. Each atom has a thread that computes all its pairs, so that no two threads
/// write one force, and no force has to go back to another rank.
[[nodiscard]] std::unique_ptr<Dynamics> make_gpu_dynamics(bsp::World& world, const Lattice& lattice,
                                                          double temperature);

}  // namespace apps::md
