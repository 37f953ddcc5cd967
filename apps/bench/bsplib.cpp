#include <algorithm>
#include <numeric>
#include <random>

#include <bsp.h>

#include <bsp/bsp.hpp>

#include "bench/cases.hpp"

namespace apps::bench {
namespace {

/// Calls bsp_begin on first use. bsp_end is never called, since only process 0 would return from
/// it.
void begin_once() {
  [[maybe_unused]] static const bool has_begun = (bsp_begin(bsp_nprocs()), true);
}

Comparison empty(bsp::World& world, const Plan& plan) {
  begin_once();
  return compare(plan, {repeating([] { bsp_sync(); }), repeating([&] { world.sync(); })});
}

Comparison single_words(bsp::World& world, const Plan& plan) {
  constexpr int count = 65536;
  constexpr int word_bytes = sizeof(double);
  begin_once();
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::shuffle(indices, std::mt19937(world.rank()));
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0.5 + (1e6 * world.rank()));
  const int target = world.next_rank();

  std::vector<double> area(count);
  bsp_push_reg(area.data(), count * word_bytes);
  bsp_sync();
  bsp::Array<double> array(world, count);
  const auto in_bsplib = [&] {
    for (int i = 0; i < count; ++i)
      bsp_put(target, &values[i], area.data(), indices[i] * word_bytes, word_bytes);
    bsp_sync();
  };
  const auto in_cpp = [&array, &world, target, from = values.data(), to = indices.data()] {
    for (int i = 0; i < count; ++i) array.put(target, to[i], from[i]);
    world.sync();
  };
  const Comparison comparison = compare(plan, {repeating(in_bsplib), repeating(in_cpp)});
  require_correct(area[0] != 0 && std::ranges::equal(area, array), "bsp_put");
  bsp_pop_reg(area.data());
  bsp_sync();
  return comparison;
}

}  // namespace

std::vector<Case> bsplib_cases() {
  return {{"an idle bsp_sync", {.node = 1}, empty},
          {"65,536 bsp_puts of a word", {.node = 2.5}, single_words}};
}

}  // namespace apps::bench
