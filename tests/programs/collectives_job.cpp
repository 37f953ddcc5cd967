// Runs the collective that its argument names, checks the result, and prints the most MiB that the
// process has held.
#include <fstream>
#include <map>
#include <numeric>

#include <bsp/bsp.hpp>

namespace {

using bsp::World;

bool scans(World& world) {
  return bsp::exclusive_scan(world, 1, 0, std::plus{}) == world.rank();
}

bool reduces_in(World& world, int colour) {
  World group = world.split(colour);
  return bsp::all_reduce(group, 1, std::plus{}) == group.size();
}

bool gathers(World& world) {
  const auto at_root = bsp::gather(world, std::vector{world.rank()});
  return bsp::all_gather(world, world.rank()).back() == world.size() - 1 &&
         at_root.from(1).size() == (world.rank() == 0 ? 1 : 0);
}

bool works_in_two_stages(World& world) {
  std::vector<int> values(2500, 1);
  bsp::inclusive_scan(world, values, std::plus{});
  bsp::all_reduce(world, values, std::ranges::max);
  bsp::broadcast(world, values, 1);
  return std::ranges::count(values, world.size()) == std::ssize(values);
}

bool exchanges_equal_parts(World& world) {
  std::vector<std::uint16_t> values(world.size(), world.rank());
  bsp::all_to_all(world, values, bsp::into(values));
  return values.back() == world.size() - 1;
}

/// A get makes each superstep take a second exchange.
bool works_beside_gets(World& world) {
  bsp::Var<int> cell(world, world.rank());
  const auto before_scan = cell.get(world.next_rank());
  const bool has_scanned = scans(world);
  const auto before_parts = cell.get(world.prev_rank());
  return exchanges_equal_parts(world) && has_scanned && before_scan.value() == world.next_rank() &&
         before_parts.value() == world.prev_rank();
}

bool exchanges_uneven_parts(World& world) {
  const auto count_for = [](int from, int to) {
    return from % 4 == 0 || to == from + 1 ? to % 5 : 0;
  };
  std::vector<std::uint8_t> counts(world.size());
  for (int to = 0; to < world.size(); ++to) counts[to] = count_for(world.rank(), to);
  const std::vector<char> values(std::accumulate(counts.begin(), counts.end(), 0), 'x');
  const auto parts = bsp::all_to_all(world, values, counts);
  for (int from = 0; from < world.size(); ++from) {
    if (std::ssize(parts.from(from)) != count_for(from, world.rank())) return false;
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, bool (*)(World&)> collectives{
      {"scan", scans},
      {"halves", [](World& world) { return reduces_in(world, world.rank() % 2); }},
      {"scattered-groups",
       [](World& world) { return reduces_in(world, world.rank() * world.rank() % 1009 % 2); }},
      {"gathers", gathers},
      {"two-stages", works_in_two_stages},
      {"equal-parts", exchanges_equal_parts},
      {"beside-gets", works_beside_gets},
      {"uneven-parts", exchanges_uneven_parts}};
  bsp::Environment(argc, argv).spawn([&](World& world) {
    if (!collectives.at(argv[1])(world)) world.abort("a wrong result");
  });
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  long kib = 0;
  status >> kib;
  std::printf("%ld\n", kib / 1024);
}
