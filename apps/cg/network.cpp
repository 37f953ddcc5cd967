#include "cg/network.hpp"

#include "cg/matrix.hpp"

namespace apps::cg {
namespace {

void finish(bsp::Pending<void> pending, Meanwhile meanwhile) {
  meanwhile([&] { pending.test(); });
  pending.wait();
}

}  // namespace

BspNetwork::BspNetwork(bsp::World& world, const Matrix& matrix)
    : world_(world), halo_(world, matrix.rows.distribution, matrix.ghosts, "plan halo") {}

void BspNetwork::fetch_ghosts(std::span<const double> owned, std::span<double> ghosts,
                              const bsp::Site& site, Meanwhile meanwhile) {
  finish(halo_.start(owned, ghosts, site), meanwhile);
}

void BspNetwork::sum_during(std::span<double> terms, const bsp::Site& site, Meanwhile meanwhile) {
  finish(bsp::start_all_reduce(world_, terms, std::plus{}, site), meanwhile);
}

void BspNetwork::sum(std::span<double> terms, const bsp::Site& site) {
  bsp::all_reduce(world_, terms, std::plus{}, site);
}

}  // namespace apps::cg
