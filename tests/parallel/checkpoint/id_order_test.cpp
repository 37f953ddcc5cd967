#include "checkpoint/items/id_order.hpp"

#include <algorithm>
#include <limits>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using IdOrder = test::Parallel;

TEST_ON_RANKS(IdOrder, GivesEachIdAPlaceOfItsOwnHoweverTheyAreSpread) {
  using Limits = std::numeric_limits<std::int64_t>;
  const std::vector<std::int64_t (*)(std::int64_t)> spreads{
      [](std::int64_t i) { return (i * 7 % 200) - 50; },
      // As consecutive numbers would, these span 200.
      [](std::int64_t i) { return i == 5 ? 6 : i; }, [](std::int64_t) { return std::int64_t{3}; },
      [](std::int64_t i) { return i == 0   ? Limits::max()
                                  : i == 1 ? Limits::min()
                                           : i; },
      [](std::int64_t i) { return (std::int64_t{1} << (i % 60)) + i; }};
  on_all_ranks([&](World& world) {
    for (const auto id_of : spreads) {
      std::vector<std::int64_t> ids;
      for (int i = world.rank(); i < 200; i += world.size()) ids.push_back(id_of(i));
      const std::vector<std::size_t> places = bsp::detail::places_in_id_order(world, ids, 200);
      std::vector<std::int64_t> all_ids = bsp::all_gather(world, ids).to_vector();
      const auto all_places = bsp::all_gather(world, places).to_vector();
      std::vector<std::int64_t> placed(200, -777);
      for (std::size_t i = 0; i < 200; ++i) placed.at(all_places[i]) = all_ids[i];
      std::ranges::sort(all_ids);
      EXPECT_EQ(placed, all_ids);
    }
  });
}

}  // namespace
