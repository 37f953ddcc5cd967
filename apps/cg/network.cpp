#include "cg/network.hpp"

#include "cg/matrix.hpp"

namespace apps::cg {

BspNetwork::BspNetwork(bsp::World& world, const Matrix& matrix)
    : world_(world), halo_(world, matrix.rows.distribution, matrix.ghosts, "plan halo") {}

void BspNetwork::fetch_ghosts(std::span<const double> owned, std::span<double> ghosts,
                              const bsp::Site& site) {
  halo_.exchange(owned, ghosts, site);
}

void BspNetwork::sum(std::span<double> terms, const bsp::Site& site) {
  bsp::all_reduce(world_, terms, std::plus{}, site);
}

}  // namespace apps::cg
