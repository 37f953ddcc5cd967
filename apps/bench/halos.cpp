#include <random>
#include <set>

#include "bench/cases.hpp"
#include "bench/harness/halo_race.hpp"

// Planned exchanges with neighbours, beside the best of MPI's three ways to write them.

namespace apps::bench {
namespace {

enum class HaloForm : std::uint8_t { face, scattered, blocking, puts };

/// A random half of twice as many.
std::vector<std::int64_t> scattered_indices(std::size_t count) {
  std::vector<std::int64_t> places;
  std::ranges::sample(first_indices(2 * count), std::back_inserter(places),
                      static_cast<std::ptrdiff_t>(count), std::mt19937(count));
  return places;
}

Comparison puts_on_ring(bsp::World& world, const Plan& plan, HaloRace& race, std::size_t count) {
  bsp::World ring = world.neighbourhood({world.next_rank()});
  bsp::Array<double> ghosts(ring, std::span(race.ghosts));
  const auto targets = ring_targets(world, count);
  return race.run(plan, [&] {
    for (const auto& [target, first] : targets)
      ghosts.put_unbuffered(target, first, std::span(race.owned).first(count));
    ring.sync();
  });
}

auto on_ring(HaloForm form, std::size_t size_bytes) {
  return [form, count = size_bytes / sizeof(double)](bsp::World& world, const Plan& plan) {
    HaloRace race(world, 2 * count,
                  of_ring_neighbours(world, 2 * count,
                                     form == HaloForm::scattered ? scattered_indices(count)
                                                                 : first_indices(count)));
    if (form == HaloForm::puts) return puts_on_ring(world, plan, race, count);
    if (form == HaloForm::blocking)
      return race.run(plan, [&] { race.ours.exchange(race.owned, race.ghosts); });
    return race.run(plan, [&] { race.ours.start(race.owned, race.ghosts).wait(); });
  };
}

/// Each rank has a cube of a periodic grid, and needs the layer of points around it.
Comparison around_cube(bsp::World& world, const Plan& plan) {
  constexpr int side = 16;
  const std::vector<int> ranks = bsp::balanced_grid(world.size(), 3);
  std::set<std::int64_t> needed;
  for (int point = 0; point < (side + 2) * (side + 2) * (side + 2); ++point) {
    int owner = 0;
    int place = 0;
    for (int axis = 0, rest = point, rank_stride = 1, stride = 1; axis < 3; ++axis) {
      const int length = side * ranks[axis];
      const int at =
          ((world.rank() / rank_stride % ranks[axis] * side) + (rest % (side + 2)) - 1 + length) %
          length;
      owner += at / side * rank_stride;
      place += at % side * stride;
      rest /= side + 2;
      rank_stride *= ranks[axis];
      stride *= side;
    }
    if (owner != world.rank()) needed.insert((std::int64_t{owner} * side * side * side) + place);
  }
  HaloRace race(world, std::size_t{side} * side * side, {needed.begin(), needed.end()});
  return race.run(plan, [&] { race.ours.start(race.owned, race.ghosts).wait(); });
}

/// In each step one rank of a ring comes late. The next to do so is far away, since a delay that
/// moved from neighbour to neighbour would add up as under a barrier.
auto with_late_rank(bool has_barrier) {
  return [has_barrier](bsp::World& world, const Plan& plan) {
    constexpr double delay_seconds = 200e-6;
    HaloRace race(world, 128, of_ring_neighbours(world, 128, first_indices(128)));
    const auto dawdle = [&world](int step) {
      if (step * std::int64_t{(world.size() / 4) + 1} % world.size() != world.rank()) return;
      for (const double start = MPI_Wtime(); MPI_Wtime() - start < delay_seconds;) {
      }
    };
    const auto in_bsp = [&, step = 0]() mutable {
      dawdle(step++);
      has_barrier ? race.ours.exchange(race.owned, race.ghosts)
                  : race.ours.start(race.owned, race.ghosts).wait();
    };
    return race.run(plan, in_bsp, [&, step = 0](MpiHalo::Way way) mutable {
      dawdle(step++);
      race.theirs.exchange(way, race.owned);
    });
  };
}

}  // namespace

std::vector<Case> halo_cases() {
  const std::array<std::pair<std::string, std::size_t>, 5> sizes{{{"64 B", 64},
                                                                  {"1 KiB", 1 << 10},
                                                                  {"16 KiB", 16 << 10},
                                                                  {"128 KiB", 128 << 10},
                                                                  {"2 MiB", 2 << 20}}};
  const std::array<std::pair<std::string, HaloForm>, 4> forms{
      {{"start, a face of ", HaloForm::face},
       {"start, scattered ", HaloForm::scattered},
       {"exchange, a face of ", HaloForm::blocking},
       {"neighbourhood, puts of ", HaloForm::puts}}};
  std::vector<Case> cases;
  for (const auto& [name, form] : forms) {
    for (const auto& [size, bytes] : sizes) {
      const Goals goals{.node = bytes <= 16 << 10 ? 0.7 : 1, .crowded = 1.1, .two_hosts = 1.05};
      cases.push_back(
          {name + size, form <= HaloForm::scattered ? goals : Goals{}, on_ring(form, bytes)});
    }
  }
  cases.push_back({"start, 26 neighbours of 16^3", {.scale = 1.05}, around_cube});
  cases.push_back({"start, one rank late", {.scale = 1.05}, with_late_rank(false)});
  cases.push_back({"exchange, one rank late", {}, with_late_rank(true)});
  return cases;
}

}  // namespace apps::bench
