#include <numeric>

#include <bsp/bsp.hpp>

#include "bench/cases.hpp"
#include "bench/harness/race.hpp"

// Supersteps of one contiguous put, from each rank to the next.

namespace apps::bench {
namespace {

enum class Kind : std::uint8_t { buffered, unbuffered, unbuffered_to_callers_memory };

std::vector<double> block_of(int rank, std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0.5 + (1e8 * rank));
  return values;
}

auto block(std::size_t size_bytes, Kind kind) {
  return [count = size_bytes / sizeof(double), kind](bsp::World& world, const Plan& plan) {
    const std::vector<double> values = block_of(world.rank(), count);
    const int target = world.next_rank();
    std::vector<double> memory(count);
    Race race(world, plan);
    race.expect([&](std::span<const double> found) {
      return std::ranges::equal(found, block_of(world.prev_rank(), count));
    });

    const bool is_callers = kind == Kind::unbuffered_to_callers_memory;
    auto array = is_callers ? bsp::Array<double>(world, std::span(memory))
                            : bsp::Array<double>(world, count);
    race.ours(array.span(), [&] {
      if (kind == Kind::buffered) {
        array.put(target, 0, values);
      } else {
        array.put_unbuffered(target, 0, values);
      }
      world.sync();
    });
    race.two_sided(memory, [&](auto& messenger) {
      messenger.shift({target, std::as_bytes(std::span(values))},
                      std::as_writable_bytes(std::span(memory)));
    });
    if (const Window* window = is_callers ? race.window_over(memory) : race.window(count)) {
      race.one_sided(window->memory(), [&, window] { window->put(target, 0, values); });
    }
    return race.run();
  };
}

}  // namespace

std::vector<Case> block_cases() {
  constexpr Kind to_callers = Kind::unbuffered_to_callers_memory;
  return {{"one put of 8 KiB", {.node = 0.5}, block(8 << 10, Kind::buffered)},
          {"unbuffered 512 KiB", {.node = 0.7}, block(512 << 10, Kind::unbuffered)},
          {"unbuffered 32 MiB", {.node = 0.8, .two_hosts = 1.1}, block(32 << 20, Kind::unbuffered)},
          {"512 KiB to own memory", {.node = 1.1}, block(512 << 10, to_callers)},
          {"32 MiB to own memory", {.node = 1.1, .two_hosts = 1.1}, block(32 << 20, to_callers)}};
}

}  // namespace apps::bench
