#include <bsp/bsp.hpp>

#include "bench/cases.hpp"
#include "bench/harness/race.hpp"

// Supersteps with little or no data, whose time is dominated by the barrier.

namespace apps::bench {
namespace {

Comparison empty(bsp::World& world, const Plan& plan) {
  Race race(world, plan);
  race.ours({}, [&] { world.sync(); });
  race.two_sided({}, [](auto& messenger) { messenger.barrier(); });
  if (race.window(1) != nullptr) race.one_sided({}, [] {});
  return race.run();
}

Comparison sum_of_doubles(bsp::World& world, const Plan& plan) {
  // The terms change with every call, so that a stale value is detected.
  const double p = world.size();
  double turn = 0;
  const auto term = [&] { return ++turn + world.rank(); };
  bool is_right = true;
  const auto check = [&](double sum) {
    if (sum != (p * turn) + (p * (p - 1) / 2)) is_right = false;
  };
  Race race(world, plan);
  race.ours({}, [&] { check(bsp::all_reduce(world, term(), std::plus{})); });
  race.two_sided({}, [&](auto& messenger) { check(messenger.sum(term())); });
  const Comparison comparison = race.run();
  require_correct(is_right, "all_reduce");
  return comparison;
}

}  // namespace

std::vector<Case> word_cases() {
  return {
      {"empty", {.node = 0.6, .crowded = 1.5, .two_hosts = 1.15, .scale = 1.05}, empty},
      {"all_reduce of a double", {.node = 0.5, .two_hosts = 1.15, .scale = 1.1}, sum_of_doubles}};
}

}  // namespace apps::bench
