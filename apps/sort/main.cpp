#include <algorithm>

#include <fmt/format.h>

#include <bsp/bsp.hpp>
#include <bsp/report/table.hpp>

#include "common/application.hpp"
#include "common/result.hpp"
#include "sort/keys.hpp"
#include "sort/sample_sort.hpp"

namespace {

using namespace apps;

struct Arguments {
  std::int64_t size = 1'000'000;
  std::string keys = "uniform";
  bool json = false;
};

bool is_sorted(bsp::World& world, const std::vector<sort::Key>& keys,
               std::uint64_t checksum_before) {
  const sort::Key below =
      bsp::exclusive_scan(world, keys.empty() ? 0 : keys.back(), 0, std::ranges::max);
  const bool rises = std::ranges::is_sorted(keys) && (keys.empty() || below <= keys.front());
  const bool is_whole =
      bsp::all_reduce(world, sort::checksum(keys) - checksum_before, std::plus{}) == 0;
  return bsp::all_reduce(world, rises, std::logical_and{}) && is_whole;
}

void run(bsp::World& world, const Arguments& arguments) {
  const auto n = static_cast<double>(arguments.size);
  world.parameter("n", n);
  auto keys = sort::make_keys(arguments.keys, arguments.size, world.rank(), world.size());
  const std::uint64_t checksum = sort::checksum(keys);
  const double seconds = timed_phase(world, "sort", [&] { sort::sample_sort(world, keys); });

  const auto phase = world.phase("check");
  const bool sorted = is_sorted(world, keys, checksum);
  const std::uint64_t most = bsp::all_reduce(world, keys.size(), std::ranges::max);
  const double imbalance = n == 0 ? 1 : static_cast<double>(most) * world.size() / n;
  print_result(
      world, arguments.json,
      {{"n", arguments.size},
       {"keys", arguments.keys},
       {"sorted", sorted},
       {"imbalance", imbalance},
       {"seconds", seconds}},
      fmt::format("Sorted {} {} keys in {}; the fullest rank has {:.3f} x the mean", arguments.size,
                  arguments.keys, bsp::report::format_seconds(seconds), imbalance));
  if (!sorted) throw Refusal("the result is not the input in order");
}

}  // namespace

int main(int argc, char** argv) {
  Arguments arguments;
  CommandLine line("bsp-sort", "Sort built-in 64-bit keys by sample sort, and check the result");
  line.whole("--size", arguments.size, 0, "The number of keys");
  line.choice("--keys KIND", arguments.keys, sort::key_kinds(), "How the keys are distributed");
  line.flag("--json", arguments.json, "Print the result as JSON");
  line.example("Sort keys with many duplicates", "mpirun -np 2 bsp-sort --size 1e5 --keys skewed");
  return run_application(
      line, argc, argv,
      {.check = [] {}, .block = [&](bsp::World& world) { run(world, arguments); }});
}
