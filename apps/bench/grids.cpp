#include <algorithm>
#include <list>

#include <fmt/format.h>

#include "bench/cases.hpp"
#include "bench/harness/mpi_ghosts.hpp"

// The ghost exchange of a Grid, beside the best of MPI's subarray types and packing by hand.
// Where both send the same messages over TCP, the difference is the time of bsp's checks.

namespace apps::bench {
namespace {

struct GridCase {
  const char* name;
  bsp::GridOptions<3> options;
  std::size_t field_count = 1;
};

/// Each rank has a cube of side^3 points.
Comparison race_ghosts(bsp::World& world, const Plan& plan, const GridCase& chosen, int side) {
  bsp::Point<3> size{};
  std::ranges::transform(bsp::Grid<3>(world, 1 << 20, chosen.options).ranks(), size.begin(),
                         [side](int ranks) { return bsp::Index{ranks} * side; });
  const bsp::Grid<3> grid(world, size, chosen.options);
  bsp::Field<double, 3> initial(grid, -1);
  grid.owned().for_each([&](bsp::Index i, bsp::Index j, bsp::Index k) {
    initial(i, j, k) = static_cast<double>((((i * size[1]) + j) * size[2]) + k);
  });
  std::vector fields(chosen.field_count, initial);
  std::vector<double*> values;
  values.reserve(fields.size());
  for (auto& field : fields) values.push_back(field.values().data());

  std::vector<Repeat> sides{repeating([&] { grid.fill_ghosts(fields); })};
  std::list<MpiGhosts> ways;
  for (const auto packing : {MpiGhosts::Packing::by_hand, MpiGhosts::Packing::subarrays}) {
    ways.emplace_back(grid, chosen.options, packing);
    if (chosen.options.stencil == bsp::Stencil::box)
      ways.emplace_back(grid, chosen.options, packing, true);
  }
  for (MpiGhosts& way : ways) sides.push_back(repeating([&] { way.exchange(values); }));

  sides[0](1);
  const bsp::Field<double, 3> filled = fields.back();
  for (const Repeat& exchange : sides) {
    std::ranges::copy(initial.values(), fields.back().values().begin());
    exchange(2);
    require_correct(std::ranges::equal(fields.back().values(), filled.values()), "a grid's ghosts");
  }
  Contenders contenders(sides[0], sides[1]);
  contenders.other_baselines.assign(sides.begin() + 2, sides.end());
  return compare(plan, contenders);
}

}  // namespace

std::vector<Case> grid_cases() {
  using enum bsp::Stencil;
  const std::array<GridCase, 5> all{
      {{"star", {}},
       {"star, cut across rows", {.ranks = {1, 1, 0}}},
       {"star, periodic", {.periodic = true}},
       {"box, periodic", {.stencil = box, .periodic = true}},
       {"box of 2, periodic, 3 fields", {.ghosts = 2, .stencil = box, .periodic = true}, 3}}};
  std::vector<Case> cases;
  for (const GridCase& chosen : all) {
    for (const int side : {16, 64, 128}) {
      cases.push_back({fmt::format("{}^3, {}", side, chosen.name),
                       {.node = 1, .two_hosts = 1},
                       [chosen, side](bsp::World& world, const Plan& plan) {
                         return race_ghosts(world, plan, chosen, side);
                       }});
    }
  }
  return cases;
}

}  // namespace apps::bench
